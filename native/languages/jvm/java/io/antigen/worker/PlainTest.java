package io.antigen.worker;

import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.commons.support.HierarchyTraversalMode;
import org.junit.platform.engine.TestExecutionResult;

/**
 * A Jupiter test that uses nothing but the four lifecycle annotations. For such a test the launcher would only call
 * these same methods, at more cost than most tests have themselves.
 */
record PlainTest(
        String id,
        Constructor<?> constructor,
        List<Method> beforeAll,
        List<Method> beforeEach,
        Method body,
        List<Method> afterEach,
        List<Method> afterAll) {
    private static final String API = "org.junit.jupiter.api.";
    private static final Pattern ID = Pattern.compile("\\[engine:junit-jupiter]/\\[class:([\\w.$]+)]/\\[method:(\\w+)\\(\\)]");
    private static final Set<String> INERT =
            Set.of("Test", "BeforeAll", "BeforeEach", "AfterEach", "AfterAll", "Tag", "Tags", "DisplayName");

    /** Empty wherever the launcher might do more. */
    static Optional<PlainTest> of(String id, ClassLoader loader) {
        Matcher parts = ID.matcher(id);
        try {
            return parts.matches() ? of(id, Class.forName(parts.group(1), false, loader), parts.group(2)) : Optional.empty();
        } catch (ReflectiveOperationException | LinkageError | RuntimeException unusual) {
            return Optional.empty();
        }
    }

    private static Optional<PlainTest> of(String id, Class<?> type, String name) throws ReflectiveOperationException {
        var test = new PlainTest(
                id,
                type.getDeclaredConstructor(),
                annotated(type, "BeforeAll", HierarchyTraversalMode.TOP_DOWN),
                annotated(type, "BeforeEach", HierarchyTraversalMode.TOP_DOWN),
                type.getDeclaredMethod(name),
                annotated(type, "AfterEach", HierarchyTraversalMode.BOTTOM_UP),
                annotated(type, "AfterAll", HierarchyTraversalMode.BOTTOM_UP));
        List<Method> methods = Stream.of(test.beforeAll, test.beforeEach, List.of(test.body), test.afterEach, test.afterAll)
                .flatMap(List::stream)
                .toList();
        List<AnnotatedElement> elements = new ArrayList<>(methods);
        elements.addAll(List.of(type.getDeclaredConstructors()));
        boolean hasInterfaces = false;
        for (Class<?> level = type; level != Object.class; level = level.getSuperclass()) {
            hasInterfaces |= level.getInterfaces().length > 0;
            elements.add(level);
            elements.addAll(List.of(level.getDeclaredFields()));
        }
        boolean isPlain = !hasInterfaces
                && !Modifier.isAbstract(type.getModifiers())
                && methods.stream().allMatch(method -> method.getParameterCount() == 0 && method.trySetAccessible())
                && test.constructor.trySetAccessible()
                && elements.stream().flatMap(element -> Stream.of(element.getDeclaredAnnotations())).allMatch(PlainTest::isInert);
        return isPlain ? Optional.of(test) : Optional.empty();
    }

    /** With the function that Jupiter uses, and so in its order. */
    private static List<Method> annotated(Class<?> type, String name, HierarchyTraversalMode order) throws ClassNotFoundException {
        return AnnotationSupport.findAnnotatedMethods(type, Class.forName(API + name).asSubclass(Annotation.class), order);
    }

    private static boolean isInert(Annotation annotation) {
        String name = annotation.annotationType().getName();
        return name.equals("kotlin.Metadata") || name.startsWith(API) && INERT.contains(name.substring(API.length()));
    }

    void run(Reporter reporter) {
        Class<?> type = constructor.getDeclaringClass();
        String classId = id.substring(0, id.lastIndexOf('/'));
        reporter.started(classId, type.getName(), "", "container");
        Throwable ofClass = callUntilOneFails(beforeAll, null);
        if (ofClass == null) {
            reporter.bodyPassed(classId);
            reporter.started(id, type.getName(), body.getName(), "test");
            reporter.finished(id, resultOf(runBody(reporter)));
        } else {
            reporter.failing();
        }
        reporter.finished(classId, resultOf(callAll(afterAll, null, ofClass)));
    }

    private Throwable runBody(Reporter reporter) {
        Object instance;
        try {
            instance = constructor.newInstance();
        } catch (ReflectiveOperationException | LinkageError failure) {
            reporter.failing();
            return unwrap(failure);
        }
        Throwable thrown = callUntilOneFails(beforeEach, instance);
        thrown = thrown == null ? callUntilOneFails(List.of(body), instance) : thrown;
        if (thrown == null) {
            reporter.bodyPassed(id);
        } else if (afterEach.isEmpty() && afterAll.isEmpty()) {
            reporter.failingLast();
        } else {
            reporter.failing();
        }
        return callAll(afterEach, instance, thrown);
    }

    private static Throwable callUntilOneFails(List<Method> methods, Object instance) {
        try {
            for (Method method : methods) {
                method.invoke(instance);
            }
            return null;
        } catch (ReflectiveOperationException | LinkageError failure) {
            return unwrap(failure);
        }
    }

    /** Each is called, whatever was thrown before. The first failure is the one that counts. */
    private static Throwable callAll(List<Method> methods, Object instance, Throwable earlier) {
        Throwable first = earlier;
        for (Method method : methods) {
            Throwable thrown = callUntilOneFails(List.of(method), instance);
            first = first == null ? thrown : first;
        }
        return first;
    }

    private static Throwable unwrap(Throwable failure) {
        Throwable thrown = failure instanceof InvocationTargetException ? failure.getCause() : failure;
        if (thrown instanceof OutOfMemoryError exhausted) {
            throw exhausted;
        }
        return thrown;
    }

    private static TestExecutionResult resultOf(Throwable thrown) {
        for (Class<?> type = thrown == null ? null : thrown.getClass(); type != null; type = type.getSuperclass()) {
            if (Set.of("TestAbortedException", "AssumptionViolatedException").contains(type.getSimpleName())) {
                return TestExecutionResult.aborted(thrown);
            }
        }
        return thrown == null ? TestExecutionResult.successful() : TestExecutionResult.failed(thrown);
    }
}
