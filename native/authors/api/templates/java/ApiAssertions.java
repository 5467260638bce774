/** What RestAssured and AssertJ do not have: schemas by name, lists of several pages, and a lenient comparison. */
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
{% if uses("queryValue") or uses("byCursor") %}

    /** A parameter of this URL, or null. Of the URLs in a {@code Link} header, the next page's counts. */
    static String queryValue(String urls, String name) {
        String url = Stream.of(urls.split("<")).filter(it -> it.contains("rel=\"next\"")).findFirst().orElse(urls);
        var parameter = Pattern.compile("[?&]" + Pattern.quote(name) + "=([^&>]*)").matcher(url);
        return parameter.find() ? URLDecoder.decode(parameter.group(1), UTF_8) : null;
    }
{% endif %}
{% if uses("readPages") %}

    /** The query for the page that follows these pages and so many entries. Null at the end of the list. */
    interface Paging extends BiFunction<List<Response>, Integer, Map<String, Object>> {}
{% if uses("byPage") %}

    static Paging byPage(String parameter, int firstPage) {
        return (pages, entries) -> Map.of(parameter, firstPage + pages.size());
    }
{% endif %}
{% if uses("byOffset") %}

    static Paging byOffset(String parameter) {
        return (pages, entries) -> Map.of(parameter, entries);
    }
{% endif %}
{% if uses("byCursor") %}

    /** A page gives the next one's cursor alone or in a URL. */
    static Paging byCursor(String parameter, Function<Response, Object> cursorOf) {
        return (pages, entries) -> {
            if (pages.isEmpty()) {
                return Map.of();
            }
            String next = Objects.toString(cursorOf.apply(pages.get(pages.size() - 1)), "");
            boolean isLast = next.isEmpty() || next.contains("rel=") && !next.contains("rel=\"next\"");
            return isLast ? null : Map.of(parameter, Objects.requireNonNullElse(queryValue(next, parameter), next));
        };
    }
{% endif %}

    /** The entries of all pages, until one with each of the wanted ids has come or there are no more. */
    static JsonPath readPages(Function<Map<String, Object>, Response> fetch, Paging paging, String listPath,
            String idPath, List<Object> wanted) {
        List<Response> pages = new ArrayList<>();
        List<Object> entries = new ArrayList<>();
        for (var query = paging.apply(pages, 0); query != null; query = paging.apply(pages, entries.size())) {
            pages.add(fetch.apply(query).then().statusCode(200).extract().response());
            List<Object> page = pages.get(pages.size() - 1).jsonPath().getList(listPath);
            if (entries.containsAll(page) || pages.size() > 1000) {
                break;
            }
            entries.addAll(page);
            if (parse(JsonOutput.toJson(entries)).getList(idPath).containsAll(wanted)) {
                break;
            }
        }
        return parse(JsonOutput.toJson(entries));
    }
{% endif %}
{% if uses("retryIfChanged") %}

    /** For reads of a list that others add to. It fails once it has failed twice in the very same way. */
    static void retryIfChanged(Runnable reads) {
        List<String> failures = new ArrayList<>();
        for (Throwable failure = catchThrowable(reads::run); failure != null; failure = catchThrowable(reads::run)) {
            if (failures.contains(failure.toString()) || failures.size() == 30) {
                throw new AssertionError(failure.getMessage(), failure);
            }
            failures.add(failure.toString());
        }
    }
{% endif %}

    /** Compares the fields that both have, at every depth. Lists may differ in order, and times in spelling. */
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
        if (String.valueOf(value).matches({{ date_time }})) {
            return OffsetDateTime.parse(value.toString()).toInstant();
        }
        return value instanceof Number ? new BigDecimal(value.toString()).stripTrailingZeros() : value;
    }
}
