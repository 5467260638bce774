package io.antigen.explorer;

import io.antigen.explorer.Value.Form;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Java, with Mockito, and JUnit's assertions or AssertJ. */
class JavaRenderer extends Renderer {
    final boolean hasAssertJ = order.one("assertions").equals("AssertJ");
    private final boolean isModern = Integer.parseInt(order.one("release")) > 10;

    JavaRenderer(RegressionCase test, View view, Order order, Map<String, Class<?>> typesByName) {
        super(test, view, order, typesByName);
    }

    final String junit(String name) {
        return use("static org.junit.jupiter.api.Assertions." + name);
    }

    final String assertJ(String name) {
        return use("static org.assertj.core.api.Assertions." + name);
    }

    final String mockito(String name) {
        return use("static org.mockito." + (name.matches("any.*|eq") ? "ArgumentMatchers." : "Mockito.") + name);
    }

    private String raw(Class<?> type) {
        return type.isArray() ? raw(type.getComponentType()) + "[]" : type(type);
    }

    final String type(Kind kind) {
        if (!view.sees(kind.raw())) {
            return "Object";
        }
        int count = kind.raw().getTypeParameters().length;
        List<String> arguments = IntStream.range(0, count)
                .mapToObj(place -> kind.argument(place).raw() == Object.class ? "?" : type(kind.argument(place)))
                .toList();
        return raw(kind.raw()) + (count == 0 ? "" : "<" + String.join(", ", arguments) + ">");
    }

    @Override
    String literal(Value value) {
        Object data = value.data();
        Literals.Textual textual = data == null ? null : Literals.textual(data.getClass());
        if (textual != null) {
            String text = "(" + quoted(data.toString(), '"', "") + ")";
            return textual.factory().equals("new")
                    ? "new " + type(textual.type()) + text
                    : type(textual.type()) + "." + textual.factory() + text;
        }
        if (data instanceof String text) {
            boolean isRun =
                    text.length() > 12 && isModern && text.chars().distinct().count() == 1;
            return isRun
                    ? quoted(text.substring(0, 1), '"', "") + ".repeat(" + text.length() + ")"
                    : quoted(text, '"', "");
        }
        if (data instanceof Enum<?> constant) {
            return type(constant.getDeclaringClass()) + "." + constant.name();
        }
        if (data instanceof Class<?> type) {
            return raw(type) + ".class";
        }
        if ((data instanceof Double || data instanceof Float) && !Double.isFinite(((Number) data).doubleValue())) {
            return data.getClass().getSimpleName() + "."
                    + data.toString()
                            .replaceFirst("^-Infinity", "NEGATIVE_INFINITY")
                            .replace("Infinity", "POSITIVE_INFINITY");
        }
        return switch (data == null ? "" : data.getClass().getSimpleName()) {
            case "Character" -> quoted(data.toString(), '\'', "");
            case "Long" -> data + "L";
            case "Float" -> data + "f";
            case "Byte" -> "(byte) " + data;
            case "Short" -> "(short) " + data;
            default -> String.valueOf(data);
        };
    }

    @Override
    String group(Value group, List<String> items) {
        Kind kind = group.kind();
        if (kind.raw().isArray()) {
            return "new " + raw(kind.raw()) + " {" + String.join(", ", items) + "}";
        }
        if (kind.is(Optional.class)) {
            return type(Optional.class) + (items.isEmpty() ? ".empty()" : ".of" + listed(items));
        }
        Class<?> family = kind.is(Map.class) ? Map.class : kind.is(Set.class) ? Set.class : List.class;
        if (group.isMutable() && items.isEmpty()) {
            return mutable(family, "");
        }
        String made;
        if (isModern) {
            made = type(family) + ".of" + listed(items);
        } else if (items.size() > (family == Map.class ? 2 : 1)) {
            made = type(Arrays.class) + ".asList" + listed(items);
            made = family == Set.class ? "new " + type(HashSet.class) + "<>(" + made + ")" : made;
        } else {
            String name = (items.isEmpty() ? "empty" : "singleton")
                    + (family == Set.class && !items.isEmpty() ? "" : family.getSimpleName());
            made = type(Collections.class) + "." + name + listed(items);
        }
        return group.isMutable() ? mutable(family, made) : made;
    }

    private String mutable(Class<?> family, String content) {
        Class<?> type = family == Map.class ? HashMap.class : family == Set.class ? HashSet.class : ArrayList.class;
        return "new " + type(type) + "<>(" + content + ")";
    }

    @Override
    String call(Value call, List<String> parts) {
        Op op = call.op();
        int first = op.hasReceiver() ? 1 : 0;
        List<String> arguments = new ArrayList<>(parts.subList(first, parts.size()));
        boolean isAmbiguous =
                view.ops(op.owner).stream().anyMatch(other -> isRival(other, call)) || hasRivalOfOtherStyle(op);
        for (int place = first; place < parts.size(); place++) {
            Value part = call.parts().get(place);
            Kind taken = op.takes.get(place);
            boolean isVariadic = op.isVariadic && place == parts.size() - 1;
            if (isVariadic
                    && part.form() == Form.GROUP
                    && !part.parts().isEmpty()
                    && (!isAmbiguous || !view.classes.isOwn(op.owner.raw()) && taken.raw() == String[].class)
                    && parts.get(place).endsWith("}")) {
                arguments.set(
                        place - first,
                        parts.get(place)
                                .substring(
                                        parts.get(place).indexOf('{') + 1,
                                        parts.get(place).length() - 1));
            } else if (part.isNull() && (isAmbiguous || isVariadic)
                    || isAmbiguous && part.kind().boxed() != taken.boxed()) {
                arguments.set(
                        place - first,
                        "(" + type(taken) + ") "
                                + (parts.get(place).startsWith("-")
                                        ? listed(List.of(parts.get(place)))
                                        : parts.get(place)));
            }
        }
        return switch (op.style) {
            case CONSTRUCTOR -> "new " + type(op.owner.raw())
                    + (op.owner.raw().getTypeParameters().length > 0 ? "<>" : "") + listed(arguments);
            case CONSTANT -> type(op.owner.raw()) + "." + op.name;
            case STATIC -> type(op.owner.raw()) + "." + op.name + listed(arguments);
            case PROPERTY -> parts.get(0) + "." + op.name;
            case ASSIGNMENT -> parts.get(0) + "." + op.name + " = " + arguments.get(0);
            case INJECTION -> use("org.springframework.test.util.ReflectionTestUtils") + ".setField"
                    + listed(List.of(parts.get(0), '"' + op.name + '"', arguments.get(0)));
            default -> parts.get(0) + "." + op.name + listed(arguments);
        };
    }

    /** The compiler chooses among static and other methods alike. */
    private boolean hasRivalOfOtherStyle(Op op) {
        return op.style == Op.Style.STATIC
                && view.ops(op.owner).stream()
                        .anyMatch(it ->
                                it.style == Op.Style.METHOD && it.name.equals(op.name) && it.arity() == op.arity());
    }

    /** Whether the compiler might take this overload for the one that ran. */
    private static boolean isRival(Op other, Value call) {
        Op op = call.op();
        if (other.member.equals(op.member) || !other.name.equals(op.name) || other.style != op.style) {
            return false;
        }
        return other.takes.size() != op.takes.size()
                ? op.isVariadic
                : IntStream.range(0, op.takes.size()).allMatch(place -> {
                    Value part = call.parts().get(place);
                    Kind taken = other.takes.get(place);
                    return part.isNull()
                            ? !taken.raw().isPrimitive()
                            : taken.boxed().isAssignableFrom(part.kind().boxed())
                                            && !taken.raw()
                                                    .isAssignableFrom(
                                                            op.takes.get(place).raw())
                                    || taken.raw() == op.takes.get(place).raw()
                                    || op.isVariadic && place == op.takes.size() - 1;
                });
    }

    @Override
    String lambda(int parameters, String result) {
        String taken = parameters == 1 ? "any" : listed(List.of("one", "other").subList(0, parameters));
        return taken + " -> " + (result == null ? "{}" : result);
    }

    @Override
    String mock(Kind kind) {
        return mockito("mock") + "(" + type(kind.raw()) + ".class)";
    }

    @Override
    String declaration(Kind kind, String name, String value) {
        return type(kind) + " " + name + " = " + value + ";";
    }

    @Override
    String statement(String expression) {
        return expression + ";";
    }

    private boolean isOverloaded(Op op) {
        return view.ops(op.owner).stream()
                .anyMatch(it -> it != op && it.name.equals(op.name) && it.arity() == op.arity());
    }

    /** Mockito takes matchers for all arguments or for none. */
    final String matchers(Op op, List<String> arguments) {
        boolean hasMatcher = arguments.stream().anyMatch(it -> it == null || it.endsWith(".capture()"));
        List<String> matchers = new ArrayList<>();
        for (String argument : arguments) {
            Class<?> type = op.takes.get(matchers.size() + 1).raw();
            String any = type.isPrimitive() ? Words.camel("any " + type) : "any";
            // Among overloads, only the type tells the compiler which is meant.
            boolean needsType = argument == null && !type.isPrimitive() && isOverloaded(op);
            matchers.add(
                    argument == null
                            ? mockito(any) + "(" + (needsType ? raw(type) + ".class" : "") + ")"
                            : hasMatcher && !argument.endsWith(".capture()")
                                    ? mockito("eq") + "(" + argument + ")"
                                    : argument);
        }
        return "." + op.name + listed(matchers);
    }

    @Override
    String stub(String mock, Op op, List<String> arguments, String answer, boolean throwsIt) {
        if (op.isVoid()) {
            return mockito("doThrow") + "(" + answer + ").when(" + mock + ")" + matchers(op, arguments) + ";";
        }
        String then = answer == null
                ? "thenAnswer(call -> call.getArgument(0))"
                : (throwsIt ? "thenThrow(" : "thenReturn(") + answer + ")";
        return mockito("when") + "(" + mock + matchers(op, arguments) + ")." + then + ";";
    }

    @Override
    String verification(String mock, Op op, List<String> arguments, int times) {
        return mockito("verify") + "(" + mock + (times == 1 ? "" : ", " + mockito("times") + "(" + times + ")") + ")"
                + matchers(op, arguments) + ";";
    }

    @Override
    String noCalls(String mock) {
        return mockito("verifyNoInteractions") + "(" + mock + ");";
    }

    @Override
    List<String> captor(Kind kind, String name) {
        String captor = use("org.mockito.ArgumentCaptor");
        return List.of(
                captor + "<" + type(kind) + "> " + name + " = " + captor + ".forClass(" + type(kind.raw()) + ".class);",
                name + ".capture()",
                name + ".getValue()");
    }

    @Override
    String equality(Fact fact, String actual, String expected) {
        Value value = fact.expected();
        if (hasAssertJ) {
            return assertJ("assertThat") + "(" + actual + ")" + assertJCheck(fact, expected) + ";";
        }
        if (isNullOrFlag(fact)) {
            return junit(Words.camel("assert " + expected)) + "(" + actual + ");";
        }
        return junit(value.kind().raw().isArray() ? "assertArrayEquals" : "assertEquals") + "(" + expected + ", "
                + actual + ");";
    }

    @Override
    String sameness(String actual, String expected) {
        return hasAssertJ
                ? assertJ("assertThat") + "(" + actual + ").isSameAs(" + expected + ");"
                : junit("assertSame") + "(" + expected + ", " + actual + ");";
    }

    @Override
    List<String> throwing(Class<?> type, String call, String message) {
        if (hasAssertJ) {
            return List.of(assertJ("assertThatThrownBy") + "(() -> " + call + ")\n        .isInstanceOf(" + type(type)
                    + ".class)" + (message == null ? "" : "\n        .hasMessage(" + message + ")") + ";");
        }
        String thrown = junit("assertThrows") + "(" + type(type) + ".class, () -> " + call + ");";
        return message == null
                ? List.of(thrown)
                : List.of(
                        "Exception thrown = " + thrown,
                        "",
                        junit("assertEquals") + "(" + message + ", thrown.getMessage());");
    }

    @Override
    String narrowing(Class<?> type, String call) {
        return junit("assertInstanceOf") + "(" + type(type) + ".class, " + call + ")";
    }

    @Override
    String completing(String call) {
        return hasAssertJ
                ? assertJ("assertThatCode") + "(() -> " + call + ").doesNotThrowAnyException();"
                : junit("assertDoesNotThrow") + "(() -> " + call + ");";
    }
}
