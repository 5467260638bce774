package io.antigen.session;

import io.antigen.worker.Channel;
import io.antigen.worker.Suite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/** Tells Antigen of each class and test, with what it covered. A test's invocations count as that one test. */
final class Witness implements TestExecutionListener {
    private static final Set<String> HOLDERS = Set.of("engine", "suite", "class", "nested-class", "runner", "spec");
    private static final int MAX_MESSAGE_LENGTH = 2000;

    private final Suite suite;
    private final Channel channel;
    private TestPlan plan;
    private TestIdentifier running;
    private String failure = "";
    private boolean hasRun;
    private int dumps;

    Witness(Suite suite, Channel channel) {
        this.suite = suite;
        this.channel = channel;
    }

    @Override
    public void testPlanExecutionStarted(TestPlan started) {
        plan = started;
    }

    @Override
    public void executionStarted(TestIdentifier node) {
        if (running != null) {
            return;
        }
        String type = classOf(node);
        String method = isHolder(node) ? "" : methodOf(node);
        boolean isNew = suite.all("fenced").stream()
                .anyMatch(name -> name.equals(type + "#" + method) || name.equals(type.replaceFirst("\\$", "#")));
        if (!isHolder(node)) {
            dump();
            running = node;
            failure = "";
            hasRun = false;
        }
        System.clearProperty("antigen.fence.breach");
        System.setProperty("antigen.fence", isNew ? "writes" : "sources");
        send("started", node.getUniqueId(), type, method);
    }

    @Override
    public void executionFinished(TestIdentifier node, TestExecutionResult result) {
        boolean hasFailed = result.getStatus() == TestExecutionResult.Status.FAILED;
        String message =
                hasFailed ? result.getThrowable().map(Witness::describe).orElse("It failed.") : "";
        if (running == null) {
            send("finished", hasFailed ? "failed" : "skipped", message, "");
            return;
        }
        failure = failure.isEmpty() ? message : failure;
        hasRun |= result.getStatus() == TestExecutionResult.Status.SUCCESSFUL;
        if (node.equals(running)) {
            running = null;
            String breach = System.getProperty("antigen.fence.breach");
            if (breach != null) {
                failure = "It tries to " + breach + ".";
            }
            System.setProperty("antigen.fence", "sources");
            send("finished", !failure.isEmpty() ? "failed" : hasRun ? "passed" : "skipped", failure, dump());
        }
    }

    /** Saves what was covered since the last time, and returns the file's name. */
    String dump() {
        String name = ProcessHandle.current().pid() + "-" + dumps++;
        try {
            Object agent = Class.forName("org.jacoco.agent.rt.RT")
                    .getMethod("getAgent")
                    .invoke(null);
            var data = Class.forName("org.jacoco.agent.rt.IAgent").getMethod("getExecutionData", boolean.class);
            Files.write(Path.of(suite.all("coverage").get(0), name), (byte[]) data.invoke(agent, true));
        } catch (IOException | ReflectiveOperationException lost) {
            // JUnit would swallow an exception, and the coverage would be wrong in silence.
            Runtime.getRuntime().halt(1);
        }
        return name;
    }

    private static boolean isHolder(TestIdentifier node) {
        return HOLDERS.contains(node.getUniqueIdObject().getLastSegment().getType());
    }

    private String classOf(TestIdentifier node) {
        if (isHolder(node) && node.getSource().orElse(null) instanceof ClassSource type) {
            return type.getClassName();
        }
        return plan.getParent(node).map(this::classOf).orElse("");
    }

    private static String methodOf(TestIdentifier node) {
        if (node.getUniqueId().startsWith("[engine:kotest]")) {
            return node.getUniqueIdObject().getLastSegment().getValue();
        }
        return node.getSource().orElse(null) instanceof MethodSource method
                ? method.getMethodName()
                : node.getDisplayName();
    }

    private static String describe(Throwable thrown) {
        Throwable root = thrown;
        for (int depth = 0; depth < 8 && root.getCause() != null; depth++) {
            root = root.getCause();
        }
        String message = root == thrown ? thrown.toString() : thrown + "\nCaused by: " + root;
        // The cut is between words, so it halves no secret.
        return message.length() <= MAX_MESSAGE_LENGTH
                ? message
                : message.substring(0, message.lastIndexOf(' ', MAX_MESSAGE_LENGTH) + 1);
    }

    private void send(String... message) {
        try {
            channel.send(message);
        } catch (IOException closed) {
            Runtime.getRuntime().halt(1);
        }
    }
}
