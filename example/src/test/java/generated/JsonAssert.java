package generated;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.assertj.core.api.AbstractAssert;

/** What {@code assertThat} offers for JSON. Each assertion holds for every selected value. */
final class JsonAssert extends AbstractAssert<JsonAssert, Json> {
    private static final Pattern UUID = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    private List<Json.Node> nodes;

    JsonAssert(Json actual) {
        super(actual, JsonAssert.class);
        nodes = actual.nodes();
    }

    /** Lets the rest of the chain pass where the field is missing. */
    JsonAssert ifPresent() {
        return only(value -> value != Json.MISSING);
    }

    /** Lets the rest of the chain pass where the value is null. */
    JsonAssert ifNotNull() {
        return only(value -> value != null);
    }

    /** Lets the rest of the chain pass where the value is not an object. */
    JsonAssert ifObject() {
        return only(Map.class::isInstance);
    }

    JsonAssert isPresent() {
        return is("present", value -> value != Json.MISSING);
    }

    JsonAssert isBoolean() {
        return is("a boolean", Boolean.class::isInstance);
    }

    JsonAssert isNumber() {
        return is("a number", Number.class::isInstance);
    }

    JsonAssert isInteger() {
        return isNumber().is("an integer", value -> decimal(value).stripTrailingZeros().scale() <= 0);
    }

    JsonAssert isAtLeast(Number minimum) {
        return isNumber().is("at least " + minimum, value -> decimal(value).compareTo(decimal(minimum)) >= 0);
    }

    JsonAssert isAtMost(Number maximum) {
        return isNumber().is("at most " + maximum, value -> decimal(value).compareTo(decimal(maximum)) <= 0);
    }

    JsonAssert isString() {
        return is("a string", String.class::isInstance);
    }

    JsonAssert isUuid() {
        return isString().is("a UUID", value -> UUID.matcher(value.toString()).matches());
    }

    JsonAssert isDate() {
        return isString().is("a date", value -> parses(value, LocalDate::parse));
    }

    JsonAssert isDateTime() {
        return isString().is("a date and time", value -> parses(value, OffsetDateTime::parse));
    }

    JsonAssert isArray() {
        return is("an array", List.class::isInstance);
    }

    JsonAssert isObject() {
        return is("an object", Map.class::isInstance);
    }

    /** Takes the names that JSON Schema uses: string, number, boolean, array, object. */
    JsonAssert hasTypeAmong(String... types) {
        return is("of type " + String.join(" or ", types), value -> List.of(types).contains(typeOf(value)));
    }

    /** Neither missing nor null, nor an empty string, array or object. */
    JsonAssert isNotEmpty() {
        List<Object> empties = List.of(Json.MISSING, "", List.of(), Map.of());
        return is("not empty", value -> value != null && empties.stream().noneMatch(empty -> empty.equals(value)));
    }

    JsonAssert isOneOf(Object... allowed) {
        Predicate<Object> isAllowed = value -> Arrays.stream(allowed).anyMatch(choice -> Json.same(choice, value));
        return is("one of " + Arrays.toString(allowed), isAllowed);
    }

    /** Takes a string, a number, a boolean, or a selection of one. */
    @Override
    public JsonAssert isEqualTo(Object expected) {
        Object wanted = expected instanceof Json selection ? selection.value() : expected;
        // A path that selects nothing must not pass.
        actual.value();
        return is(Json.write(wanted), value -> Json.same(wanted, value));
    }

    /** Has the same value as {@code source} at each path. */
    JsonAssert agreesWith(Json source, String... paths) {
        return at(paths, path -> actual.at(path).assertThat().isEqualTo(source.at(path)));
    }

    /** The fields may be null. */
    JsonAssert hasFields(String... paths) {
        return at(paths, path -> actual.at(path).assertThat().isPresent());
    }

    JsonAssert hasNonNullFields(String... paths) {
        return at(paths, path -> actual.at(path).assertThat().isPresent().is("not null", value -> value != null));
    }

    JsonAssert hasNonEmptyFields(String... paths) {
        return at(paths, path -> actual.at(path).assertThat().isNotEmpty());
    }

    JsonAssert conformsTo(Consumer<Json> schema) {
        isObject();
        nodes.forEach(node -> schema.accept(new Json(node.location(), node.value())));
        return this;
    }

    private JsonAssert at(String[] paths, Consumer<String> assertion) {
        Arrays.stream(paths).forEach(assertion);
        return this;
    }

    private JsonAssert only(Predicate<Object> isKept) {
        nodes = nodes.stream().filter(node -> isKept.test(node.value())).toList();
        return this;
    }

    private JsonAssert is(String expectation, Predicate<Object> holds) {
        for (Json.Node node : nodes) {
            if (!holds.test(node.value())) {
                String found = node.value() == Json.MISSING ? "missing" : Json.write(node.value());
                throw failure("Expected %s to be %s, but it was %s", node.location(), expectation, found);
            }
        }
        return this;
    }

    private static BigDecimal decimal(Object number) {
        return new BigDecimal(number.toString());
    }

    private static boolean parses(Object text, Consumer<String> parser) {
        try {
            parser.accept(text.toString());
            return true;
        } catch (DateTimeParseException malformed) {
            return false;
        }
    }

    private static String typeOf(Object value) {
        if (value instanceof String) {
            return "string";
        } else if (value instanceof Number) {
            return "number";
        } else if (value instanceof Boolean) {
            return "boolean";
        } else if (value instanceof List) {
            return "array";
        }
        return value instanceof Map ? "object" : "nothing";
    }
}
