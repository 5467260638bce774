package io.antigen.tools;

import io.antigen.worker.Channel;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** Each takes its compiler's own arguments, and sends a file, a line and a message for each error. */
final class Compilers {
    private static final Pattern KOTLIN_ERROR =
            Pattern.compile("(?m)^(?:(.+?):(\\d+):\\d+: )?(?:error|exception): (.*)$");

    private Compilers() {}

    static void java(List<String> arguments, Channel channel) throws IOException {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
        try (StandardJavaFileManager files =
                compiler.getStandardFileManager(null, Locale.ROOT, StandardCharsets.UTF_8)) {
            var sources = files.getJavaFileObjectsFromStrings(
                    arguments.stream().filter(it -> it.endsWith(".java")).toList());
            List<String> options =
                    arguments.stream().filter(it -> !it.endsWith(".java")).toList();
            compiler.getTask(Writer.nullWriter(), files, diagnostics, options, null, sources)
                    .call();
        }
        for (Diagnostic<? extends JavaFileObject> diagnostic : diagnostics.getDiagnostics()) {
            if (diagnostic.getKind() == Diagnostic.Kind.ERROR) {
                String file = diagnostic.getSource() == null
                        ? ""
                        : diagnostic.getSource().getName();
                channel.note(file, Long.toString(diagnostic.getLineNumber()), diagnostic.getMessage(Locale.ROOT));
            }
        }
    }

    /** By reflection, since only a Kotlin project has this compiler. */
    static void kotlin(List<String> arguments, Channel channel) throws ReflectiveOperationException {
        Class<?> type = Class.forName("org.jetbrains.kotlin.cli.jvm.K2JVMCompiler");
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        Object exit = type.getMethod("exec", PrintStream.class, String[].class)
                .invoke(
                        type.getConstructor().newInstance(),
                        new PrintStream(printed, true, StandardCharsets.UTF_8),
                        arguments.toArray(String[]::new));
        String text = printed.toString(StandardCharsets.UTF_8);
        boolean isExplained = exit.toString().equals("OK");
        for (Matcher error = KOTLIN_ERROR.matcher(text); error.find(); isExplained = true) {
            String file = error.group(1) == null ? "" : new File(error.group(1)).getAbsolutePath();
            channel.note(file, String.valueOf(error.group(2)), error.group(3));
        }
        if (!isExplained) {
            channel.note("", "0", text);
        }
    }
}
