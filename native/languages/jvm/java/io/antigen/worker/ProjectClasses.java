package io.antigen.worker;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.security.SecureClassLoader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The suite's and the project's own classes. No static field of theirs carries a value from one run to the next: it is
 * emptied, or where that is not enough, all are defined anew. Libraries stay loaded, and warm.
 */
final class ProjectClasses {
    private static final String EXTENSIONS = "META-INF/services/org.junit.jupiter.api.extension.Extension";
    private static final String WORKER_CLASSES =
            ProjectClasses.class.getProtectionDomain().getCodeSource().getLocation().toString();

    final Suite suite;
    private final URLClassLoader files;
    /** The suite's own folders. The JVM's class path may hold an earlier suite that the build has compiled. */
    private final URLClassLoader suiteFiles;
    private final boolean detectsProjectExtensions;
    private final Map<String, Optional<ClassFile>> classFiles = new ConcurrentHashMap<>();
    private final Map<String, List<URL>> resources = new ConcurrentHashMap<>();
    private final Map<String, URL> firstResources = new ConcurrentHashMap<>();
    private final Map<String, Statics> statics = new HashMap<>();
    private final Set<Class<?>> started = new HashSet<>();
    private Loader loader;

    private record Statics(boolean isReusable, List<String> toEmpty) {}

    private record ClassFile(byte[] bytecode, CodeSource source) {}

    ProjectClasses(Suite suite, boolean detectsProjectExtensions) throws IOException {
        for (String line : suite.all("statics")) {
            List<String> words = List.of(line.split(" "));
            statics.put(words.get(0), new Statics(words.get(1).equals("reusable"), words.subList(2, words.size())));
        }
        this.suite = suite;
        this.files = filesIn(suite.all("classPath"));
        this.suiteFiles = filesIn(suite.all("tests"));
        this.detectsProjectExtensions = detectsProjectExtensions;
    }

    private static URLClassLoader filesIn(List<String> entries) throws IOException {
        List<URL> urls = new ArrayList<>();
        for (String entry : entries) {
            urls.add(Path.of(entry).toUri().toURL());
        }
        return new URLClassLoader(urls.toArray(URL[]::new), null);
    }

    ClassLoader load() {
        if (loader == null || !loader.forget()) {
            loader = new Loader();
        }
        started.clear();
        return loader;
    }

    /** Of the classes that were loaded last. */
    Optional<PlainTest> plainTest(String id) {
        return loader.plainTests.computeIfAbsent(id, key -> PlainTest.of(key, loader));
    }

    void noteStarted(Class<?> testClass) {
        for (Class<?> type = testClass; type != null; type = type.getSuperclass()) {
            started.add(type);
        }
    }

    boolean contains(String className) {
        return fileOf(className).isPresent();
    }

    private Optional<ClassFile> fileOf(String className) {
        return classFiles.computeIfAbsent(className, name -> {
            URL file = files.findResource(name.replace('.', '/') + ".class");
            if (file == null) {
                return Optional.empty();
            }
            try (InputStream content = file.openStream()) {
                URL root = Stream.of(files.getURLs()).filter(it -> file.toString().contains(it.toString())).findFirst().orElse(null);
                return Optional.of(new ClassFile(content.readAllBytes(), new CodeSource(root, (CodeSigner[]) null)));
            } catch (IOException unreadable) {
                throw new UncheckedIOException(unreadable);
            }
        });
    }

    private final class Loader extends SecureClassLoader {
        private final Set<Class<?>> defined = ConcurrentHashMap.newKeySet();
        private final Map<String, Optional<PlainTest>> plainTests = new HashMap<>();

        Loader() {
            super(ProjectClasses.class.getClassLoader());
        }

        /** Whether it can be used for another run. */
        boolean forget() {
            Statics unknown = new Statics(false, List.of());
            Predicate<Class<?>> isReusable = type -> statics.getOrDefault(type.getName(), unknown).isReusable();
            if (!suite.staysLoaded() && !defined.stream().allMatch(isReusable)) {
                return false;
            }
            try {
                // Setting a field runs the initialiser of a class that was never used, which may start anything.
                for (Class<?> type : defined.stream().filter(isReusable.or(started::contains)).toList()) {
                    for (String name : statics.getOrDefault(type.getName(), unknown).toEmpty()) {
                        Field field = type.getDeclaredField(name);
                        field.setAccessible(true);
                        // A new array holds the empty value of any type.
                        field.set(null, Array.get(Array.newInstance(field.getType(), 1), 0));
                    }
                }
                return true;
            } catch (ReflectiveOperationException | LinkageError unusable) {
                return false;
            }
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            synchronized (getClassLoadingLock(name)) {
                // A library may have defined a proxy here.
                Class<?> loaded = findLoadedClass(name);
                if (loaded != null) {
                    return loaded;
                }
                Optional<ClassFile> own = fileOf(name);
                if (own.isEmpty()) {
                    return getParent().loadClass(name);
                }
                // What is never reloaded is best left to the JVM's own loader, where every library looks.
                byte[] bytecode = own.get().bytecode();
                String file = name.replace('.', '/') + ".class";
                loaded = suite.staysLoaded() && suiteFiles.findResource(file) == null && getParent().getResource(file) != null
                        ? getParent().loadClass(name)
                        : defineClass(name, bytecode, 0, bytecode.length, own.get().source());
                defined.add(loaded);
                return loaded;
            }
        }

        @Override
        protected URL findResource(String name) {
            return files.findResource(name);
        }

        /** Apache's client reads its version for each request, and the sandbox stops each look into a folder. */
        @Override
        public URL getResource(String name) {
            return firstResources.computeIfAbsent(name, key -> {
                URL own = suiteFiles.findResource(key);
                return own != null ? own : super.getResource(key);
            });
        }

        /** JUnit looks for the same few resources in every jar on every run, so the answers are kept. */
        @Override
        public Enumeration<URL> getResources(String name) throws IOException {
            List<URL> found = resources.get(name);
            if (found == null) {
                found = Collections.list(getParent().getResources(name));
                // Detection is switched on for the worker's extension alone.
                if (name.equals(EXTENSIONS) && !detectsProjectExtensions) {
                    found.removeIf(file -> !file.toString().startsWith(WORKER_CLASSES));
                }
                resources.put(name, found);
            }
            return Collections.enumeration(found);
        }
    }
}
