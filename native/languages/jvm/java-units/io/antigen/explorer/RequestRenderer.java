package io.antigen.explorer;

import io.antigen.explorer.Exchange.Expectation;
import io.antigen.explorer.Request.Place;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** The parts of a test that are MockMvc's. They do what {@link Web} does. */
final class RequestRenderer {
    private static final String NEXT_LINE = "\n        ";
    private static final int MAX_ONE_LINE = 80;
    private static final int FIRST_WITH_TEXT_BLOCKS = 15;

    private final ScenarioRenderer java;

    RequestRenderer(ScenarioRenderer java) {
        this.java = java;
    }

    String setUp(Web web, String controller) {
        StringBuilder code = new StringBuilder(
                java.use(Web.TESTING + "setup.MockMvcBuilders") + ".standaloneSetup(" + controller + ")");
        if (!web.advices.isEmpty()) {
            code.append(".setControllerAdvice").append(Renderer.listed(Renderer.map(web.advices, java::expression)));
        }
        if (!web.resolvers.isEmpty()) {
            List<String> resolvers = Renderer.map(List.copyOf(web.resolvers), name -> "new " + java.use(name) + "()");
            code.append(".setCustomArgumentResolvers").append(Renderer.listed(resolvers));
        }
        if (web.resolvesViews) {
            code.append(".setViewResolvers(new ")
                    .append(java.use(Web.VIEW_RESOLVER))
                    .append("(\"/templates/\", \".html\"))");
        }
        if (!web.converted.isEmpty()) {
            code.append(".setConversionService(").append(conversions(web)).append("())");
        }
        return code + ".build()";
    }

    private String conversions(Web web) {
        String type = java.use(Web.CONVERSIONS);
        return java.helper(
                "conversions",
                type,
                "",
                web.converted.values().iterator().next().copy(),
                inner -> {
                    inner.lines.add(type + " conversions = new " + type + "();");
                    web.converted.forEach((entity, fixture) -> inner.lines.add("conversions.addConverter(String.class, "
                            + inner.type(entity) + ".class, text -> " + inner.part(fixture, "") + ");"));
                    return "conversions";
                });
    }

    String perform(Value call) {
        Request request = (Request) call.op();
        List<Object> values = call.parts().stream().skip(1).map(Value::data).collect(Collectors.toList());
        List<String> target = new ArrayList<>(List.of(quoted(request.path)));
        request.sent(Place.PATH, values)
                .forEach((input, value) ->
                        target.add(value instanceof Number ? value.toString() : quoted(input.text(value))));
        List<String> links = new ArrayList<>();
        request.sent(Place.PARAMETER, values)
                .forEach((input, value) ->
                        links.add(".param(" + quoted(input.name()) + ", " + quoted(input.text(value)) + ")"));
        request.sent(Place.HEADER, values)
                .forEach((input, value) ->
                        links.add(".header(" + quoted(input.name()) + ", " + quoted(input.text(value)) + ")"));
        request.sent(Place.PRINCIPAL, values)
                .forEach((input, value) -> links.add(".principal(() -> " + quoted(value.toString()) + ")"));
        if (request.isAuthenticated) {
            links.add(".principal(" + java.use(SignedInUser.HOLDER) + ".getContext().getAuthentication())");
        }
        if (request.hasBody) {
            String name = java.name("body");
            java.lines.add("String " + name + " = " + text(request.body(values)) + ";");
            links.add(".contentType(" + json() + ")");
            links.add(".content(" + name + ")");
        }
        if (request.acceptsJson) {
            links.add(".accept(" + json() + ")");
        }
        String start = "mockMvc.perform("
                + java.use("static " + Web.TESTING + "request.MockMvcRequestBuilders." + request.verb)
                + Renderer.listed(target);
        String gap = (start + String.join("", links)).length() > MAX_ONE_LINE ? NEXT_LINE + "        " : "";
        return start + links.stream().map(link -> gap + link).collect(Collectors.joining()) + ")";
    }

    private String json() {
        return java.use("org.springframework.http.MediaType") + ".APPLICATION_JSON";
    }

    private String text(String json) {
        if (Integer.parseInt(java.order.one("release")) < FIRST_WITH_TEXT_BLOCKS || !json.contains("\n")) {
            return quoted(json.replaceAll("\n *", " "));
        }
        return "\"\"\"" + NEXT_LINE + json.replace("\\", "\\\\").replace("\n", NEXT_LINE) + NEXT_LINE + "\"\"\"";
    }

    String expectations(List<Expectation> all) {
        StringBuilder code = new StringBuilder();
        for (Expectation each : all) {
            code.append(NEXT_LINE).append(".andExpect(");
            code.append(java.use("static " + Web.TESTING + "result.MockMvcResultMatchers." + each.matcher()));
            code.append(Renderer.listed(Renderer.map(each.subject(), java::expression)));
            if (!each.check().isEmpty()) {
                code.append('.')
                        .append(each.check())
                        .append(Renderer.listed(Renderer.map(each.expected(), java::expression)));
            }
            code.append(')');
        }
        return code.toString();
    }

    private String quoted(String text) {
        return java.literal(Value.literal(Kind.of(String.class), text));
    }
}
