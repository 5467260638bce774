package io.antigen.worker;

import java.io.IOException;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** Compiles a staged suite, and those of the project's other test sources that it refers to. */
final class SuiteCompiler {
    private SuiteCompiler() {}

    /** Arguments: output folder, class path, source path, the installed suite's folder, release, then the sources. */
    static void compile(List<String> arguments, Channel channel) throws IOException {
        List<String> options = new ArrayList<>(List.of("-g", "-parameters", "-proc:none", "-nowarn"));
        options.addAll(List.of("-d", arguments.get(0), "-cp", arguments.get(1), "-sourcepath", arguments.get(2)));
        // Linking a concatenation through invokedynamic would be paid again each time the classes are reloaded.
        options.add("-XDstringConcat=inline");
        String release = arguments.get(4);
        if (!release.isEmpty() && Integer.parseInt(release) != Runtime.version().feature()) {
            options.addAll(List.of("--release", release));
        }

        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
        try (StandardJavaFileManager files =
                compiler.getStandardFileManager(diagnostics, Locale.ROOT, StandardCharsets.UTF_8)) {
            var sources = files.getJavaFileObjectsFromStrings(arguments.subList(5, arguments.size()));
            var visible = new WithoutInstalledSuite(files, Path.of(arguments.get(3)));
            compiler.getTask(Writer.nullWriter(), visible, diagnostics, options, null, sources).call();
        }
        for (Diagnostic<? extends JavaFileObject> diagnostic : diagnostics.getDiagnostics()) {
            if (diagnostic.getKind() == Diagnostic.Kind.ERROR) {
                String file = diagnostic.getSource() == null ? "" : diagnostic.getSource().getName();
                channel.send("error", file, Long.toString(diagnostic.getLineNumber()), diagnostic.getMessage(Locale.ROOT));
            }
        }
    }

    /** The staged suite replaces the installed one, so it must not compile only thanks to a file that will be gone. */
    private static final class WithoutInstalledSuite extends ForwardingJavaFileManager<StandardJavaFileManager> {
        private final Path installed;

        WithoutInstalledSuite(StandardJavaFileManager files, Path installed) {
            super(files);
            this.installed = installed;
        }

        @Override
        public Iterable<JavaFileObject> list(
                Location location, String packageName, Set<JavaFileObject.Kind> kinds, boolean recurse)
                throws IOException {
            Iterable<JavaFileObject> all = super.list(location, packageName, kinds, recurse);
            if (location != StandardLocation.SOURCE_PATH) {
                return all;
            }
            List<JavaFileObject> others = new ArrayList<>();
            for (JavaFileObject file : all) {
                if (!fileManager.asPath(file).startsWith(installed)) {
                    others.add(file);
                }
            }
            return others;
        }
    }
}
