package io.antigen.launcher;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import java.util.List;

/** One line of the binary's output. The binary renders it as text, so a plugin needs to know few kinds. */
record Event(JsonObject fields, List<String> text) {
    /** A line that is no event, such as one that a JVM printed, is kept as text. */
    static Event parse(String line) {
        JsonObject fields = objectOrEmpty(line);
        if (!fields.has("event")) return new Event(fields, List.of(line));
        List<JsonElement> lines = fields.get("text") instanceof JsonArray array ? array.asList() : List.of();
        return new Event(fields, lines.stream().map(JsonElement::getAsString).toList());
    }

    String kind() {
        return get("event");
    }

    /** Empty if the event has no such field. */
    String get(String field) {
        return fields.get(field) instanceof JsonPrimitive value ? value.getAsString() : "";
    }

    private static JsonObject objectOrEmpty(String line) {
        try {
            return JsonParser.parseString(line) instanceof JsonObject object ? object : new JsonObject();
        } catch (JsonParseException notJson) {
            return new JsonObject();
        }
    }
}
