/** The few checks that RestAssured and AssertJ do not have. */
final class ApiAssertions {
    private ApiAssertions() {}

    static JsonPath parse(String json) {
        return JsonPath.from(json).using(new JsonPathConfig(BIG_DECIMAL));
    }

    /** Takes the name of a file in the resource folder {@code {{ schemas }}}. */
    static Matcher<String> matchesSchema(String name) {
{% if has_schema_validator %}
        if (JsonSchemaValidator.settings == null) {
            // With no settings, each schema would be loaded again for each response.
            JsonSchemaValidator.settings = new JsonSchemaValidatorSettings();
        }
        return matchesJsonSchemaInClasspath("{{ schemas }}/" + name + ".json");
{% else %}
        return new JsonSchemaMatcher(name + ".json");
{% endif %}
    }
{% if uses("assertValid") %}

    static void assertValid(JsonPath json, String schema) {
        MatcherAssert.assertThat(JsonOutput.toJson((Object) json.get("$")), matchesSchema(schema));
    }
{% endif %}
{% if uses("isSuccess") %}

    static Matcher<Integer> isSuccess() {
        return allOf(greaterThanOrEqualTo(200), lessThan(300));
    }
{% endif %}
{% if uses("isClientError") %}

    static Matcher<Integer> isClientError() {
        return allOf(greaterThanOrEqualTo(400), lessThan(500));
    }
{% endif %}
{% if uses("blank") %}

    /** Missing, null or empty. */
    static Matcher<Object> blank() {
        return in(Arrays.asList(null, "", List.of(), Map.of()));
    }
{% endif %}
{% if uses("findEntry") %}

    static JsonPath findEntry(List<?> entries, String idPath, Object id) {
        List<Object> ids = parse(JsonOutput.toJson(entries)).getList(idPath);
        assertThat(ids).contains(id);
        return parse(JsonOutput.toJson(entries.get(ids.indexOf(id))));
    }
{% endif %}
{% if uses("assertRecent") %}

    /** Goes by the server's clock, where the response tells it. */
    static void assertRecent(String time, Response response) {
        String date = response.header("Date");
        OffsetDateTime now = date == null ? OffsetDateTime.now() : OffsetDateTime.parse(date, RFC_1123_DATE_TIME);
        assertThat(OffsetDateTime.parse(time)).isCloseTo(now, within(1, ChronoUnit.HOURS));
    }
{% endif %}
{% if uses("retryIfChanged") %}

    /** For reads of a list that others add to. It fails once it has failed twice in the very same way. */
    static void retryIfChanged(ThrowingCallable reads) {
        Throwable last = null;
        Throwable failure = catchThrowable(reads);
        for (int tries = 1; tries < 30 && failure != null && !failure.toString().equals(String.valueOf(last)); tries++) {
            last = failure;
            failure = catchThrowable(reads);
        }
        if (failure != null) {
            throw new AssertionError(failure.getMessage(), failure);
        }
    }
{% endif %}

    /**
     * The fields that both have are equal at every depth, apart from the ignored ones. Numbers and times may be
     * written differently, and a list of plain values may come in any order.
     */
    static void assertEquivalent(Object actual, Object expected, String... ignoredFields) {
        compare("$", actual, Objects.requireNonNull(expected), List.of(ignoredFields));
    }

    private static void compare(String path, Object actual, Object expected, List<String> ignored) {
        if (actual instanceof Map<?, ?> own && expected instanceof Map<?, ?> other) {
            own.keySet().stream()
                    .filter(name -> other.containsKey(name) && !ignored.contains(name))
                    .forEach(name -> compare(path + "." + name, own.get(name), other.get(name), ignored));
        } else if (actual instanceof List<?> own && expected instanceof List<?> other && own.size() == other.size()) {
            List<Object> rest = new ArrayList<>(other);
            List<?> unmatched = own.stream().filter(item -> !rest.remove(item)).toList();
            unmatched.forEach(item -> compare(path + "[]", item, rest.remove(0), ignored));
        } else {
            assertThat(normalized(actual)).as("%s differs", path).isEqualTo(normalized(expected));
        }
    }

    private static Object normalized(Object value) {
        if (value instanceof String text && text.matches({{ date_time }})) {
            return OffsetDateTime.parse(text).toInstant();
        }
        return value instanceof Number ? new BigDecimal(value.toString()).stripTrailingZeros() : value;
    }
}
