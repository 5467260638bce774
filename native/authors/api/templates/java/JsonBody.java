/** A JSON object or a form to send. Its fields keep the order in which they were added. */
@SuppressWarnings("serial")
final class JsonBody extends LinkedHashMap<String, Object> {
    static JsonBody object() {
        return new JsonBody();
    }

    JsonBody with(String name, Object value) {
        put(name, value);
        return this;
    }

    /** Takes a name, or the names and indexes that lead to a nested field. */
    JsonBody without(Object... path) {
        holderOf(path).remove(path[path.length - 1]);
        return this;
    }
{% if uses("withNested") %}

    JsonBody withNested(List<Object> path, Object value) {
        holderOf(path.toArray()).put((String) path.get(path.size() - 1), value);
        return this;
    }
{% endif %}

    String toJson() {
        return JsonOutput.toJson(this);
    }
{% if uses("toXml") %}

    /** A name that begins with {@code @} is an attribute's, and a list repeats its element. */
    String toXml() {
        return keySet().stream().filter(it -> !it.startsWith("@")).map(it -> element(it, get(it))).collect(joining());
    }

    private static String element(String name, Object value) {
        if (value instanceof List<?> items) {
            return items.stream().map(item -> element(name, item)).collect(joining());
        } else if (value instanceof JsonBody inner) {
            String attributes = inner.keySet().stream()
                    .filter(key -> key.startsWith("@"))
                    .map(key -> " " + key.substring(1) + "=\"" + escape(inner.get(key)) + "\"")
                    .collect(joining());
            return "<" + name + attributes + ">" + inner.toXml() + "</" + name + ">";
        }
        return "<" + name + ">" + escape(value) + "</" + name + ">";
    }

    private static String escape(Object value) {
        return value.toString().replace("&", "&amp;").replace("<", "&lt;").replace("\"", "&quot;");
    }
{% endif %}
{% if uses("toForm") %}

    /** A list is a field that comes more than once, and an object is sent as JSON. */
    JsonBody toForm() {
        replaceAll((name, value) -> value instanceof JsonBody inner ? inner.toJson() : value);
        return this;
    }
{% endif %}
{% if uses("toMultipart") %}

    /** A list is a part that comes more than once. An object is sent as JSON, and so is each of {@code jsonParts}. */
    RequestSpecification toMultipart(RequestSpecification request, String... jsonParts) {
        forEach((name, value) -> {
            boolean isJson = List.of(jsonParts).contains(name);
            for (Object item : value instanceof List<?> items && !isJson ? items : List.of(value)) {
                if (item instanceof SampleFile file) {
                    request.multiPart(name, file.name(), file.content(), file.mediaType());
                } else if (isJson || item instanceof Map) {
                    request.multiPart(name, JsonOutput.toJson(item), "application/json");
                } else {
                    request.multiPart(name, item.toString());
                }
            }
        });
        return request.contentType(ContentType.MULTIPART);
    }
{% endif %}

    private JsonBody holderOf(Object[] path) {
        Object holder = this;
        for (int at = 0; at < path.length - 1; at++) {
            holder = holder instanceof List<?> list ? list.get((int) path[at]) : ((JsonBody) holder).get(path[at]);
        }
        return (JsonBody) holder;
    }
}
