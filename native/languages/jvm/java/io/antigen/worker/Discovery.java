package io.antigen.worker;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.platform.commons.JUnitException;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;

/** Chooses the tests of a run, as the project's build would. */
public final class Discovery {
    private Discovery() {}

    public static LauncherDiscoveryRequestBuilder byIds(List<String> ids) {
        var request = LauncherDiscoveryRequestBuilder.request();
        ids.forEach(id -> request.selectors(DiscoverySelectors.selectUniqueId(id)));
        return request.filters(EngineFilter.includeEngines(UniqueId.parse(ids.get(0)).getEngineId().orElseThrow()));
    }

    /** JUnit's own scan passes over a class that does not load, and its tests would be missing with no warning. */
    public static LauncherDiscoveryRequestBuilder matching(Suite suite, List<String> globs, ClassLoader loader)
            throws IOException, ClassNotFoundException {
        var request = LauncherDiscoveryRequestBuilder.request();
        var surefire = new SurefirePatterns(suite);
        for (String file : classFiles(suite, surefire)) {
            Class<?> type = Class.forName(file.replaceAll("\\.class$", "").replace('/', '.'), false, loader);
            if (type.getEnclosingClass() == null || type.isMemberClass() && Modifier.isStatic(type.getModifiers())) {
                request.selectors(DiscoverySelectors.selectClass(type));
            }
        }
        if (!suite.all("includeTags").isEmpty()) {
            request.filters(TagFilter.includeTags(suite.all("includeTags")));
        }
        if (!suite.all("excludeTags").isEmpty()) {
            request.filters(TagFilter.excludeTags(suite.all("excludeTags")));
        }
        if (!suite.all("includeEngines").isEmpty()) {
            request.filters(EngineFilter.includeEngines(suite.all("includeEngines")));
        }
        if (!suite.all("excludeEngines").isEmpty()) {
            request.filters(EngineFilter.excludeEngines(suite.all("excludeEngines")));
        }
        return request.filters((PostDiscoveryFilter) test -> FilterResult.includedIf(
                isChosen(test, suite, globs, surefire) && !isInExcludedCategory(test, suite, loader)));
    }

    private static Set<String> classFiles(Suite suite, SurefirePatterns surefire) throws IOException {
        Set<String> names = new TreeSet<>();
        for (String root : suite.all("tests")) {
            try (Stream<Path> files = Files.walk(Path.of(root))) {
                files.forEach(file -> names.add(Path.of(root).relativize(file).toString().replace(File.separatorChar, '/')));
            }
        }
        suite.all("leftOutFiles").forEach(names::remove);
        List<String> includes = suite.all("includeClasses");
        names.removeIf(name -> !name.endsWith(".class")
                || name.endsWith("-info.class")
                || !includes.isEmpty() && !matchesFile(includes, name)
                || matchesFile(suite.all("excludeClasses"), name)
                || !surefire.runsClass(name));
        return names;
    }

    /** As Ant does: {@code **} crosses folders, and a pattern that ends in a slash takes all below it. */
    private static boolean matchesFile(List<String> patterns, String file) {
        return patterns.stream()
                .map(pattern -> Pattern.quote(pattern.endsWith("/") ? pattern + "**" : pattern)
                        .replace("**/", "\\E(.{0,}/){0,1}\\Q")
                        .replace("**", "\\E.{0,}\\Q")
                        .replace("*", "\\E[^/]*\\Q")
                        .replace("?", "\\E[^/]\\Q"))
                .anyMatch(file::matches);
    }

    private static boolean isChosen(TestDescriptor test, Suite suite, List<String> globs, SurefirePatterns surefire) {
        if (!(test.getSource().orElse(null) instanceof MethodSource method)) {
            // The tests of Kotest and ArchUnit are not methods, and only their class has a name.
            String type = classOf(test);
            return type == null || passesGradlesFilter(type, type, suite);
        }
        String name = method.getClassName() + "." + method.getMethodName();
        return (globs.isEmpty() || matchesName(globs, name))
                && passesGradlesFilter(method.getClassName(), name, suite)
                && surefire.runsMethod(method.getClassName(), method.getMethodName());
    }

    private static String classOf(TestDescriptor test) {
        return test.getSource().orElse(null) instanceof ClassSource source
                ? source.getClassName()
                : test.getParent().map(Discovery::classOf).orElse(null);
    }

    private static boolean passesGradlesFilter(String type, String name, Suite suite) {
        return Stream.of(suite.all("includeNames"), suite.all("askedNames"))
                        .allMatch(globs -> globs.isEmpty() || globs.stream().anyMatch(glob -> includes(glob, type, name)))
                && !matchesName(suite.all("excludeNames"), name);
    }

    /** Gradle compares a glob that starts with a capital to the name without its package, and any other to all of it. */
    private static boolean includes(String glob, String type, String name) {
        int start = !glob.isEmpty() && Character.isUpperCase(glob.charAt(0)) ? type.lastIndexOf('.') + 1 : 0;
        String pattern = Pattern.quote(glob).replace("*", "\\E.*\\Q");
        return name.substring(start).matches(pattern) || type.substring(start).matches(pattern + "(\\$.*)?");
    }

    /** A category of JUnit 4 includes those that extend it, and Surefire lets a build name one without its package. */
    private static boolean isInExcludedCategory(TestDescriptor test, Suite suite, ClassLoader loader) {
        if (suite.all("excludeTags").isEmpty() || !test.getUniqueId().getEngineId().orElse("").equals("junit-vintage")) {
            return false;
        }
        return test.getTags().stream().anyMatch(tag -> {
            try {
                return isOneOf(Class.forName(tag.getName(), false, loader), suite.all("excludeTags"));
            } catch (ClassNotFoundException missing) {
                throw new JUnitException("Cannot load the category " + tag.getName(), missing);
            }
        });
    }

    private static boolean isOneOf(Class<?> category, List<String> names) {
        return category != null
                && (names.stream().anyMatch(name -> category.getName().endsWith(name.replaceAll("\\.class$", "")))
                        || isOneOf(category.getSuperclass(), names)
                        || Stream.of(category.getInterfaces()).anyMatch(parent -> isOneOf(parent, names)));
    }

    /** A glob over a class or a method, with or without the package. */
    private static boolean matchesName(List<String> globs, String name) {
        return globs.stream()
                .map(glob -> "(.*\\.)?" + Pattern.quote(glob).replace("*", "\\E.*\\Q") + "([.$].*)?")
                .anyMatch(name::matches);
    }
}
