package io.antigen.maven;

import java.lang.annotation.Annotation;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Reads the annotated fields of a goal, for its command line and for plugin.xml alike. */
final class Parameters {
    private Parameters() {}

    static List<Field> marked(Class<? extends Annotation> annotation, Class<?> goal) {
        return Stream.<Class<?>>iterate(goal, Objects::nonNull, Class::getSuperclass)
                .flatMap(type -> Stream.of(type.getDeclaredFields()))
                .filter(field -> field.isAnnotationPresent(annotation))
                .toList();
    }

    static String property(Field parameter) {
        return "antigen." + parameter.getName();
    }

    static List<String> options(CommandMojo goal) {
        return marked(Parameter.class, goal.getClass()).stream().flatMap(field -> options(goal, field)).toList();
    }

    private static Stream<String> options(CommandMojo goal, Field field) {
        String option = field.getAnnotation(Parameter.class).option();
        Object value = valueOf(goal, field);
        if (option.isEmpty() || value == null) return Stream.empty();
        if (value instanceof Boolean isOn) return isOn ? Stream.of(option) : Stream.empty();
        List<?> values = value instanceof List<?> list ? list : List.of(value);
        return values.stream().filter(Objects::nonNull).map(each -> option + "=" + each);
    }

    private static Object valueOf(CommandMojo goal, Field field) {
        try {
            return field.get(goal);
        } catch (IllegalAccessException error) {
            throw new IllegalStateException(field + " must not be private", error);
        }
    }
}
