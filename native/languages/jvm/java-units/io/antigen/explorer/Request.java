package io.antigen.explorer;

import java.lang.reflect.Method;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAccessor;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A controller's method, as a request through MockMvc. It takes the controller, and then one value for each input. */
final class Request extends Op {
    enum Place {
        PATH,
        PARAMETER,
        HEADER,
        /** Its name is a path with dots, in which a number is an item of a list. */
        JSON,
        PRINCIPAL
    }

    /** An input that is null is not sent. {@code sample} is what to send in the place of a usual null. */
    record Input(Place place, String name, Value usual, Value sample, Marks marks) {
        String text(Object value) {
            String pattern = marks.text("DateTimeFormat|JsonFormat", "pattern").orElse(null);
            return value instanceof TemporalAccessor moment && pattern != null
                    ? DateTimeFormatter.ofPattern(pattern).format(moment)
                    : value instanceof Enum<?> constant ? constant.name() : value.toString();
        }
    }

    /** In lower case, as MockMvc's builders are named. */
    final String verb;

    final String path;
    final List<Input> inputs;
    final boolean hasBody;
    /** Set where the controller would answer in XML otherwise. */
    boolean acceptsJson;
    /** Set where the method takes Spring Security's Authentication. */
    boolean isAuthenticated;

    private final Web web;

    Request(Op handler, String verb, String path, List<Input> inputs, boolean hasBody, Web web) {
        super(handler.member, Style.METHOD, handler.name, handler.owner, Kind.of(Exchange.class));
        this.verb = verb;
        this.path = path;
        this.inputs = inputs;
        this.hasBody = hasBody;
        this.web = web;
        for (Input input : inputs) {
            boolean isNeeded = input.place == Place.PATH || input.place == Place.PRINCIPAL;
            take(
                    input.sample.kind().with(isNeeded ? Kind.Nulls.REFUSED : Kind.Nulls.UNKNOWN),
                    input.name.replaceAll("\\.?\\b\\d+\\b", ""));
        }
    }

    Method handler() {
        return (Method) member;
    }

    @Override
    List<Class<?>> thrown() {
        return List.of(Exception.class);
    }

    @Override
    Object invoke(List<Object> values) throws ReflectiveOperationException {
        return web.perform(values.get(0), this, values.subList(1, values.size()));
    }

    /** The inputs of one place that are sent, each with its value. */
    Map<Input, Object> sent(Place place, List<Object> values) {
        Map<Input, Object> sent = new LinkedHashMap<>();
        for (int index = 0; index < inputs.size(); index++) {
            if (inputs.get(index).place == place && values.get(index) != null) {
                sent.put(inputs.get(index), values.get(index));
            }
        }
        return sent;
    }

    String body(List<Object> values) {
        Map<List<String>, String> leaves = new LinkedHashMap<>();
        sent(Place.JSON, values).forEach((input, value) -> {
            boolean isBare = value instanceof Number || value instanceof Boolean;
            leaves.put(
                    List.of(input.name.split("\\.")),
                    isBare ? value.toString() : Renderer.quoted(input.text(value), '"', ""));
        });
        return json(leaves, "");
    }

    private static String json(Map<List<String>, String> leaves, String indent) {
        if (leaves.containsKey(List.of())) {
            return leaves.get(List.of());
        }
        Map<String, Map<List<String>, String>> members = new LinkedHashMap<>();
        leaves.forEach((path, text) -> members.computeIfAbsent(path.get(0), key -> new LinkedHashMap<>())
                .put(path.subList(1, path.size()), text));
        if (members.containsKey("0")) {
            return members.values().stream().map(it -> json(it, indent)).collect(Collectors.joining(", ", "[", "]"));
        }
        List<String> lines = new ArrayList<>();
        members.forEach((name, inner) ->
                lines.add(indent + "  " + Renderer.quoted(name, '"', "") + ": " + json(inner, indent + "  ")));
        return lines.isEmpty() ? "{}" : "{\n" + String.join(",\n", lines) + "\n" + indent + "}";
    }
}
