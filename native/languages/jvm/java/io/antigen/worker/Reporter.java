package io.antigen.worker;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;

/** Tells Antigen, as it happens, how one run goes. */
final class Reporter implements TestExecutionListener {
    /** What the JVM's own fence has denied, each as a kind and a subject. */
    static final Queue<List<String>> DENIALS = new ConcurrentLinkedQueue<>();

    private static final Set<String> ORDERS = Set.of("TestMethodOrder", "TestClassOrder", "FixMethodOrder");
    /** The ports of the applications that tests have started in this JVM. */
    private static final Set<Integer> OWN_PORTS = ConcurrentHashMap.newKeySet();

    private static volatile Reporter current;

    private record Name(String className, String method) {}

    private final Channel channel;
    private final Router router;
    private final ProjectClasses classes;
    private final Deque<Name> running = new ArrayDeque<>();
    /** The ids of the nodes whose body has ended. Only their clean-up can still fail. */
    private final Set<String> pastTheirBody = ConcurrentHashMap.newKeySet();
    /** Whether each exchange must be matched to its test. A replay needs only to know when one fails. */
    private final boolean isRecording;
    private boolean isFailureKnown;

    private Reporter(Channel channel, Router router, ProjectClasses classes, boolean isRecording) {
        this.channel = channel;
        this.router = router;
        this.classes = classes;
        this.isRecording = isRecording;
    }

    static Reporter start(Channel channel, Router router, ProjectClasses classes, boolean isRecording) {
        DENIALS.clear();
        current = new Reporter(channel, router, classes, isRecording);
        OWN_PORTS.forEach(current::listening);
        return current;
    }

    static Reporter current() {
        return current;
    }

    void listening(int port) {
        OWN_PORTS.add(port);
        channel.note("listening", Integer.toString(port));
        channel.sync();
    }

    int proxyPort() {
        return router.proxyPort();
    }

    /** Where to save the spec that the application gives of itself. Empty if it is not wanted, or is there already. */
    Optional<Path> specFile() {
        return Optional.ofNullable(System.getenv("ANTIGEN_APPLICATION_SPEC"))
                .map(Path::of)
                .filter(file -> isRecording && Files.notExists(file))
                .filter(file -> System.getProperty("java.class.path").contains("springdoc"));
    }

    void failing() {
        failingLast();
        channel.sync();
    }

    /** For a test that has nothing left to do. */
    void failingLast() {
        noteDenials();
        channel.note("failing");
        isFailureKnown = true;
    }

    void bodyPassed(String id) {
        pastTheirBody.add(id);
    }

    void started(String id, String className, String method, String kind) {
        channel.note("started", id, className, method, kind);
        if (isRecording) {
            channel.sync();
        }
    }

    void finished(String id, TestExecutionResult result) {
        noteDenials();
        String otherSocket = router.takeOtherSocket();
        switch (result.getStatus()) {
            case SUCCESSFUL -> channel.note("finished", otherSocket, "passed");
            case ABORTED -> channel.note("finished", otherSocket, "aborted");
            case FAILED -> {
                Failure failure = new Failure(result.getThrowable().orElseGet(AssertionError::new));
                boolean isPastItsBody = id.startsWith("[engine:testng]") ? failure.isInTestNgCleanUp(classes) : pastTheirBody.contains(id);
                String cause = isPastItsBody && !failure.isOfSoftAssertions() ? "clean-up" : failure.cause();
                channel.note("finished", otherSocket, cause, failure.message(), failure.location(classes));
            }
        }
        if (isRecording || result.getStatus() == TestExecutionResult.Status.FAILED && !isFailureKnown) {
            channel.sync();
        }
        isFailureKnown = false;
    }

    void couldNotDiscover(Throwable cause) {
        started("discovery", "Loading the tests", "", "container");
        channel.note("finished", "", "environment", new Failure(cause).message(), "");
    }

    @Override
    public void executionStarted(TestIdentifier node) {
        TestSource source = node.getSource().orElse(null);
        Name name = nameOf(node, source);
        // A class whose tests have begun can fail only in its clean-up. A factory may still fail between two tests.
        if (!running.isEmpty() && running.peek().method().isEmpty()) {
            node.getParentId().ifPresent(pastTheirBody::add);
        }
        running.push(name);
        String kind = node.isTest() ? "test" : "container";
        if (!node.isTest() && source instanceof ClassSource type) {
            classes.noteStarted(type.getJavaClass());
            kind = isRecording && isOrdered(type.getJavaClass()) ? "ordered" : kind;
        }
        started(node.getUniqueId(), name.className(), name.method(), kind);
    }

    @Override
    public void executionFinished(TestIdentifier node, TestExecutionResult result) {
        running.pop();
        finished(node.getUniqueId(), result);
    }

    private void noteDenials() {
        for (List<String> denial = DENIALS.poll(); denial != null; denial = DENIALS.poll()) {
            channel.note("denied", denial.get(0), denial.get(1));
        }
    }

    private Name nameOf(TestIdentifier node, TestSource source) {
        String id = node.getUniqueId();
        int number = id.lastIndexOf(":#");
        boolean isInvocation = number > id.lastIndexOf("]/[") && !running.isEmpty();
        if (source instanceof ClassSource type) {
            return new Name(type.getClassName(), node.isTest() ? node.getDisplayName() : "");
        }
        if (isInvocation) {
            return new Name(running.peek().className(), running.peek().method() + "[" + id.substring(number + 2));
        }
        if (source instanceof MethodSource method) {
            return new Name(method.getClassName(), method.getMethodName());
        }
        return running.isEmpty() ? new Name(node.getDisplayName(), "") : new Name(running.peek().className(), node.isTest() ? node.getDisplayName() : "");
    }

    /** By name, since a project has the annotations of one JUnit and not the other's. */
    private static boolean isOrdered(Class<?> type) {
        return Stream.of(type.getAnnotations())
                .filter(annotation -> ORDERS.contains(annotation.annotationType().getSimpleName()))
                .anyMatch(order -> !order.toString().contains("Random"));
    }
}
