package io.antigen.explorer;

import io.antigen.explorer.Value.Form;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;

/** Makes up values: the usual one of a type, or any. */
class ValueGenerator {
    private static final int MAX_DEPTH = 5;
    private static final int MAX_POOL = 150;
    private static final int MAX_POOLED_COST = 70;

    final Random random = new Random(1);
    final Scalars scalars = new Scalars(random);
    /** What a parameter that takes any class is given. The classes that the code names are added. */
    final List<Class<?>> classLiterals = new ArrayList<>(List.of(String.class, Integer.class));

    final Factories makers;
    final View view;
    final boolean hasMocks;
    final boolean canInject;
    /** Objects that could be made, and did something new. */
    private final Map<Class<?>, List<Value>> pool = new LinkedHashMap<>();

    ValueGenerator(View view, Factories makers, boolean hasMocks, boolean canInject) {
        this.view = view;
        this.makers = makers;
        this.hasMocks = hasMocks;
        this.canInject = canInject;
    }

    void remember(Value value) {
        if (!Factories.isJdks(value.kind().raw()) && value.cost() <= MAX_POOLED_COST) {
            List<Value> values = pool.computeIfAbsent(value.kind().raw(), type -> new ArrayList<>());
            if (!values.contains(value)) {
                values.add(value);
            }
            if (values.size() > MAX_POOL) {
                values.remove(random.nextInt(values.size()));
            }
        }
    }

    List<Value> remembered(Kind kind) {
        List<Value> values = new ArrayList<>();
        pool.forEach((type, own) -> values.addAll(fits(type, kind) ? own : List.of()));
        return values;
    }

    /** A {@code Supplier<Cart>} is no {@code Supplier<String>}. */
    private static boolean fits(Class<?> type, Kind wanted) {
        return wanted.raw().isAssignableFrom(type)
                && (wanted.arguments().isEmpty()
                        || Kind.of(type).supertypes().stream()
                                .noneMatch(it -> it.raw() == wanted.raw()
                                        && !it.toString().equals(wanted.toString())));
    }

    /** Null if something that it takes cannot be made. */
    Value call(Op op, Value receiver, int depth, boolean isUsual) {
        List<Value> parts = new ArrayList<>();
        for (int place = 0; place < op.takes.size(); place++) {
            Kind kind = op.takes.get(place);
            Value part = place > 0 || !op.hasReceiver()
                    ? value(kind, op.names.get(place), depth + 1, isUsual)
                    : receiver != null ? receiver : real(kind, "", depth + 1, isUsual);
            if (part == null || op.isBanned) {
                return null;
            }
            parts.add(part);
        }
        return new Value(Form.CALL, op.gives, op, parts);
    }

    Value value(Kind kind, String name, int depth, boolean isUsual) {
        int odds = kind.nulls() == Kind.Nulls.ALLOWED ? 4 : 16;
        if (kind.nulls() != Kind.Nulls.REFUSED && !isUsual && random.nextInt(odds) == 0) {
            return Value.literal(kind, null);
        }
        if (hasMocks && makers.prefersMock(kind)) {
            return Value.of(Form.MOCK, kind, null);
        }
        Value value = real(kind, name, depth, isUsual);
        if (value == null
                && hasMocks
                && makers.canMock(kind.raw())
                && Modifier.isAbstract(kind.raw().getModifiers())) {
            return Value.of(Form.MOCK, kind, null);
        }
        return value != null || kind.nulls() == Kind.Nulls.REFUSED ? value : Value.literal(kind, null);
    }

    Value real(Kind kind, String name, int depth, boolean isUsual) {
        Class<?> type = kind.boxed();
        Literals.Textual textual = Literals.textual(type);
        if (type == Object.class && !isUsual && !pool.isEmpty() && random.nextBoolean()) {
            return scalars.pick(scalars.pick(List.copyOf(pool.values()))).copy();
        }
        if (type.isAssignableFrom(String.class) || type == Number.class) {
            type = type == Number.class || type == Object.class && !isUsual && random.nextInt(4) == 0
                    ? Integer.class
                    : String.class;
        }
        if (Literals.isScalar(type) || Number.class.isAssignableFrom(type) && textual != null) {
            return Value.literal(Kind.of(type), isUsual ? Scalars.usual(type, name) : scalars.any(type, name));
        }
        if (textual != null) {
            return Value.literal(
                    kind, textual.read().apply(choose(List.of(textual.samples().split(" ")), isUsual)));
        }
        if (type.isEnum()) {
            return type.getEnumConstants().length == 0
                    ? null
                    : Value.literal(kind, choose(List.of(type.getEnumConstants()), isUsual));
        }
        if (type == Class.class) {
            Class<?> wanted = kind.argument(0).raw();
            return Value.literal(kind, wanted == Object.class ? choose(classLiterals, isUsual) : wanted);
        }
        if (depth > MAX_DEPTH) {
            return null;
        }
        if (isGroup(type)) {
            return group(kind, name, depth, isUsual);
        }
        return abstractMethod(type) != null ? lambda(kind, name, depth, isUsual) : made(kind, depth, isUsual);
    }

    static boolean isGroup(Class<?> type) {
        return type.isArray()
                || List.of(
                                Iterable.class,
                                Collection.class,
                                List.class,
                                ArrayList.class,
                                Set.class,
                                Map.class,
                                Optional.class)
                        .contains(type);
    }

    /** A larger set or map would not have the same order in every run. */
    static int capacity(Kind kind) {
        return kind.is(Map.class) ? 2 : kind.is(Set.class) || kind.is(Optional.class) ? 1 : 4;
    }

    private Value group(Kind kind, String name, int depth, boolean isUsual) {
        Value group = Value.of(Form.GROUP, kind, null);
        for (int left = isUsual ? 1 : random.nextInt(3); left > 0; left--) {
            group = grown(group, name, depth, isUsual);
        }
        return group;
    }

    Value grown(Value group, String name, int depth, boolean isUsual) {
        Kind kind = group.kind();
        Value grown = group;
        for (int place = 0; place < (kind.is(Map.class) ? 2 : 1); place++) {
            Value item = value(kind.argument(place).with(Kind.Nulls.REFUSED), Words.singular(name), depth + 1, isUsual);
            if (item == null || grown.parts().size() == capacity(kind)) {
                return group;
            }
            grown = grown.plus(item);
        }
        return grown;
    }

    /** The one method of the JDK's or Kotlin's own functional interface. */
    static Method abstractMethod(Class<?> type) {
        if (!type.getName()
                .matches(
                        "java\\.util\\.function\\..*|kotlin\\.jvm\\.functions\\..*|java\\.lang\\.Runnable|.*\\.concurrent\\.Callable")) {
            return null;
        }
        return Arrays.stream(type.getMethods())
                .filter(method -> Modifier.isAbstract(method.getModifiers()))
                .findFirst()
                .orElse(null);
    }

    private Value lambda(Kind kind, String name, int depth, boolean isUsual) {
        Kind result = kind.resolve(abstractMethod(kind.raw()).getGenericReturnType());
        if (result.raw() == void.class || result.raw().getName().equals("kotlin.Unit")) {
            return Value.of(Form.LAMBDA, kind, null);
        }
        Value answer = real(result, name, depth + 1, isUsual);
        return answer == null ? null : Value.of(Form.LAMBDA, kind, null, answer);
    }

    private Value made(Kind kind, int depth, boolean isUsual) {
        List<Value> known = isUsual || random.nextInt(3) == 0 && depth < 3 ? List.of() : remembered(kind);
        if (!known.isEmpty()) {
            return scalars.pick(known).copy();
        }
        List<Op> ops = makers.of(kind);
        for (int attempt = 0; attempt < Math.min(ops.size(), 2); attempt++) {
            // The plainest are the likeliest.
            Op op = ops.get(isUsual ? attempt : random.nextInt(1 + random.nextInt(ops.size())));
            Value value = make(op, kind, depth, isUsual);
            if (value != null) {
                return isUsual || random.nextInt(3) > 0 ? value : prepared(value, depth);
            }
        }
        return null;
    }

    Value make(Op op, Kind kind, int depth, boolean isUsual) {
        Value value = call(op, null, depth, isUsual);
        if (value == null || !op.gives.is(kind.raw())) {
            return value == null ? null : Jdk.first(value);
        }
        for (Op step : op.style == Op.Style.CONSTRUCTOR && view.classes.isOwn(op.gives.raw())
                ? view.ops(op.gives)
                : List.<Op>of()) {
            if (View.isInjected(step) && (canInject || step.style != Op.Style.INJECTION)) {
                value = then(value, step, depth, isUsual);
            }
        }
        return value;
    }

    /** With one more call on it, if there is one that may change it. */
    Value prepared(Value value, int depth) {
        List<Op> steps = new ArrayList<>(
                Factories.isJdks(value.kind().raw()) ? Jdk.steps(value.kind()) : view.ops(value.kind()));
        steps.removeIf(op -> !op.hasReceiver()
                || op.style == Op.Style.EXTENSION
                || op.isSuspending
                || View.isInjected(op)
                || !mayChange(op)
                // No fuel ends a loop in a library, so only its plainest methods are called.
                || !view.classes.isOwn(op.member.getDeclaringClass())
                        && !op.name.matches("(set|add|put|with|append|write).*"));
        if (steps.isEmpty()
                || makers.isCollaborator(value.kind().raw()) && value.has(part -> part.form() == Form.MOCK)) {
            return value;
        }
        Op step = scalars.pick(steps);
        Value chained = step.isFluent() && value.form() == Form.CALL ? call(step, value, depth, false) : null;
        return chained != null ? chained : then(value, step, depth, false);
    }

    private static boolean mayChange(Op op) {
        return op.isVoid()
                || op.isFluent()
                || op.style == Op.Style.METHOD && !op.name.matches("(get|is|has|to|compare|equals|contains|size).*");
    }

    private Value then(Value value, Op op, int depth, boolean isUsual) {
        Value step = call(op, Value.of(Form.SELF, value.kind(), null), depth, isUsual);
        return step == null ? value : value.plusStep(step);
    }

    Value withArgument(Value call, Value old, Value other) {
        return call.replace(old, other);
    }

    Value answer(Run.Received call, boolean isUsual) {
        return answer(call.op(), isUsual || random.nextBoolean());
    }

    /** The call with what it still lacks, although no mock was without an answer. Null if it lacks nothing. */
    Value completed(Run run) {
        return null;
    }

    /** What a mock gives when {@code op} is called. */
    Value answer(Op op, boolean isUsual) {
        if (!isUsual && (op.isVoid() || random.nextInt(12) == 0)) {
            Class<?> type =
                    op.thrown().isEmpty() ? RuntimeException.class : op.thrown().get(0);
            Value exception = real(Kind.of(type), "failure", MAX_DEPTH - 1, true);
            return exception == null ? null : Value.of(Form.THROW, op.gives, null, exception);
        }
        if (op.arity() == 1 && op.takes.get(1).raw() == op.gives.raw() && view.classes.isOwn(op.gives.raw())) {
            return Value.of(Form.ECHO, op.gives, null);
        }
        Kind kind = op.gives.is(Optional.class) || op.gives.is(Collection.class)
                ? op.gives.with(Kind.Nulls.REFUSED)
                : op.gives;
        return value(kind, op.name.replaceFirst("^(get|find|load)", ""), 1, isUsual);
    }

    private <T> T choose(List<T> choices, boolean isUsual) {
        return isUsual ? choices.get(0) : scalars.pick(choices);
    }
}
