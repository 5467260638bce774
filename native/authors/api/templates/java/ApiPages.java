/** Reads a list that others fill too, so that a test's own entries may be on any page. */
final class ApiPages {
    /** The query for the page that follows these pages and so many entries. Null at the end of the list. */
    interface Paging extends BiFunction<List<Response>, Integer, Map<String, Object>> {}

    private ApiPages() {}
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
}
