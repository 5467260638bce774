package io.antigen.explorer;

import java.lang.invoke.MethodType;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A type with its arguments filled in. */
public record Kind(Class<?> raw, List<Kind> arguments, Nulls nulls) {
    private static final int MAX_DEPTH = 4;

    /** What a declaration says of null. Java's mostly say nothing. */
    public enum Nulls {
        UNKNOWN,
        ALLOWED,
        REFUSED
    }

    public static Kind of(Class<?> raw, Kind... arguments) {
        return new Kind(raw, List.of(arguments), raw.isPrimitive() ? Nulls.REFUSED : Nulls.UNKNOWN);
    }

    Kind with(Nulls other) {
        return new Kind(raw, arguments, other);
    }

    /** With these kinds in the place of a method's type variables. It was resolved from {@code declared}. */
    Kind with(Type declared, Map<Type, Kind> bound) {
        if (!(declared instanceof ParameterizedType generic)) {
            return bound.getOrDefault(declared, this);
        }
        List<Kind> filled = IntStream.range(0, arguments.size())
                .mapToObj(it -> arguments.get(it).with(generic.getActualTypeArguments()[it], bound))
                .toList();
        return new Kind(raw, filled, nulls);
    }

    /** Text stands in where any type would do. */
    Kind argument(int place) {
        if (raw.isArray() && arguments.isEmpty()) {
            return of(raw.getComponentType());
        }
        return place < arguments.size() ? arguments.get(place) : of(String.class);
    }

    Class<?> boxed() {
        return raw.isPrimitive() ? MethodType.methodType(raw).wrap().returnType() : raw;
    }

    boolean is(Class<?> type) {
        return type.isAssignableFrom(raw);
    }

    /** All of them, less Object. */
    public Set<Kind> supertypes() {
        List<Type> direct = new ArrayList<>(List.of(raw.getGenericInterfaces()));
        if (raw.getSuperclass() != null && raw.getSuperclass() != Object.class) {
            direct.add(0, raw.getGenericSuperclass());
        }
        Set<Kind> all = new LinkedHashSet<>();
        for (Type type : direct) {
            Kind supertype = resolve(type, 0, false);
            all.add(supertype);
            all.addAll(supertype.supertypes());
        }
        return all;
    }

    /** A type as it stands in a member of this one. */
    public Kind resolve(Type type) {
        return resolve(type, 0, true);
    }

    private Kind resolve(Type type, int depth, boolean looksUp) {
        if (type instanceof Class<?> plain) {
            return of(plain);
        }
        if (type instanceof ParameterizedType generic) {
            Type[] given = depth < MAX_DEPTH ? generic.getActualTypeArguments() : new Type[0];
            Kind[] resolved = Arrays.stream(given)
                    .map(it -> resolve(it, depth + 1, looksUp))
                    .toArray(Kind[]::new);
            return of((Class<?>) generic.getRawType(), resolved);
        }
        if (type instanceof GenericArrayType array) {
            Kind element = resolve(array.getGenericComponentType(), depth + 1, looksUp);
            return of(element.raw.arrayType(), element);
        }
        if (type instanceof WildcardType wildcard) {
            Type[] bounds =
                    wildcard.getLowerBounds().length > 0 ? wildcard.getLowerBounds() : wildcard.getUpperBounds();
            return resolve(bounds[0], depth + 1, looksUp);
        }
        TypeVariable<?> variable = (TypeVariable<?>) type;
        List<Kind> holders = new ArrayList<>(List.of(this));
        holders.addAll(looksUp ? supertypes() : Set.of());
        for (Kind holder : holders) {
            int place = List.of(holder.raw.getTypeParameters()).indexOf(variable);
            if (place >= 0 && place < holder.arguments.size()) {
                return holder.arguments.get(place);
            }
        }
        Kind bound = resolve(variable.getBounds()[0], depth + 2, looksUp);
        return bound.raw == Object.class || bound.raw == Comparable.class ? of(String.class) : bound;
    }

    @Override
    public String toString() {
        String listed = arguments.stream().map(Kind::toString).collect(Collectors.joining(", ", "<", ">"));
        return raw.getSimpleName() + (arguments.isEmpty() || raw.isArray() ? "" : listed);
    }
}
