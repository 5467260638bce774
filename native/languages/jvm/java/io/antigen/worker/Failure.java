package io.antigen.worker;

import java.io.InterruptedIOException;
import java.net.BindException;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What a test threw, as Antigen needs to know it. */
record Failure(Throwable thrown, StackTraceElement[] frames) {
    private static final int MAX_CAUSES = 8;
    /** Antigen masks secrets before it shortens a message for people, so this limit is much longer than that one. */
    private static final int MAX_MESSAGE_LENGTH = 20_000;
    private static final int MAX_WRAPPER_LENGTH = 400;
    /** The failure messages of JUnit's assertTimeout, RestAssured's time() and Reactor's block(). */
    private static final List<String> TOO_SLOW = List.of(
            "execution exceeded timeout of ",
            "execution timed out after ",
            "Expected response time was not",
            "Timeout on blocking read");

    Failure(Throwable thrown) {
        this(thrown, thrown.getStackTrace());
    }

    /** As Antigen names it. All but "test" are things that a busy machine causes too, or that prove nothing. */
    String cause() {
        if (has(cause -> cause instanceof BindException)) {
            return "port in use";
        }
        if (isInJUnit4CleanUp() && !isOfSoftAssertions()) {
            return "clean-up";
        }
        if (has(cause -> cause instanceof InterruptedIOException
                || cause instanceof SocketException
                || cause instanceof OutOfMemoryError
                || cause.getClass().getName().startsWith("java.net.http.") && isTimeLimit(cause))) {
            return "environment";
        }
        return has(Failure::isTimeLimit) ? "time limit" : "test";
    }

    /** These failed in the test's body, even if its clean-up is what reports them. */
    boolean isOfSoftAssertions() {
        return List.of("AssertJMultipleFailuresError", "SoftAssertionError").contains(thrown.getClass().getSimpleName());
    }

    private static boolean isTimeLimit(Throwable cause) {
        String name = cause.getClass().getName();
        return name.endsWith("TimeoutException")
                || name.endsWith("TimedOutException")
                || TOO_SLOW.stream().anyMatch(String.valueOf(cause.getMessage())::contains);
    }

    /** JUnit 4 does not report where its clean-up begins. The caller of the method that threw shows it. */
    private boolean isInJUnit4CleanUp() {
        for (int index = 0; index + 1 < frames.length; index++) {
            String method = frames[index].getMethodName();
            String caller = frames[index + 1].getClassName();
            if (method.equals("invokeExplosively") && caller.equals("org.junit.internal.runners.statements.RunAfters")
                    || method.equals("after") && caller.startsWith("org.junit.rules.ExternalResource")) {
                return true;
            }
        }
        return false;
    }

    /** TestNG reports the failure of a set-up or a clean-up with the class. The method that threw shows which it was. */
    boolean isInTestNgCleanUp(ProjectClasses classes) {
        var outermost = Stream.of(frames).filter(frame -> classes.contains(frame.getClassName())).reduce((inner, outer) -> outer);
        try {
            return outermost.isPresent()
                    && Stream.of(Thread.currentThread().getContextClassLoader().loadClass(outermost.get().getClassName()).getDeclaredMethods())
                            .filter(method -> method.getName().equals(outermost.get().getMethodName()))
                            .flatMap(method -> Stream.of(method.getAnnotations()))
                            .anyMatch(annotation -> annotation.annotationType().getName().startsWith("org.testng.annotations.After"));
        } catch (ClassNotFoundException gone) {
            return false;
        }
    }

    private boolean has(Predicate<Throwable> kind) {
        return causes().stream().anyMatch(kind);
    }

    String message() {
        List<Throwable> causes = causes();
        String message = thrown.toString();
        String root = causes.get(causes.size() - 1).toString();
        String whole = message.contains(root) ? message : start(message) + "\nCaused by: " + root;
        return whole.substring(0, Math.min(whole.length(), MAX_MESSAGE_LENGTH));
    }

    /** A wrapper's long message would crowd out its cause. The cut is between words, so it never splits a secret. */
    private static String start(String message) {
        int cut = message.lastIndexOf(' ', MAX_WRAPPER_LENGTH);
        return message.length() <= MAX_WRAPPER_LENGTH || cut < 0 ? message : message.substring(0, cut) + " ...";
    }

    /** The innermost line of the project's code, and the outermost too when a helper did the throwing. */
    String location(ProjectClasses classes) {
        List<String> lines = new ArrayList<>();
        for (StackTraceElement frame : frames) {
            if (frame.getFileName() != null && classes.contains(frame.getClassName())) {
                lines.add(frame.getFileName() + ":" + frame.getLineNumber());
            }
        }
        if (lines.isEmpty()) {
            return "";
        }
        String outermost = lines.get(lines.size() - 1);
        return lines.get(0).equals(outermost) ? outermost : lines.get(0) + " from " + outermost;
    }

    private List<Throwable> causes() {
        List<Throwable> causes = new ArrayList<>();
        for (Throwable cause = thrown; cause != null && causes.size() < MAX_CAUSES; cause = cause.getCause()) {
            causes.add(cause);
        }
        return causes;
    }
}
