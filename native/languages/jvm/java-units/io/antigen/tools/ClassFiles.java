package io.antigen.tools;

import io.antigen.explorer.Kind;
import io.antigen.worker.Channel;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.tree.ClassNode;

/** What compiled classes say of themselves. */
public final class ClassFiles {
    private ClassFiles() {}

    /** For each class below these folders: its name, its package and source file, and its own file. */
    static void list(List<String> folders, Channel channel) throws IOException {
        for (String folder : folders) {
            try (Stream<Path> files = Files.walk(Path.of(folder))) {
                for (Path file : files.filter(it -> it.toString().endsWith(".class"))
                        .sorted()
                        .toList()) {
                    ClassNode type = read(file, ClassReader.SKIP_FRAMES);
                    String source = type.name.substring(0, type.name.lastIndexOf('/') + 1) + type.sourceFile;
                    channel.note(type.name.replace('/', '.'), source, file.toString());
                }
            }
        }
    }

    static ClassNode read(Path file, int options) throws IOException {
        ClassNode type = new ClassNode();
        new ClassReader(Files.readAllBytes(file)).accept(type, options);
        return type;
    }

    /** Arguments: a class path, then names. Sends each type's supertypes and methods, with generics resolved. */
    static void describe(List<String> arguments, Channel channel) throws IOException {
        try (URLClassLoader loader = new URLClassLoader(urls(arguments.get(0)), ClassLoader.getPlatformClassLoader())) {
            for (String name : arguments.subList(1, arguments.size())) {
                try {
                    Kind kind = Kind.of(Class.forName(name, false, loader));
                    TreeSet<String> methods = new TreeSet<>();
                    for (Method method : kind.raw().getMethods()) {
                        if (!method.isSynthetic() && method.getDeclaringClass() != Object.class) {
                            methods.add(signature(method, kind));
                        }
                    }
                    kind.supertypes().forEach(supertype -> channel.note(name, "supertype", supertype.toString()));
                    methods.forEach(method -> channel.note(name, "method", method));
                } catch (ClassNotFoundException | LinkageError | TypeNotPresentException unknown) {
                    channel.note(name, "unknown", unknown.toString());
                }
            }
        }
    }

    private static String signature(Method method, Kind owner) {
        String parameters = Arrays.stream(method.getGenericParameterTypes())
                .map(type -> owner.resolve(type).toString())
                .collect(Collectors.joining(", "));
        String start = Modifier.isStatic(method.getModifiers()) ? "static " : "";
        return start + owner.resolve(method.getGenericReturnType()) + " " + method.getName() + "(" + parameters + ")";
    }

    public static URL[] urls(String classPath) throws IOException {
        List<URL> urls = new ArrayList<>();
        for (String entry : classPath.split(File.pathSeparator)) {
            urls.add(Path.of(entry).toUri().toURL());
        }
        return urls.toArray(URL[]::new);
    }
}
