package io.antigen.explorer;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** What a controller answered to a request, and what a test can expect of that. */
final class Exchange {
    /** {@code matcher(subject).check(expected)}, as MockMvc spells it. The check is empty where there is none. */
    record Expectation(String matcher, List<Value> subject, String check, List<Value> expected) {}

    private static final String BINDING = "org.springframework.validation.BindingResult.";
    private static final int MAX_ATTRIBUTES = 5;
    private static final int MAX_JSON_FIELDS = 8;
    /** Without Spring Boot's settings, Jackson writes a moment as such a number. The application does not. */
    private static final double LEAST_TIMESTAMP = 1e8;

    final int status;
    /** Each is null if there is none. */
    final String view;

    final String location;
    final Throwable handled;
    final String contentType;
    final String body;
    /** Each is a model attribute, a field and an error's code. */
    final List<List<String>> fieldErrors = new ArrayList<>();

    private final Map<String, Object> model = new LinkedHashMap<>();
    private final Map<?, ?> flash;
    private final Web web;

    Exchange(Object result, Web web) {
        this.web = web;
        Object response = Reflect.call(result, "getResponse");
        Object page = Reflect.call(result, "getModelAndView");
        status = (Integer) Reflect.call(response, "getStatus");
        location = (String) Reflect.call(response, "getHeader", "Location");
        contentType = Objects.toString(Reflect.call(response, "getContentType"), "");
        body = new String((byte[]) Reflect.call(response, "getContentAsByteArray"), StandardCharsets.UTF_8);
        handled = (Throwable) Reflect.call(result, "getResolvedException");
        flash = (Map<?, ?>) Reflect.call(result, "getFlashMap");
        view = page == null ? null : (String) Reflect.call(page, "getViewName");
        if (page != null) {
            ((Map<?, ?>) Reflect.call(page, "getModel")).forEach((name, value) -> note((String) name, value));
        }
        // The validator finds them in no fixed order.
        fieldErrors.sort(Comparator.comparing(List::toString));
    }

    private void note(String name, Object value) {
        if (!name.startsWith(BINDING)) {
            model.put(name, value);
            return;
        }
        for (Object error : (List<?>) Reflect.call(value, "getFieldErrors")) {
            String field = (String) Reflect.call(error, "getField");
            fieldErrors.add(
                    List.of(name.substring(BINDING.length()), field, String.valueOf(Reflect.call(error, "getCode"))));
        }
    }

    boolean isSuccess() {
        return status < 400 && fieldErrors.isEmpty();
    }

    boolean isRedirect() {
        return status / 100 == 3 && location != null;
    }

    /** How many of its page's attributes are null. */
    long gaps() {
        return isRedirect()
                ? 0
                : model.values().stream().filter(Objects::isNull).count();
    }

    /** The texts that a user or a browser is given. */
    Stream<Object> texts() {
        return Stream.concat(Stream.of(view, location), flash == null ? Stream.empty() : flash.values().stream());
    }

    /** All that differs when the code does something else. */
    List<Object> summary() {
        return Arrays.asList(
                status,
                texts().toList(),
                body,
                fieldErrors,
                model.values().stream().filter(Literals::canSpell).toList());
    }

    /** In words, such as "not found". */
    String statusName() {
        Object known = Reflect.callStatic(web.type("org.springframework.http.HttpStatus"), "resolve", status);
        return known == null ? "status " + status : Words.of(((Enum<?>) known).name());
    }

    List<Expectation> expectations(Observer observer) {
        List<Expectation> all = new ArrayList<>();
        String check = isRedirect() && view != null ? "is3xxRedirection" : Words.camel("is " + statusName());
        boolean isKnown = Stream.of(
                        web.type(Web.TESTING + "result.StatusResultMatchers").getMethods())
                .anyMatch(it -> it.getName().equals(check));
        all.add(isKnown ? expect("status", check) : expect("status", "is", status));
        if (isRedirect()) {
            all.add(new Expectation("redirectedUrl", literals(location), "", List.of()));
        } else if (location != null) {
            all.add(expect("header", "string", "Location", location));
        } else if (view != null) {
            all.add(expect("view", "name", view));
            all.addAll(fieldErrors.isEmpty() ? attributes("model", model, observer) : errors());
        }
        all.addAll(flash == null || !isRedirect() ? List.of() : attributes("flash", flash, observer));
        // A browser is sent no body with this status.
        all.addAll(status == 204 || body.isEmpty() ? List.of() : content(observer));
        return all;
    }

    /** Of a field with several errors, any may come first. */
    private List<Expectation> errors() {
        return fieldErrors.stream()
                .map(it -> fieldErrors.stream()
                                        .filter(other -> other.subList(0, 2).equals(it.subList(0, 2)))
                                        .count()
                                > 1
                        ? expect("model", "attributeHasFieldErrors", it.get(0), it.get(1))
                        : expect("model", "attributeHasFieldErrorCode", it.toArray()))
                .distinct()
                .toList();
    }

    private static List<Expectation> attributes(String matcher, Map<?, ?> attributes, Observer observer) {
        List<Expectation> all = new ArrayList<>();
        List<Object> present = new ArrayList<>();
        attributes.forEach((name, value) -> {
            Value spelled = value == null ? null : observer.spelled(value, Kind.of(value.getClass()));
            if (spelled != null && all.size() < MAX_ATTRIBUTES) {
                all.add(new Expectation(
                        matcher, List.of(), "attribute", List.of(literals(name).get(0), spelled)));
            } else if (value != null) {
                present.add(name);
            }
        });
        all.addAll(present.isEmpty() ? List.of() : List.of(expect(matcher, "attributeExists", present.toArray())));
        return all;
    }

    private List<Expectation> content(Observer observer) {
        Map<String, Object> fields = new LinkedHashMap<>();
        try {
            if (contentType.contains("json")) {
                flatten(
                        "$",
                        Reflect.call(
                                Reflect.callStatic(web.type("com.jayway.jsonpath.JsonPath"), "parse", body), "json"),
                        fields);
            }
        } catch (Reflect.Failure noJsonPath) {
            return List.of();
        }
        if (!contentType.contains("json")) {
            return observer.isWorthPinning(body) ? List.of(expect("content", "string", body)) : List.of();
        }
        return fields.entrySet().stream()
                .filter(it ->
                        observer.isWorthPinning(it.getValue()) && !it.getKey().endsWith(".new"))
                .filter(it -> fields.size() < 3
                        || !(it.getKey().endsWith(".length()") && it.getValue().equals(0)))
                .sorted(Comparator.comparing(
                        it -> it.getKey().replace(".length()", "").split("\\.").length))
                .limit(MAX_JSON_FIELDS)
                .map(it -> new Expectation("jsonPath", literals(it.getKey()), "value", literals(it.getValue())))
                .toList();
    }

    private static void flatten(String path, Object json, Map<String, Object> fields) {
        if (json instanceof Map<?, ?> members) {
            members.forEach((name, value) -> {
                if (name.toString().matches("[\\w-]+") && !isPagingDetail(members, name)) {
                    flatten(path + "." + name, value, fields);
                }
            });
        } else if (json instanceof List<?> items) {
            // Without Spring Boot's settings, Jackson writes a date as a list of numbers.
            if (items.size() < 3 || !items.stream().allMatch(Integer.class::isInstance)) {
                fields.put(path + ".length()", items.size());
                items.stream().limit(1).forEach(item -> flatten(path + "[0]", item, fields));
            }
        } else if (!(json instanceof Number number && number.doubleValue() >= LEAST_TIMESTAMP)) {
            fields.put(path, json);
        }
    }

    /** Spring Data writes much about a page that is not the controller's doing. */
    private static boolean isPagingDetail(Map<?, ?> members, Object name) {
        return members.containsKey("pageable") && !name.equals("content") && !name.equals("totalElements");
    }

    private static Expectation expect(String matcher, String check, Object... expected) {
        return new Expectation(matcher, List.of(), check, literals(expected));
    }

    private static List<Value> literals(Object... objects) {
        return Stream.of(objects)
                .map(it -> Value.literal(Kind.of(it.getClass()), it))
                .toList();
    }
}
