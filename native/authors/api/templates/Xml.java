package {{ package }};

import java.util.List;
import java.util.stream.Collectors;

/** Writes fields as XML. A name that begins with {@code @} is an attribute's, and a list repeats its element. */
final class Xml {
    private Xml() {}

    static String write(Fields fields) {
        return fields.toMap().entrySet().stream()
                .filter(field -> !field.getKey().startsWith("@"))
                .map(field -> element(field.getKey(), field.getValue()))
                .collect(Collectors.joining());
    }

    private static String element(String name, Object value) {
        if (value instanceof List<?> items) {
            return items.stream().map(item -> element(name, item)).collect(Collectors.joining());
        } else if (value instanceof Fields fields) {
            String attributes = fields.toMap().entrySet().stream()
                    .filter(field -> field.getKey().startsWith("@"))
                    .map(field -> " " + field.getKey().substring(1) + "=\"" + escape(field.getValue()) + "\"")
                    .collect(Collectors.joining());
            return "<" + name + attributes + ">" + write(fields) + "</" + name + ">";
        }
        return "<" + name + ">" + escape(value) + "</" + name + ">";
    }

    private static String escape(Object value) {
        return Json.unwrap(value).toString().replace("&", "&amp;").replace("<", "&lt;").replace("\"", "&quot;");
    }
}
