package io.antigen.explorer;

import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The few methods of the JDK that tests call to look into a value, or to fill one. */
final class Jdk {
    private static final Map<List<Object>, Op> KNOWN = new HashMap<>();

    private Jdk() {}

    static Value first(Value list) {
        return item(list, 0);
    }

    static Value item(Value list, int place) {
        Op get = op(List.class, "get", list.kind(), list.kind().argument(0), int.class);
        return Value.call(get, list, Value.literal(Kind.of(Integer.class), place));
    }

    static Value only(Value group) {
        Kind item = group.kind().argument(0);
        Kind iterator = Kind.of(Iterator.class, item);
        return Value.call(
                op(Iterator.class, "next", iterator, item),
                Value.call(op(Collection.class, "iterator", group.kind(), iterator), group));
    }

    static Value size(Value group) {
        return Value.call(
                op(group.kind().is(Map.class) ? Map.class : Collection.class, "size", group.kind(), Kind.of(int.class)),
                group);
    }

    static Value add(Value group, Value item) {
        Op add = op(Collection.class, "add", group.kind(), Kind.of(void.class), Object.class);
        add.takes.set(1, group.kind().argument(0).with(Kind.Nulls.REFUSED));
        return Value.call(add, group, item);
    }

    static Value content(Value optional) {
        return Value.call(
                op(Optional.class, "get", optional.kind(), optional.kind().argument(0)), optional);
    }

    static Value text(Value any) {
        return Value.call(op(Object.class, "toString", any.kind(), Kind.of(String.class)), any);
    }

    static Value hasNext(Value iterator) {
        return Value.call(op(Iterator.class, "hasNext", iterator.kind(), Kind.of(boolean.class)), iterator);
    }

    static Value count(Value stream) {
        return Value.call(op(Stream.class, "count", stream.kind(), Kind.of(long.class)), stream);
    }

    static Value message(Value exception) {
        return Value.call(op(Throwable.class, "getMessage", exception.kind(), Kind.of(String.class)), exception);
    }

    /** What a test asks of a future. It must not wait for one that is not done. */
    static List<Value> outcome(Value future, CompletableFuture<?> object) {
        Kind kind = future.kind();
        boolean hasValue = object.isDone() && !object.isCompletedExceptionally() && object.getNow(null) != null;
        Op question = hasValue
                ? op(CompletableFuture.class, "join", kind, kind.argument(0))
                : op(CompletableFuture.class, "isCompletedExceptionally", kind, Kind.of(boolean.class));
        Op isDone = op(CompletableFuture.class, "isDone", kind, Kind.of(boolean.class));
        return List.of(Value.call(isDone, future), Value.call(question, future));
    }

    static List<Op> steps(Kind kind) {
        return kind.raw() != Properties.class
                ? List.of()
                : List.of(op(Properties.class, "setProperty", kind, Kind.of(void.class), String.class, String.class));
    }

    private static Op op(Class<?> declaring, String name, Kind owner, Kind gives, Class<?>... takes) {
        return KNOWN.computeIfAbsent(List.of(name, owner), key -> {
            try {
                Op op = new Op(declaring.getMethod(name, takes), Op.Style.METHOD, name, owner, gives);
                for (Class<?> taken : takes) {
                    op.take(Kind.of(taken).with(Kind.Nulls.REFUSED), "");
                }
                return op;
            } catch (NoSuchMethodException impossible) {
                throw new IllegalStateException(impossible);
            }
        });
    }
}
