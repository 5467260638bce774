package generated;

import java.util.LinkedHashMap;
import java.util.Map;

/** A JSON object or a form to be sent. Its fields keep the order in which they were added. */
final class Fields {
    private final Map<String, Object> values = new LinkedHashMap<>();

    Fields with(String name, Object value) {
        values.put(name, value);
        return this;
    }

    Fields without(String name) {
        values.remove(name);
        return this;
    }

    Map<String, Object> toMap() {
        return values;
    }
}
