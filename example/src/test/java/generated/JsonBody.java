package generated;

import groovy.json.JsonOutput;
import java.util.LinkedHashMap;
import java.util.List;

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

    JsonBody withNested(List<Object> path, Object value) {
        holderOf(path.toArray()).put((String) path.get(path.size() - 1), value);
        return this;
    }

    String toJson() {
        return JsonOutput.toJson(this);
    }

    private JsonBody holderOf(Object[] path) {
        Object holder = this;
        for (int at = 0; at < path.length - 1; at++) {
            holder = holder instanceof List<?> list ? list.get((int) path[at]) : ((JsonBody) holder).get(path[at]);
        }
        return (JsonBody) holder;
    }
}
