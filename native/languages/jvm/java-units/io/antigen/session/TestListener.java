package io.antigen.session;

import io.antigen.worker.Channel;
import io.antigen.worker.Suite;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/** Tells Antigen of each class and test, with what it covered. A test's invocations count as that one test. */
final class TestListener implements TestExecutionListener {
    private static final Set<String> HOLDERS = Set.of("engine", "suite", "class", "nested-class", "runner", "spec");
    private static final int MAX_MESSAGE_LENGTH = 2000;

    private final Suite suite;
    private final Channel channel;
    private TestPlan plan;
    private TestIdentifier running;
    private String failure = "";
    private String failureKind = "";
    private boolean hasRun;
    private boolean isFirstOfClass;
    /** What the running test covered before its first invocation began. Null until then. */
    private byte[] prelude;

    private int dumps;

    TestListener(Suite suite, Channel channel) {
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
            if (prelude == null) {
                prelude = takeCoverage();
                save("shared-", prelude);
            }
            return;
        }
        String type = classOf(node);
        String method = isHolder(node) ? "" : methodOf(node);
        boolean isNew = suite.all("fenced").stream()
                .anyMatch(name -> name.equals(type + "#" + method) || name.equals(type.replaceFirst("\\$", "#")));
        if (isHolder(node)) {
            isFirstOfClass = true;
        } else {
            save(isFirstOfClass ? "shared-" : "between-", takeCoverage());
            isFirstOfClass = false;
            prelude = null;
            running = node;
            failure = "";
            hasRun = false;
        }
        System.clearProperty("antigen.fence.breach");
        System.setProperty("antigen.fence", isNew ? "new" : "existing");
        send("started", node.getUniqueId(), type, method);
    }

    @Override
    public void executionFinished(TestIdentifier node, TestExecutionResult result) {
        boolean hasFailed = result.getStatus() == TestExecutionResult.Status.FAILED;
        String message =
                hasFailed ? result.getThrowable().map(TestListener::describe).orElse("It failed.") : "";
        if (running == null) {
            send("finished", hasFailed ? "failed" : "skipped", message, kindOf(result, classOf(node)), "");
            return;
        }
        failureKind = failure.isEmpty() ? kindOf(result, classOf(node)) : failureKind;
        failure = failure.isEmpty() ? message : failure;
        hasRun |= result.getStatus() == TestExecutionResult.Status.SUCCESSFUL;
        if (node.equals(running)) {
            running = null;
            String breach = System.getProperty("antigen.fence.breach");
            if (breach != null) {
                failure = "It tries to " + breach + ".";
                failureKind = "blocked";
            }
            System.setProperty("antigen.fence", "existing");
            String outcome = !failure.isEmpty() ? "failed" : hasRun ? "passed" : "skipped";
            send("finished", outcome, failure, failureKind, dump());
        }
    }

    /** Saves what was covered since the last time, and returns the file's name. */
    String dump() {
        byte[] before = prelude == null ? new byte[0] : prelude;
        prelude = null;
        return save("", before, takeCoverage());
    }

    private static byte[] takeCoverage() {
        try {
            Object agent = Class.forName("org.jacoco.agent.rt.RT")
                    .getMethod("getAgent")
                    .invoke(null);
            var data = Class.forName("org.jacoco.agent.rt.IAgent").getMethod("getExecutionData", boolean.class);
            return (byte[]) data.invoke(agent, true);
        } catch (ReflectiveOperationException lost) {
            throw halt();
        }
    }

    /** {@code Coverage.java} reads from the prefix whether several tests share this coverage. */
    private String save(String prefix, byte[]... parts) {
        String name = prefix + ProcessHandle.current().pid() + "-" + dumps++;
        try (OutputStream file = Files.newOutputStream(Path.of(suite.all("coverage").get(0), name))) {
            for (byte[] part : parts) {
                file.write(part);
            }
            return name;
        } catch (IOException lost) {
            throw halt();
        }
    }

    /** JUnit would swallow an exception, and the coverage would be wrong in silence. */
    private static Error halt() {
        Runtime.getRuntime().halt(1);
        return new AssertionError("The JVM did not halt.");
    }

    /** A "mistake" is an error that the test's own class or a test library raised. */
    private static String kindOf(TestExecutionResult result, String testClass) {
        Throwable thrown = result.getThrowable().orElse(null);
        if (thrown == null || thrown instanceof AssertionError) {
            return "check";
        }
        String origin = Arrays.stream(thrown.getStackTrace())
                .map(StackTraceElement::getClassName)
                .filter(name -> !name.matches("(java|jdk|sun|kotlin)\\..*"))
                .findFirst()
                .orElse(testClass);
        boolean isOwn = (origin + "$").startsWith(testClass.replaceFirst("\\$.*", "") + "$");
        boolean isOfLibrary = Stream.of(origin, thrown.getClass().getName())
                .anyMatch(name -> name.matches("(org\\.junit|org\\.mockito|io\\.mockk)\\..*"));
        if (isOwn && thrown instanceof NullPointerException) {
            return "null";
        }
        return isOwn || isOfLibrary || thrown instanceof LinkageError ? "mistake" : "raised";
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
