package io.antigen.explorer;

import io.antigen.explorer.Value.Form;
import java.io.ByteArrayOutputStream;
import java.io.StringWriter;
import java.lang.reflect.Array;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Date;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Looks into objects for what a test can assert. */
final class Observer {
    private static final Pattern UNPORTABLE =
            Pattern.compile("(?s).*(@[0-9a-f]{5,8}\\b|\\$\\$Lambda|\\$Proxy|hashCode).*");
    /** An application's results come in wrappers, such as a page in a response, and are looked into further. */
    private static final int MAX_DEPTH = 3;

    private static final int MAX_ITEMS = 6;
    private static final int MAX_TEXT_LENGTH = 200;

    private final View view;
    private final Run run;
    /** Whether a method turned out to change what it was asked about, which spoils the rest. */
    boolean isSpoiled;
    /** How the test names an object that it has made, captured or been given. Empty for any other. */
    Function<Object, Optional<Value>> names = object -> Optional.empty();

    Observer(View view, Run run) {
        this.view = view;
        this.run = run;
    }

    List<Fact> facts(Value subject) {
        List<Fact> facts = new ArrayList<>();
        look(subject, "", 0, facts);
        return facts;
    }

    boolean isWorthPinning(Object object) {
        return object != null
                && Literals.canSpell(object)
                && spelled(object, Kind.of(object.getClass())) != null
                && !run.showsUnsetValue(object);
    }

    /** Null if that fails, or gives nothing that can be spelled. */
    Value plain(Value actual) {
        Object[] object = new Object[1];
        return run.attempt(() -> object[0] = run.evaluate(actual)) == null ? spelled(object[0], actual.kind()) : null;
    }

    boolean isPresent(Value actual) {
        Object[] object = new Object[1];
        return run.attempt(() -> object[0] = run.evaluate(actual)) == null && object[0] != null;
    }

    private void look(Value actual, String path, int depth, List<Fact> facts) {
        Object[] seen = new Object[2];
        int calls = run.received.size();
        Throwable failure = run.attempt(() -> {
            seen[0] = run.evaluate(actual);
            seen[1] = actual.form() == Form.CALL
                            && !Factories.isJdks(actual.op().member.getDeclaringClass())
                    ? run.evaluate(actual)
                    : seen[0];
        });
        Value expected = failure == null ? spelled(seen[0], actual.kind()) : null;
        // That an object is itself says nothing.
        expected = expected != null && expected.isReference() && path.isEmpty() ? null : expected;
        expected = view.isApplication && seen[0] instanceof Date && depth > 0 ? Value.present(actual.kind()) : expected;
        boolean isImpure = run.obstacle != null
                || run.received.size() > calls
                || expected != null
                        && expected.form() != Form.PRESENT
                        && !expected.equals(spelled(seen[1], actual.kind()))
                || seen[0] instanceof Collection<?> one
                        && seen[1] instanceof Collection<?> other
                        && one.size() != other.size();
        if (isImpure && actual.form() == Form.CALL) {
            isSpoiled |= !actual.op().isImpure;
            actual.op().isImpure = true;
            run.obstacle = null;
        } else if (expected != null) {
            facts.addAll(run.showsUnsetValue(seen[0]) ? List.of() : List.of(new Fact(path, actual, expected)));
        } else if (failure == null && depth < MAX_DEPTH + (view.isApplication ? 2 : 0) && seen[0] != null) {
            for (Value inner : aspects(actual, seen[0], depth)) {
                boolean isStep = inner.op().name.matches("get|next")
                        && Factories.isJdks(inner.op().owner.raw());
                look(
                        inner,
                        path + "." + inner.op().name
                                + (inner.parts().size() > 1
                                        ? inner.parts().get(1).data()
                                        : ""),
                        depth + (isStep ? 0 : 1),
                        facts);
            }
        }
    }

    private List<Value> aspects(Value actual, Object object, int depth) {
        Kind kind = actual.kind();
        List<Value> aspects = new ArrayList<>();
        // Code with a raw type can give an object that is not what its signature says.
        if (!kind.boxed().isInstance(object)) {
            return aspects;
        }
        if (SpringValues.isErrors(kind) && !isMock(object)) {
            aspects.addAll(SpringValues.questions(actual, object, view));
        } else if (object instanceof Optional<?> && kind.is(Optional.class)) {
            aspects.add(Jdk.content(actual));
        } else if (kind.is(Collection.class) || kind.is(Map.class)) {
            aspects.add(Jdk.size(actual));
            for (int place = 0; kind.is(List.class) && place < Math.min(((List<?>) object).size(), 2); place++) {
                aspects.add(Jdk.item(actual, place));
            }
            if (view.isApplication
                    && !kind.is(List.class)
                    && object instanceof Collection<?> items
                    && items.size() == 1) {
                aspects.add(Jdk.only(actual));
            }
        } else if (view.isApplication && object instanceof CompletableFuture<?> future && kind.is(future.getClass())) {
            aspects.addAll(Jdk.outcome(actual, future));
        } else if (kind.is(Iterator.class) && Factories.isJdks(kind.raw())) {
            aspects.add(Jdk.hasNext(actual));
        } else if (kind.is(Stream.class) && depth == 0) {
            aspects.add(Jdk.count(actual));
        } else if (object instanceof CharSequence
                || object instanceof StringWriter
                || object instanceof ByteArrayOutputStream) {
            aspects.add(Jdk.text(actual));
        } else if (!Factories.isJdks(kind.raw()) && !isMock(object)) {
            view.ops(kind).stream()
                    .filter(op -> isQuestion(op, depth))
                    .forEach(op -> aspects.add(Value.call(op, actual)));
            if (kind.is(Throwable.class)) {
                aspects.add(0, Jdk.message(actual));
            }
        }
        return aspects;
    }

    private boolean isMock(Object object) {
        return run.objects.entrySet().stream()
                .anyMatch(it -> it.getValue() == object && it.getKey().form() == Form.MOCK);
    }

    private boolean isQuestion(Op op, int depth) {
        Class<?> declaring = op.member.getDeclaringClass();
        boolean isOwn = view.classes.isOwn(declaring);
        boolean isGetter = op.style == Op.Style.PROPERTY || op.name.matches("(get|is|has)[A-Z].*|toString|size");
        boolean makesAnother =
                !Factories.isJdks(op.gives.raw()) && !op.gives.raw().isEnum() && !isGetter;
        boolean isInternal =
                op.style == Op.Style.PROPERTY && !op.isPublic() && Modifier.isPublic(declaring.getModifiers());
        return (op.style == Op.Style.METHOD || op.style == Op.Style.PROPERTY)
                && !isInternal
                && !(view.isApplication && Modifier.isProtected(op.member.getModifiers()))
                && op.arity() == 0
                && !op.isVoid()
                && !op.isFluent()
                && !op.isImpure
                && !op.isBanned
                && !op.isSuspending
                && !op.isDeprecated()
                && !op.name.matches("hashCode|clone|iterator|stream|next.*|read.*|poll|pop")
                && (isOwn
                        || !Factories.isJdks(declaring)
                                && op.name.matches(
                                        "get(Body|ViewName|Subject|Text|To|StatusCode|Status|Entity|Content|Detail|TotalElements|Username|Password|Principal|Credentials|Authorities|Authority)"))
                && (!makesAnother || declaring.isRecord() || depth == 0 && op.name.matches("build|get|create"));
    }

    /** The value that a test would write for it, or null. */
    Value spelled(Object object, Kind kind) {
        if (object instanceof String text && (text.length() > MAX_TEXT_LENGTH || isUnportable(text))) {
            return null;
        }
        if (Literals.canSpell(object)) {
            Class<?> type = object instanceof Enum<?> constant
                    ? constant.getDeclaringClass()
                    : object instanceof Class<?> named ? named : String.class;
            return view.sees(type) ? Value.literal(kind, object) : null;
        }
        Value named = names.apply(object).orElseGet(() -> SpringValues.spelled(object, view));
        if (named != null) {
            return named;
        }
        List<?> items = items(object, kind);
        if (items == null) {
            return Factories.isJdks(object.getClass())
                    ? null
                    : view.ops(Kind.of(object.getClass())).stream()
                            .filter(op -> op.name.isEmpty())
                            .findFirst()
                            .map(Value::call)
                            .orElse(null);
        }
        List<Value> parts = new ArrayList<>();
        for (Object item : items) {
            parts.add(item == null ? null : spelled(item, kind.argument(kind.is(Map.class) ? parts.size() % 2 : 0)));
        }
        if (parts.size() > MAX_ITEMS || parts.contains(null)) {
            return null;
        }
        if (object instanceof Set<?>) {
            parts.sort(Comparator.comparing(part -> String.valueOf(part.data())));
        }
        Class<?> raw = object instanceof List<?>
                ? List.class
                : object instanceof Set<?> ? Set.class : object instanceof Map<?, ?> ? Map.class : kind.raw();
        return new Value(Form.GROUP, new Kind(raw, kind.arguments(), kind.nulls()), null, parts);
    }

    private static List<?> items(Object object, Kind kind) {
        if (object.getClass().isArray() && kind.raw().isArray()) {
            return IntStream.range(0, Math.min(Array.getLength(object), MAX_ITEMS + 1))
                    .mapToObj(place -> Array.get(object, place))
                    .toList();
        }
        if (!Factories.isJdks(object.getClass()) || !Factories.isJdks(kind.raw())) {
            return null;
        }
        if (object instanceof Map<?, ?> map && map.size() < 2 && kind.is(Map.class)) {
            return map.entrySet().stream()
                    .flatMap(entry -> Stream.of(entry.getKey(), entry.getValue()))
                    .toList();
        }
        if (object instanceof Optional<?> optional && kind.is(Optional.class)) {
            return optional.stream().toList();
        }
        return (object instanceof List<?> || object instanceof Set<?>) && kind.is(Iterable.class)
                ? new ArrayList<>((Collection<?>) object)
                : null;
    }

    private static boolean isUnportable(String text) {
        return UNPORTABLE.matcher(text).matches()
                || List.of("user.dir", "user.home", "java.home").stream()
                        .map(System::getProperty)
                        .anyMatch(folder -> folder.length() > 1 && text.contains(folder));
    }
}
