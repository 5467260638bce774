package {{ package }};

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A JSON object or a form to be sent. Its fields keep the order in which they were added. */
final class Fields {
    private final Map<String, Object> values = new LinkedHashMap<>();

    Fields with(String name, Object value) {
        values.put(name, value);
        return this;
    }

    /** Takes a path into the fields, such as {@code address.city} or {@code items[0].quantity}. */
    Fields replacing(String path, Object value) {
        replace(this, List.of(path.split("\\.|(?=\\[)")), value);
        return this;
    }

    /** Takes a name, or a path as {@link #replacing} does. */
    Fields without(String path) {
        return replacing(path, Json.MISSING);
    }

    Map<String, Object> toMap() {
        return values;
    }

    private static Object replace(Object holder, List<String> steps, Object value) {
        if (steps.isEmpty()) {
            return value;
        }
        List<String> rest = steps.subList(1, steps.size());
        if (holder == null) {
            return replace(new Fields(), steps, value);
        } else if (holder instanceof Fields fields) {
            fields.values.put(steps.get(0), replace(fields.values.get(steps.get(0)), rest, value));
            fields.values.values().remove(Json.MISSING);
            return fields;
        }
        List<Object> items = new ArrayList<>((List<?>) holder);
        int index = Integer.parseInt(steps.get(0).replaceAll("\\D", ""));
        items.set(index, replace(items.get(index), rest, value));
        return items;
    }
}
