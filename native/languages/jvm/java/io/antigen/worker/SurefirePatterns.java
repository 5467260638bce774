package io.antigen.worker;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.junit.platform.commons.JUnitException;

/** Matches a Maven build's patterns with Surefire's own code, which stays off the tests' class path. */
final class SurefirePatterns {
    private static final String RESOLVER = "org.apache.maven.surefire.api.testset.TestListResolver";

    /** Each is null where the build has no such pattern. */
    private Object forClasses;

    private Object forMethods;

    SurefirePatterns(Suite suite) throws IOException {
        List<URL> jars = new ArrayList<>();
        for (String jar : suite.all("surefireLibrary")) {
            jars.add(Path.of(jar).toUri().toURL());
        }
        if (jars.isEmpty()) {
            return;
        }
        try {
            var loader = new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
            var resolver = loader.loadClass(RESOLVER).getConstructor(Collection.class, Collection.class);
            forClasses = resolver.newInstance(suite.all("surefireIncludes"), suite.all("surefireExcludes"));
            Object specific = resolver.newInstance(suite.all("surefireMethodIncludes"), suite.all("surefireMethodExcludes"));
            forMethods = (boolean) specific.getClass().getMethod("hasMethodPatterns").invoke(specific) ? specific : null;
        } catch (ReflectiveOperationException failure) {
            throw notUnderstood(failure);
        }
    }

    boolean runsClass(String classFile) {
        return shouldRun(forClasses, classFile, null);
    }

    boolean runsMethod(String className, String method) {
        return shouldRun(forMethods, className.replace('.', '/') + ".class", method);
    }

    private static boolean shouldRun(Object resolver, String classFile, String method) {
        try {
            return resolver == null
                    || (boolean) resolver.getClass()
                            .getMethod("shouldRun", String.class, String.class)
                            .invoke(resolver, classFile, method);
        } catch (ReflectiveOperationException failure) {
            throw notUnderstood(failure);
        }
    }

    private static JUnitException notUnderstood(ReflectiveOperationException failure) {
        Throwable cause = failure instanceof InvocationTargetException ? failure.getCause() : failure;
        return new JUnitException("A pattern in Surefire's includes, excludes or test cannot be used: " + cause);
    }
}
