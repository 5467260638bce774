package io.antigen.explorer;

import java.lang.annotation.Annotation;
import java.util.List;
import java.util.stream.Stream;

/** What the annotations of Spring, Jakarta EE and their like say that a class is. */
final class Stereotypes {
    private static final List<String> COMPONENTS =
            List.of("Component", "Stateless", "ApplicationScoped", "RequestScoped", "Singleton", "Named");

    private Stereotypes() {}

    static boolean isComponent(Class<?> type) {
        return isMarked(type, COMPONENTS, 3) || View.isMarked(type, List.of("Service", "Repository"));
    }

    static boolean isEntity(Class<?> type) {
        return View.isMarked(type, List.of("Entity", "MappedSuperclass", "Embeddable", "Document", "Table"));
    }

    static boolean isController(Class<?> type) {
        return isMarked(type, List.of("Controller"), 2);
    }

    static boolean isAdvice(Class<?> type) {
        return isMarked(type, List.of("ControllerAdvice"), 2);
    }

    static boolean isConfiguration(Class<?> type) {
        return isMarked(type, List.of("Configuration"), 3);
    }

    /** Whether a framework calls it through an interface, as it does a validator or a converter. */
    static boolean isCallback(Class<?> type) {
        return Kind.of(type).supertypes().stream()
                .anyMatch(it -> it.raw().getName().matches("(org\\.springframework|jakarta|javax\\.validation)\\..*"));
    }

    /** An annotation also counts if it is on another one, as Controller is on RestController. */
    private static boolean isMarked(Class<?> type, List<String> names, int depth) {
        return depth > 0
                && (View.isMarked(type, names)
                        || Stream.of(type.getAnnotations())
                                .map(Annotation::annotationType)
                                .anyMatch(it -> isMarked(it, names, depth - 1)));
    }
}
