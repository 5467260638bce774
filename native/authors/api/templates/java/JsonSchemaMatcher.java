/**
 * Validates the keywords that this suite's schemas use. With {@code io.rest-assured:json-schema-validator} in the
 * build, the next {@code antigen generate} uses that, and removes this class.
 */
final class JsonSchemaMatcher extends TypeSafeDiagnosingMatcher<String> {
    private final String file;
    private final Map<Object, Map<?, ?>> schemas = new HashMap<>();

    JsonSchemaMatcher(String file) {
        this.file = file;
    }

    @Override
    public void describeTo(Description description) {
        description.appendText("JSON that is valid by " + file);
    }

    @Override
    protected boolean matchesSafely(String json, Description mismatch) {
        // The brackets let a bare string or number parse.
        List<Object> values = parse("[" + json + "]").get("$");
        List<String> errors = values.size() == 1 ? errors("$", values.get(0), load(file)) : List.of("it is no JSON");
        mismatch.appendText(String.join("; ", errors));
        return errors.isEmpty();
    }

    private List<String> errors(String path, Object value, Object schema) {
        List<String> errors = new ArrayList<>();
        ((Map<?, ?>) schema).forEach((keyword, rule) -> {
            if (keyword.equals("$ref")) {
                errors.addAll(errors(path, value, load(rule)));
            } else if (keyword.equals("allOf")) {
                ((List<?>) rule).forEach(part -> errors.addAll(errors(path, value, part)));
            } else if (keyword.equals("items") && value instanceof List<?> items) {
                items.forEach(item -> errors.addAll(errors(path + "[]", item, rule)));
            } else if (keyword.equals("additionalProperties") && value instanceof Map<?, ?> fields) {
                fields.forEach((name, field) -> errors.addAll(errors(path + "." + name, field, rule)));
            } else if (keyword.equals("properties") && value instanceof Map<?, ?> fields) {
                ((Map<?, ?>) rule).forEach((name, own) -> errors.addAll(
                        fields.containsKey(name) ? errors(path + "." + name, fields.get(name), own) : List.of()));
            } else if (!holds(keyword.toString(), rule, value)) {
                errors.add(path + " breaks " + keyword + " " + rule);
            }
        });
        return errors;
    }

    private boolean holds(String keyword, Object rule, Object value) {
        List<?> list = rule instanceof List<?> items ? items : List.of(rule);
        return switch (keyword) {
            case "type" -> list.stream().anyMatch(type -> hasType(value, type.toString()));
            case "enum" -> list.stream().anyMatch(it -> it instanceof Number && value instanceof Number
                    ? decimal(it).compareTo(decimal(value)) == 0 : Objects.equals(it, value));
            case "anyOf" -> list.stream().anyMatch(part -> errors("", value, part).isEmpty());
            case "not" -> !errors("", value, rule).isEmpty();
            case "required" -> !(value instanceof Map<?, ?> fields) || fields.keySet().containsAll(list);
            case "minProperties" -> !(value instanceof Map<?, ?> fields) || fields.size() >= (int) rule;
            case "minItems" -> !(value instanceof List<?> items) || items.size() >= (int) rule;
            case "minimum" -> !(value instanceof Number) || decimal(value).compareTo(decimal(rule)) >= 0;
            case "maximum" -> !(value instanceof Number) || decimal(value).compareTo(decimal(rule)) <= 0;
            case "minLength" -> !(value instanceof String text) || text.codePoints().count() >= (int) rule;
            case "maxLength" -> !(value instanceof String text) || text.codePoints().count() <= (int) rule;
            case "pattern" -> !(value instanceof String text) || Pattern.compile((String) rule).matcher(text).find();
            case "format" -> !(value instanceof String text) || text.matches(switch ((String) rule) {
                case "uuid" -> {{ uuid }};
                case "date" -> {{ date }};
                case "date-time" -> {{ date_time }};
                default -> "(?s).*";
            });
            default -> true;
        };
    }

    private static boolean hasType(Object value, String type) {
        return switch (type) {
            case "null" -> value == null;
            case "string" -> value instanceof String;
            case "boolean" -> value instanceof Boolean;
            case "array" -> value instanceof List;
            case "object" -> value instanceof Map;
            default -> value instanceof Number && (type.equals("number") || decimal(value).scale() <= 0);
        };
    }

    private static BigDecimal decimal(Object number) {
        return new BigDecimal(number.toString()).stripTrailingZeros();
    }

    private Map<?, ?> load(Object name) {
        var config = new JsonPathConfig(BIG_DECIMAL).charset("UTF-8");
        var resource = getClass().getClassLoader().getResource("{{ schemas }}/" + name);
        return schemas.computeIfAbsent(name, absent -> new JsonPath(resource).using(config).get("$"));
    }
}
