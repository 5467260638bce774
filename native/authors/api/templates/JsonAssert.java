package {{ package }};

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.assertj.core.api.AbstractAssert;

/** What {@code assertThat} offers for JSON. Each assertion holds for every selected value. */
final class JsonAssert extends AbstractAssert<JsonAssert, Json> {
    private static final Pattern UUID = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
    private static final Pattern EMAIL = Pattern.compile("\\S+@\\S+");
    private static final Pattern URI = Pattern.compile("[a-zA-Z][a-zA-Z0-9+.-]*:\\S*");
    private static final Duration CLOSE = Duration.ofHours(1);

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

    /** The other assertions pass where a path selects nothing. This one does not. */
    JsonAssert hasAny() {
        if (actual.nodes().stream().allMatch(node -> node.value() == Json.MISSING)) {
            throw failure("Expected %s to select a value", actual.location());
        }
        return this;
    }

    JsonAssert isMissing() {
        return is("missing", value -> value == Json.MISSING);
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

    /** For a total, which a header gives as text. */
    JsonAssert countsAtLeast(int least) {
        return is("at least " + least, value -> String.valueOf(value).matches("\\d+") && decimal(value).longValue() >= least);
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
        return isString().is("a date and time", value -> Json.instant(value).isPresent());
    }

    JsonAssert isEmail() {
        return isString().is("an email address", value -> EMAIL.matcher(value.toString()).matches());
    }

    JsonAssert isUri() {
        return isString().is("a URI", value -> URI.matcher(value.toString()).matches());
    }

    JsonAssert containsPattern(String regex) {
        return isString().is("like " + regex, value -> Pattern.compile(regex).matcher(value.toString()).find());
    }

    JsonAssert hasLengthAtLeast(int least) {
        return isString().is("no shorter than " + least, value -> value.toString().codePoints().count() >= least);
    }

    JsonAssert hasLengthAtMost(int most) {
        return isString().is("no longer than " + most, value -> value.toString().codePoints().count() <= most);
    }

    JsonAssert endsWith(Object ending) {
        String text = Json.unwrap(ending).toString();
        return isString().is("a text that ends with " + text, value -> value.toString().endsWith(text));
    }

    JsonAssert isArray() {
        return is("an array", List.class::isInstance);
    }

    JsonAssert hasSize(int size) {
        return isArray().is("of size " + size, value -> ((List<?>) value).size() == size);
    }

    JsonAssert hasNoDuplicates() {
        Predicate<List<?>> isDistinct = items -> new HashSet<>(items).size() == items.size();
        return isArray().is("free of duplicates", value -> isDistinct.test((List<?>) value));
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
        return is("not empty", value -> !isEmpty(value));
    }

    JsonAssert isBlank() {
        return is("missing, null or empty", JsonAssert::isEmpty);
    }

    JsonAssert isOneOf(Object... allowed) {
        Predicate<Object> isAllowed = value -> Arrays.stream(allowed).anyMatch(choice -> Json.same(choice, value));
        return is("one of " + Arrays.toString(allowed), isAllowed);
    }

    /** Takes a string, a number, a boolean, or a selection of one. */
    @Override
    public JsonAssert isEqualTo(Object expected) {
        // A path that selects nothing must not pass.
        actual.value();
        Object wanted = Json.unwrap(expected);
        return is(Json.write(wanted), value -> Json.same(wanted, value));
    }

    /** As in AssertJ: each of these values is there, and no other. It fails where there is none. */
    JsonAssert containsOnly(Object... expected) {
        List<Object> wanted = Arrays.stream(expected).map(Json::unwrap).toList();
        elements().is("one of " + Json.write(wanted), value -> wanted.stream().anyMatch(it -> Json.same(it, value)));
        return contains(expected);
    }

    JsonAssert contains(Object... expected) {
        Arrays.stream(expected).forEach(this::indexOf);
        return this;
    }

    /** These values are there in this order. Others may stand between them. */
    JsonAssert containsSubsequence(Object... expected) {
        List<Integer> places = Arrays.stream(expected).map(this::indexOf).toList();
        if (!places.equals(places.stream().sorted().toList())) {
            throw failure("Expected %s to have %s in this order, but they were at %s",
                    actual.location(), Json.write(List.of(expected)), places);
        }
        return this;
    }

    /** The values of the parts, one after the other, and no others. */
    JsonAssert consistsOf(Json... parts) {
        List<Object> wanted = Arrays.stream(parts).flatMap(part -> part.nodes().stream()).map(Json.Node::value).toList();
        List<Object> found = nodes.stream().map(Json.Node::value).toList();
        if (!found.equals(wanted)) {
            throw failure("Expected %s to be %s, but it was %s", actual.location(), wanted, found);
        }
        return this;
    }

    JsonAssert doesNotContain(Object unwanted) {
        Object other = Json.unwrap(unwanted);
        elements().is("other than " + Json.write(other), value -> !Json.same(other, value));
        return this;
    }

    JsonAssert has(String path, Object expected) {
        actual.at(path).assertThat().isEqualTo(expected);
        return this;
    }

    JsonAssert hasTimesCloseTo(Instant time, String... paths) {
        Predicate<Instant> isClose = other -> Duration.between(time, other).abs().compareTo(CLOSE) < 0;
        Predicate<Object> holds = value -> Json.instant(value).filter(isClose).isPresent();
        return at(paths, path -> actual.at(path).assertThat().is("within an hour of " + time, holds));
    }

    /** Shows the same thing as {@code source}: the fields that both have are equal, at every depth. */
    JsonAssert matches(Json source) {
        return matchesExcept(source);
    }

    /** Like {@link #matches(Json)}, but fields of these names may differ. */
    JsonAssert matchesExcept(Json source, String... names) {
        isObject();
        nodes.forEach(node -> compare(node.location(), node.value(), source.value(), Set.of(names)));
        return this;
    }

    /** Has the same value as {@code source} at each path. A list may come in any order. */
    JsonAssert agreesWith(Json source, String... paths) {
        return at(paths, path -> {
            Object wanted = source.at(path).value();
            actual.at(path).assertThat().hasAny()
                    .is(Json.write(wanted), value -> Json.same(inOrder(wanted), inOrder(value)));
        });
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

    private void compare(String location, Object value, Object wanted, Set<String> skipped) {
        if (value instanceof Map<?, ?> own && wanted instanceof Map<?, ?> others) {
            own.forEach((name, member) -> {
                if (others.containsKey(name) && !skipped.contains(name)) {
                    compare(location + "." + name, member, others.get(name), skipped);
                }
            });
        } else if (value instanceof List<?> own && wanted instanceof List<?> others && own.size() == others.size()) {
            for (int index = 0; index < own.size(); index++) {
                // A list of plain values may come in any order.
                Object other = others.contains(own.get(index)) ? own.get(index) : others.get(index);
                compare(location + "[" + index + "]", own.get(index), other, skipped);
            }
        } else if (!Objects.equals(value, wanted) && !Json.same(value, wanted)) {
            throw failure("Expected %s to be %s, but it was %s", location, Json.write(wanted), Json.write(value));
        }
    }

    private int indexOf(Object expected) {
        List<Json.Node> all = elements().nodes;
        for (int index = 0; index < all.size(); index++) {
            if (Json.same(Json.unwrap(expected), all.get(index).value())) {
                return index;
            }
        }
        throw failure("Expected %s to contain %s", actual.location(), Json.write(expected));
    }

    /** The elements of the one array that is selected, or else the selected values. */
    private JsonAssert elements() {
        boolean isArray = nodes.size() == 1 && nodes.get(0).value() instanceof List;
        return isArray ? new JsonAssert(actual.at("[]")) : this;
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

    private static Object inOrder(Object value) {
        if (value instanceof Map<?, ?> members) {
            Map<Object, Object> sorted = new TreeMap<>();
            members.forEach((name, member) -> sorted.put(name, inOrder(member)));
            return sorted;
        }
        return value instanceof List<?> items
                ? items.stream().map(JsonAssert::inOrder).sorted(Comparator.comparing(String::valueOf)).toList()
                : value;
    }

    private static boolean isEmpty(Object value) {
        return value == null || List.of(Json.MISSING, "", List.of(), Map.of()).contains(value);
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
