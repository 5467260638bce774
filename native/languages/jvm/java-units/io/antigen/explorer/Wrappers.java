package io.antigen.explorer;

import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The types that only carry one value to the caller, such as a future or a response. */
final class Wrappers {
    private final Map<Kind, Optional<Op>> known = new HashMap<>();

    /** The static method that wraps a value in one of this kind. Empty for any other type. */
    Optional<Op> of(Kind kind) {
        return known.computeIfAbsent(kind.with(Kind.Nulls.UNKNOWN), Wrappers::find);
    }

    private static Optional<Op> find(Kind kind) {
        Class<?> type = kind.raw();
        if (type != Object.class && type.isAssignableFrom(CompletableFuture.class)) {
            return op(CompletableFuture.class, "completedFuture", kind);
        }
        if (type == Stream.class) {
            return op(type, "of", kind);
        }
        return type.getName().equals(SpringValues.RESPONSE) ? op(type, "ok", kind) : Optional.empty();
    }

    private static Optional<Op> op(Class<?> owner, String name, Kind gives) {
        try {
            Method method = owner.getMethod(name, Object.class);
            Kind content = gives.argument(0).with(Kind.Nulls.REFUSED);
            return Optional.of(new Op(method, Op.Style.STATIC, name, Kind.of(owner), gives).take(content, "result"));
        } catch (NoSuchMethodException olderLibrary) {
            return Optional.empty();
        }
    }
}
