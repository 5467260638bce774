package io.antigen.fence;

import java.io.File;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Set;

/**
 * Is called by the JDK's own classes before they reach outside the process. It lives in java.base, where no other code
 * can name it, so it is steered through system properties.
 *
 * <p>The sandbox keeps the machine safe. This class tells what a unit test should not do even there. The mode
 * "existing" only forbids ending the JVM. "new" also allows no process, and no write to the project's copy. "all"
 * allows no file, network or thread at all.
 */
public final class Fence {
    /** The first frame that is not the JDK's decides who is asking. These set up tests and mocks. */
    private static final List<String> TOOLS =
            List.of("io.antigen.", "org.pitest.", "org.jacoco.", "net.bytebuddy.", "org.mockito.", "io.mockk.proxy.");

    private static final List<String> LOADERS =
            List.of("jdk.internal.", "java.lang.ClassLoader", "java.net.URLClassLoader", "java.util.ServiceLoader");
    private static final ThreadLocal<Boolean> IS_CHECKING = new ThreadLocal<>();

    private Fence() {}

    /** {@code deed} is one of those that FencePatch gives out. */
    public static void check(String deed, Object self, Object[] arguments) {
        // The JVM starts its first threads before it has properties.
        String mode = System.getProperties() == null ? null : System.getProperty("antigen.fence");
        if (mode == null || IS_CHECKING.get() != null) {
            return;
        }
        IS_CHECKING.set(true);
        try {
            String breach = breach(mode, deed, self, arguments);
            if (breach != null && !isExcused(breach.startsWith("read"))) {
                System.setProperty("antigen.fence.breach", breach);
                throw new SecurityException("Antigen does not let it " + breach);
            }
        } finally {
            IS_CHECKING.remove();
        }
    }

    private static String breach(String mode, String deed, Object self, Object[] arguments) {
        Object subject = self instanceof File || arguments.length == 0 ? self : arguments[0];
        return switch (deed) {
            case "exit" -> "call System.exit";
            case "network" -> mode.equals("all") ? "use the network" : null;
            case "process" -> mode.equals("existing") ? null : "start a process";
            case "thread" -> mode.equals("all") ? "start a thread" : null;
            case "open" -> breach(mode, isForWriting(arguments[1]) ? "write" : "read", self, arguments);
            case "read" -> mode.equals("all") && !isReadable(subject) ? "read files" : null;
            case "temporary" -> written(
                    mode, arguments[2] == null ? System.getProperty("java.io.tmpdir") : arguments[2]);
            case "copy" -> written(mode, arguments[1]);
            case "move" -> {
                String first = written(mode, subject);
                yield first != null ? first : written(mode, arguments[self instanceof File ? 0 : 1]);
            }
            default -> written(mode, subject);
        };
    }

    /** RandomAccessFile gives its mode as a number, in which 1 is read-only. */
    private static boolean isForWriting(Object options) {
        if (options instanceof Set<?> set) {
            List<OpenOption> writing =
                    List.of(StandardOpenOption.WRITE, StandardOpenOption.APPEND, StandardOpenOption.DELETE_ON_CLOSE);
            return writing.stream().anyMatch(set::contains);
        }
        return !Integer.valueOf(1).equals(options);
    }

    private static String written(String mode, Object file) {
        if (mode.equals("all")) {
            return "write files";
        }
        String project = System.getProperty("antigen.fence.project");
        return mode.equals("new") && isBelow(file, project)
                ? "change " + Path.of(project).relativize(absolute(file))
                : null;
    }

    private static boolean isReadable(Object file) {
        for (String entry : System.getProperty("antigen.fence.readable", "").split(File.pathSeparator)) {
            if (!entry.isEmpty() && isBelow(file, entry)) {
                return true;
            }
        }
        return isBelow(file, System.getProperty("java.home"));
    }

    private static boolean isBelow(Object file, String folder) {
        return absolute(file).startsWith(folder);
    }

    private static Path absolute(Object file) {
        return Path.of(String.valueOf(file)).toAbsolutePath().normalize();
    }

    private static boolean isExcused(boolean isRead) {
        boolean isInJdk = true;
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            String type = frame.getClassName();
            // Libraries look for their settings while they load.
            if (isRead && (frame.getMethodName().equals("<clinit>") || isInJdk && isLoader(type))) {
                return true;
            }
            if (isInJdk && frame.getMethodName().equals("getLocalHost")) {
                return true;
            }
            if (isInJdk && !startsWithAny(String.valueOf(frame.getModuleName()), List.of("java.", "jdk."))) {
                if (startsWithAny(type, TOOLS)) {
                    return true;
                }
                isInJdk = false;
            }
        }
        return false;
    }

    private static boolean isLoader(String type) {
        return startsWithAny(type, LOADERS) && !type.startsWith("jdk.internal.reflect.");
    }

    private static boolean startsWithAny(String name, List<String> starts) {
        return starts.stream().anyMatch(name::startsWith);
    }
}
