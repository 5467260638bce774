package io.antigen.explorer;

import io.antigen.explorer.Value.Form;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Kotlin, with MockK, and the assertions of Kotest, kotlin.test or JUnit. */
final class KotlinRenderer extends Renderer {
    private static final Map<String, String> OWN_NAMES = Map.of("Integer", "Int", "Character", "Char", "Object", "Any");

    private final boolean hasKotest = order.one("assertions").equals("Kotest");
    private final boolean hasAssertJ = order.one("assertions").equals("AssertJ");
    private final boolean hasKotlinTest = order.one("assertions").equals("kotlin.test");

    KotlinRenderer(RegressionCase test, View view, Order order, Map<String, Class<?>> typesByName) {
        super(test, view, order, typesByName);
    }

    private String assertion(String name) {
        return use((hasKotlinTest ? "kotlin.test." : "org.junit.jupiter.api.Assertions.") + name);
    }

    private String assertThat(String actual) {
        return use("org.assertj.core.api.Assertions.assertThat") + "(" + actual + ")";
    }

    private String mockK(String name, Op op) {
        return use("io.mockk." + (op.isSuspending ? Words.camel("co " + name) : name));
    }

    private String type(Kind kind) {
        Class<?> raw = kind.boxed();
        boolean isBuiltIn = raw.getPackageName().equals("java.lang")
                || List.of(List.class, Set.class, Map.class, Collection.class).contains(raw);
        List<String> arguments = IntStream.range(0, raw.getTypeParameters().length)
                .mapToObj(place -> type(kind.argument(place)))
                .toList();
        return (isBuiltIn ? OWN_NAMES.getOrDefault(raw.getSimpleName(), raw.getSimpleName()) : type(raw))
                + (arguments.isEmpty() ? "" : "<" + String.join(", ", arguments) + ">");
    }

    @Override
    String literal(Value value) {
        Object data = value.data();
        Literals.Textual textual = data == null ? null : Literals.textual(data.getClass());
        if (textual != null) {
            return type(textual.type()) + (textual.factory().equals("new") ? "" : "." + textual.factory()) + "("
                    + quoted(data.toString(), '"', "$") + ")";
        }
        if (data instanceof Enum<?> constant) {
            return type(constant.getDeclaringClass()) + "." + constant.name();
        }
        return switch (data == null ? "" : data.getClass().getSimpleName()) {
            case "String" -> data.toString().matches("(.)\\1{12,}")
                    ? quoted(data.toString().substring(0, 1), '"', "$") + ".repeat("
                            + data.toString().length() + ")"
                    : quoted(data.toString(), '"', "$");
            case "Class" -> type(Kind.of((Class<?>) data)) + "::class.java";
            case "Character" -> quoted(data.toString(), '\'', "");
            case "Long" -> data + "L";
            case "Float" -> data + "f";
            case "Byte", "Short" -> "(" + data + ").to" + data.getClass().getSimpleName() + "()";
            default -> String.valueOf(data);
        };
    }

    @Override
    String group(Value group, List<String> items) {
        Kind kind = group.kind();
        if (kind.raw().isArray()) {
            Class<?> element = kind.raw().getComponentType();
            return (element.isPrimitive() ? element + "ArrayOf" : "arrayOf") + listed(items);
        }
        if (kind.is(Optional.class)) {
            return type(Optional.class) + (items.isEmpty() ? ".empty()" : ".of" + listed(items));
        }
        String family = kind.is(Map.class) ? "map" : kind.is(Set.class) ? "set" : "list";
        String maker = kind.is(ArrayList.class) ? "array list" : group.isMutable() ? "mutable " + family : family;
        if (items.isEmpty()) {
            return group.isMutable()
                    ? Words.camel(maker + " of") + itemTypes(kind) + "()"
                    : Words.camel("empty " + family) + "()";
        }
        return Words.camel(maker + " of") + listed(kind.is(Map.class) ? List.of(String.join(" to ", items)) : items);
    }

    private String itemTypes(Kind group) {
        return "<" + type(group.argument(0)) + (group.is(Map.class) ? ", " + type(group.argument(1)) : "") + ">";
    }

    @Override
    String call(Value call, List<String> given) {
        Op op = call.op();
        List<String> parts = new ArrayList<>();
        // Only Kotlin's own functions take names, and only those are marked as refusing null.
        boolean isNamed = op.arity() > 2
                && !op.isVariadic
                && op.gives.nulls() != Kind.Nulls.UNKNOWN
                && !Factories.isJdks(op.owner.raw())
                && !op.names.get(op.names.size() - 1).isEmpty()
                && Arrays.stream(op.member.getDeclaringClass().getAnnotations())
                        .anyMatch(it -> it.annotationType().getName().equals("kotlin.Metadata"));
        for (Value part : call.parts()) {
            int place = parts.size();
            String code = given.get(place);
            boolean isReceiver = place == 0 && op.hasReceiver();
            if (part.form() != Form.LITERAL
                    && part.form() != Form.GROUP
                    && part.kind().nulls() == Kind.Nulls.ALLOWED
                    && op.takes.get(place).nulls() == Kind.Nulls.REFUSED
                    && mayBeNull(part)) {
                code += "!!";
            }
            if (op.isVariadic && place == given.size() - 1) {
                code = part.form() == Form.GROUP
                        ? code.substring(code.indexOf('(') + 1, code.length() - 1)
                        : "*" + code;
            }
            parts.add(
                    isReceiver && code.startsWith("-")
                            ? "(" + code + ")"
                            : isNamed && !isReceiver ? op.names.get(place) + " = " + code : code);
        }
        parts.remove("");
        String arguments = listed(parts.subList(op.hasReceiver() ? 1 : 0, parts.size()));
        if (op.style == Op.Style.FUNCTION || op.style == Op.Style.EXTENSION) {
            imports.addAll(
                    op.owner.raw().getPackageName().equals(view.home)
                            ? Set.of()
                            : Set.of(op.owner.raw().getPackageName() + "." + op.name));
        }
        String code =
                switch (op.style) {
                    case CONSTRUCTOR -> type(op.owner) + arguments;
                    case CONSTANT -> type(op.owner.raw()) + (op.name.isEmpty() ? "" : "." + op.name);
                    case STATIC -> type(op.owner.raw()) + "." + op.name + arguments;
                    case FUNCTION -> op.name + arguments;
                    case PROPERTY -> parts.get(0) + "." + op.name;
                    case ASSIGNMENT -> parts.get(0) + "." + op.name + " = " + parts.get(1);
                    case INJECTION -> use("org.springframework.test.util.ReflectionTestUtils") + ".setField"
                            + listed(List.of(parts.get(0), '"' + op.name + '"', parts.get(1)));
                    default -> parts.get(0)
                            + switch (Factories.isJdks(op.member.getDeclaringClass()) ? op.name : "") {
                                case "size" -> ".size";
                                case "getMessage" -> ".message";
                                case "get" -> op.arity() == 1 ? "[" + parts.get(1) + "]" : ".get()";
                                default -> "." + op.name + arguments;
                            };
                };
        return op.isSuspending ? use("kotlinx.coroutines.runBlocking") + " { " + code + " }" : code;
    }

    private static boolean mayBeNull(Value part) {
        return part.form() != Form.MOCK && part.form() != Form.LAMBDA && part.form() != Form.CAPTURED;
    }

    @Override
    String lambda(int parameters, String result) {
        String taken = parameters < 2 ? "" : String.join(", ", Collections.nCopies(parameters, "_")) + " -> ";
        return "{ " + taken + (result == null ? "" : result + " ") + "}";
    }

    @Override
    String mock(Kind kind) {
        return use("io.mockk.mockk") + "<" + type(kind) + ">(relaxUnitFun = true)";
    }

    @Override
    String declaration(Kind kind, String name, String value) {
        return "val " + name + " = " + value;
    }

    @Override
    String statement(String expression) {
        return expression;
    }

    private static String called(String mock, Op op, List<String> arguments) {
        List<String> matchers = map(arguments, it -> it == null ? "any()" : it);
        if (op.style == Op.Style.ASSIGNMENT) {
            return "{ " + mock + "." + op.name + " = " + matchers.get(0) + " }";
        }
        return "{ " + mock + "." + op.name + (op.style == Op.Style.PROPERTY ? "" : listed(matchers)) + " }";
    }

    @Override
    String stub(String mock, Op op, List<String> arguments, String answer, boolean throwsIt) {
        return mockK("every", op) + " " + called(mock, op, arguments)
                + (answer == null ? " answers { firstArg() }" : (throwsIt ? " throws " : " returns ") + answer);
    }

    @Override
    String verification(String mock, Op op, List<String> arguments, int times) {
        return mockK("verify", op) + "(exactly = " + times + ") " + called(mock, op, arguments);
    }

    @Override
    String noCalls(String mock) {
        return use("io.mockk.verify") + " { " + mock + " wasNot " + use("io.mockk.Called") + " }";
    }

    @Override
    List<String> captor(Kind kind, String name) {
        return List.of(
                "val " + name + " = " + use("io.mockk.slot") + "<" + type(kind) + ">()",
                "capture(" + name + ")",
                name + ".captured");
    }

    @Override
    String equality(Fact fact, String actual, String given) {
        Value value = fact.expected();
        Kind kind = value.kind();
        String expected = given;
        if (value.form() == Form.GROUP
                && value.parts().isEmpty()
                && !(kind.raw().isArray() && kind.raw().getComponentType().isPrimitive())) {
            expected = given.replace("()", itemTypes(kind) + "()");
        }
        if (hasAssertJ) {
            return assertThat(actual) + assertJCheck(fact, expected);
        }
        if (hasKotest) {
            return actual + " " + use("io.kotest.matchers.shouldBe") + " " + expected;
        }
        if (value.isNull()
                || value.data() instanceof Boolean && fact.actual().kind().raw() == boolean.class) {
            return assertion(Words.camel("assert " + expected)) + "(" + actual + ")";
        }
        return assertion(
                        !kind.raw().isArray()
                                ? "assertEquals"
                                : hasKotlinTest ? "assertContentEquals" : "assertArrayEquals")
                + "(" + expected + ", " + actual + ")";
    }

    @Override
    String sameness(String actual, String expected) {
        if (hasAssertJ) {
            return assertThat(actual) + ".isSameAs(" + expected + ")";
        }
        return hasKotest
                ? actual + " " + use("io.kotest.matchers.types.shouldBeSameInstanceAs") + " " + expected
                : assertion("assertSame") + "(" + expected + ", " + actual + ")";
    }

    @Override
    List<String> throwing(Class<?> type, String call, String message) {
        String catcher = use(
                hasKotest
                        ? "io.kotest.assertions.throwables.shouldThrow"
                        : hasKotlinTest ? "kotlin.test.assertFailsWith" : "org.junit.jupiter.api.assertThrows");
        String thrown = catcher + "<" + type(Kind.of(type)) + "> { " + call + " }";
        Value text = Value.literal(Kind.of(String.class), String.valueOf(message));
        return message == null
                ? List.of(thrown)
                : List.of("val thrown = " + thrown, "", equality(new Fact("", text, text), "thrown.message", message));
    }

    @Override
    String narrowing(Class<?> type, String call) {
        if (hasKotest) {
            return call + "." + use("io.kotest.matchers.types.shouldBeInstanceOf") + "<" + type(type) + ">()";
        }
        return hasKotlinTest
                ? assertion("assertIs") + "<" + type(type) + ">(" + call + ")"
                : assertion("assertInstanceOf") + "(" + type(type) + "::class.java, " + call + ")";
    }

    @Override
    String completing(String call) {
        return use(
                        hasKotest
                                ? "io.kotest.assertions.throwables.shouldNotThrowAny"
                                : "org.junit.jupiter.api.assertDoesNotThrow")
                + " { " + call + " }";
    }
}
