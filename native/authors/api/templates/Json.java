package {{ package }};

import java.math.BigDecimal;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.assertj.core.api.AssertProvider;

/** The values that a path selects in a JSON document. */
class Json implements AssertProvider<JsonAssert> {
    /** Stands for a field that is not there, which is not the same as a null one. */
    static final Object MISSING = new Object();

    private static final Pattern STEP = Pattern.compile("(?<guard>\\?)?\\.?(?:"
            + "(?<key>[^.\\[?*]+)|\\['(?<quoted>(?:[^']|'')*)']|\\[(?<index>\\d*)]|(?<values>\\*)"
            + "|\\[(?<field>[^=\\]]+)=(?<tag>[^\\]]*)])");

    record Node(String location, Object value) {}

    private final String location;
    private final List<Node> nodes;

    Json(String location, Object value) {
        this.location = location;
        this.nodes = List.of(new Node(location, value));
    }

    private Json(List<Node> nodes, String location) {
        this.location = location;
        this.nodes = nodes;
    }

    /**
     * Selects {@code address.city}, {@code items[0]}, every element with {@code items[].price}, every value with
     * {@code labels.*}, or an unusual key with {@code ['geo.lat']}. {@code owner?.name} skips an absent owner, and
     * {@code [kind=card].number} skips an object of another kind, or takes the first such object of a list.
     */
    Json at(String path) {
        List<Node> selected = nodes;
        Matcher step = STEP.matcher(path);
        for (int start = 0; start < path.length(); start = step.end()) {
            if (!step.region(start, path.length()).lookingAt()) {
                throw new IllegalArgumentException("Not a path: " + path);
            }
            selected = selected.stream().flatMap(node -> children(node, step).stream()).toList();
        }
        return new Json(selected, location + "." + path);
    }

    /** The first selected value that equals {@code expected}. */
    Json find(Object expected) {
        return find("", expected);
    }

    /** The first selected value that has {@code expected} at {@code path}. */
    Json find(String path, Object expected) {
        Object wanted = unwrap(expected);
        return nodes.stream()
                .map(node -> new Json(node.location(), node.value()))
                .filter(candidate -> candidate.at(path).nodes.stream().anyMatch(node -> same(node.value(), wanted)))
                .findFirst()
                .orElseThrow(() -> new AssertionError(location + " has no entry with " + path + " = " + wanted));
    }

    /** The one value that is selected. Fails the test if it is missing or null. */
    Object value() {
        if (nodes.size() != 1 || nodes.get(0).value() == null || nodes.get(0).value() == MISSING) {
            throw new AssertionError(location + " has no value");
        }
        return nodes.get(0).value();
    }

    String asText() {
        return value().toString();
    }

    /** A parameter of this URL. Of the URLs in a {@code Link} header, the next page's counts. */
    Json queryParameter(String name) {
        String url = Arrays.stream(asText().split("<"))
                .filter(link -> link.contains("rel=\"next\""))
                .findFirst()
                .orElse(asText());
        Matcher parameter = Pattern.compile("[?&]" + Pattern.quote(name) + "=([^&>]*)").matcher(url);
        Object value = parameter.find() ? URLDecoder.decode(parameter.group(1), StandardCharsets.UTF_8) : MISSING;
        return new Json(name + " in " + location, value);
    }

    String location() {
        return location;
    }

    List<Node> nodes() {
        return nodes;
    }

    @Override
    public JsonAssert assertThat() {
        return new JsonAssert(this);
    }

    /** The value of a selection, or else the thing itself. */
    static Object unwrap(Object value) {
        return value instanceof Json selection ? selection.value() : value;
    }

    /** Numbers and times are the same however they are written. */
    static boolean same(Object one, Object other) {
        if (one instanceof Number && other instanceof Number) {
            return new BigDecimal(one.toString()).compareTo(new BigDecimal(other.toString())) == 0;
        }
        return one != null && one != MISSING
                && (one.equals(other) || instant(one).isPresent() && instant(one).equals(instant(other)));
    }

    static Optional<Instant> instant(Object value) {
        try {
            return Optional.of(OffsetDateTime.parse(String.valueOf(value)).toInstant());
        } catch (DateTimeParseException malformed) {
            return Optional.empty();
        }
    }

    /** Writes maps, lists, selections and plain values as JSON text. */
    static String write(Object value) {
        if (value instanceof Json selection) {
            return write(selection.value());
        } else if (value instanceof Fields fields) {
            return write(fields.toMap());
        } else if (value instanceof Map<?, ?> members) {
            return members.entrySet().stream()
                    .map(member -> write(member.getKey()) + ":" + write(member.getValue()))
                    .collect(Collectors.joining(",", "{", "}"));
        } else if (value instanceof List<?> items) {
            return items.stream().map(Json::write).collect(Collectors.joining(",", "[", "]"));
{% if has_files %}
        } else if (value instanceof SampleFile file) {
            return write(file.fileName());
{% endif %}
        } else if (value instanceof String text) {
            return text.chars().mapToObj(Json::escape).collect(Collectors.joining("", "\"", "\""));
        }
        return String.valueOf(value);
    }

    private static String escape(int character) {
        boolean isPlain = character >= ' ' && character != '"' && character != '\\';
        return isPlain ? String.valueOf((char) character) : String.format("\\u%04x", character);
    }

    private static List<Node> children(Node parent, Matcher step) {
        if (step.group("tag") != null) {
            List<?> items = parent.value() instanceof List<?> list ? list : Arrays.asList(parent.value());
            return items.stream()
                    .map(item -> new Json(parent.location() + step.group(), item))
                    .filter(item -> step.group("tag").equals(item.at(step.group("field")).nodes.get(0).value()))
                    .limit(1)
                    .map(item -> item.nodes.get(0))
                    .toList();
        }
        String index = step.group("index");
        String key = step.group("quoted") == null ? step.group("key") : step.group("quoted").replace("''", "'");
        List<Node> children = new ArrayList<>();
        if (index != null && parent.value() instanceof List<?> items) {
            for (Object item : items) {
                children.add(new Node(parent.location() + "[" + children.size() + "]", item));
            }
            if (index.isEmpty()) {
                return children;
            } else if (Integer.parseInt(index) < children.size()) {
                return List.of(children.get(Integer.parseInt(index)));
            }
        } else if (index == null && parent.value() instanceof Map<?, ?> members) {
            if (key != null) {
                Object member = members.containsKey(key) ? members.get(key) : MISSING;
                return List.of(new Node(parent.location() + "." + key, member));
            }
            members.forEach((name, member) -> children.add(new Node(parent.location() + "." + name, member)));
            return children;
        }
        String location = parent.location() + (key == null ? step.group() : "." + key);
        return step.group("guard") == null ? List.of(new Node(location, MISSING)) : List.of();
    }
}
