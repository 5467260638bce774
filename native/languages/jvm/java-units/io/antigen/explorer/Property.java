package io.antigen.explorer;

import java.lang.annotation.Annotation;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;

/** A field of an entity or of another data class. The getter and the setter are null where a test has none. */
record Property(Field field, Kind kind, Op getter, Op setter, Marks marks) {
    /** Those of a superclass come first. */
    static List<Property> all(View view, Kind owner) {
        List<Property> all = new ArrayList<>();
        for (Class<?> type = owner.raw(); type != null && !Factories.isJdks(type); type = type.getSuperclass()) {
            List<Property> own = new ArrayList<>();
            for (Field field : type.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers()) && !field.isSynthetic() && field.trySetAccessible()) {
                    own.add(of(view, owner, field));
                }
            }
            all.addAll(0, own);
        }
        return all;
    }

    private static Property of(View view, Kind owner, Field field) {
        String name = field.getName();
        Op getter = find(view, owner, 0, List.of("get" + name, "is" + name, name));
        Op setter = find(view, owner, 1, List.of("set" + name, "set" + name.replaceFirst("^is(?=[A-Z])", "")));
        if (setter == null && !Modifier.isFinal(field.getModifiers()) && Modifier.isPublic(field.getModifiers())) {
            setter = new Op(field, Op.Style.ASSIGNMENT, name, owner, Kind.of(void.class))
                    .take(owner.resolve(field.getGenericType()), name);
        }
        Annotation[] ofGetter =
                getter != null && getter.member instanceof Method method ? method.getAnnotations() : new Annotation[0];
        Marks marks = Marks.of(field.getAnnotations(), field.getAnnotatedType().getAnnotations(), ofGetter);
        return new Property(field, owner.resolve(field.getGenericType()), getter, setter, marks);
    }

    private static Op find(View view, Kind owner, int arity, List<String> names) {
        return view.ops(owner).stream()
                .filter(op -> op.hasReceiver() && op.style != Op.Style.INJECTION && op.arity() == arity)
                .filter(op -> names.stream().anyMatch(op.name::equalsIgnoreCase))
                .findFirst()
                .orElse(null);
    }

    String name() {
        return field.getName();
    }

    boolean isId() {
        return marks.has("Id")
                || name().equals("id")
                || Words.of(name()).equals(RealisticValues.nounOf(field.getDeclaringClass()) + " id");
    }

    /** Whether the framework or the database fills it. */
    boolean isManaged() {
        return Modifier.isTransient(field.getModifiers()) || marks.has("Version|Transient") || isTimestamp();
    }

    boolean isTimestamp() {
        return marks.has("CreatedDate|LastModifiedDate|CreationTimestamp|UpdateTimestamp");
    }

    Object read(Object owner) {
        try {
            return field.get(owner);
        } catch (IllegalAccessException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    boolean isUnsetIn(Object owner) {
        Object value = read(owner);
        return value == null
                || (kind.raw().isPrimitive() || value instanceof Number)
                        && Literals.isBlank(Value.literal(kind, value));
    }
}
