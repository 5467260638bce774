package io.antigen.explorer;

import io.antigen.explorer.Request.Input;
import io.antigen.explorer.Request.Place;
import io.antigen.explorer.Samples.Role;
import io.antigen.explorer.Value.Form;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads from a controller's annotations which request reaches one of its methods. */
final class Requests {
    private record Parameter(String name, Kind kind, Marks marks) {}

    private static final Pattern VARIABLE = Pattern.compile("\\{([\\w-]+)(:([^{}]|\\{[^}]*})*)?}");
    /** Spring supplies these with nothing more in the request. */
    private static final String SUPPLIED =
            "Model|ModelMap|ModelAndView|Map|BindingResult|Errors|RedirectAttributes|Locale"
                    + "|SessionStatus|HttpSession|(Http)?Servlet(Request|Response)|(Native)?WebRequest|UriComponentsBuilder|HttpHeaders";
    /** These are filled by a resolver that a controller on its own does not have, or from what no input can be. */
    private static final String UNSUPPORTED =
            "Current\\w+|CookieValue|RequestPart|(Request|Session)Attribute|MatrixVariable|Value";

    private static final int MAX_DEPTH = 3;

    private final RealisticValues values;
    private final Web web;
    private final Op handler;
    private final List<Input> inputs = new ArrayList<>();
    private Role role;

    private Requests(RealisticValues values, Web web, Op handler) {
        this.values = values;
        this.web = web;
        this.handler = handler;
    }

    /** Empty if it handles no request, or takes something that MockMvc on its own cannot give it. */
    static Optional<Request> of(Op handler, RealisticValues values, Web web) {
        return handler.member instanceof Method method
                ? web.annotation(method, "RequestMapping").map(it -> new Requests(values, web, handler).read(it))
                : Optional.empty();
    }

    private Request read(Object mapping) {
        String prefix = web.annotation(handler.owner.raw(), "RequestMapping")
                .map(it -> first(it, "path", ""))
                .orElse("");
        String template = ("/" + prefix + "/" + first(mapping, "path", "")).replaceAll("/+", "/");
        if (first(mapping, "path", "").isEmpty() && !prefix.endsWith("/") && template.length() > 1) {
            template = template.substring(0, template.length() - 1);
        }
        String verb = first(mapping, "method", "GET").toLowerCase(Locale.ROOT);
        role = verb.matches("get|delete") ? Role.SAVED : Role.NEW;
        List<Parameter> parameters = parameters((Method) handler.member);
        for (Matcher found = VARIABLE.matcher(template); found.find(); ) {
            addVariable(found.group(1), parameters);
        }
        for (Object condition : (Object[]) Reflect.call(mapping, "params")) {
            String[] sides = condition.toString().split("=", 2);
            if (!sides[0].contains("!")
                    && parameters.stream().noneMatch(it -> nameOf(it).equals(sides[0]))) {
                add(Place.PARAMETER, sides[0], text(sides.length > 1 ? sides[1] : ""), true, Marks.NONE);
            }
        }
        boolean hasValidated = parameters.stream().anyMatch(it -> it.marks.has("Valid|Validated"));
        boolean isSupported = !template.matches(".*([*]|\\$\\{).*")
                && parameters.stream()
                        .allMatch(
                                it -> add(it, role == Role.NEW && (!hasValidated || it.marks.has("Valid|Validated"))));
        boolean hasBody = parameters.stream().anyMatch(it -> it.marks.has("RequestBody"));
        String path = VARIABLE.matcher(template).replaceAll("{$1}");
        Request request = new Request(handler, verb, path, inputs, hasBody, web);
        request.isAuthenticated =
                parameters.stream().anyMatch(it -> it.kind.raw().getSimpleName().equals("Authentication"));
        return isSupported ? request : null;
    }

    private static String first(Object annotation, String attribute, String otherwise) {
        return Stream.of((Object[]) Reflect.call(annotation, attribute))
                .findFirst()
                .map(Object::toString)
                .orElse(otherwise);
    }

    /** With the annotations that they have in an interface, as those of generated APIs do. */
    private List<Parameter> parameters(Method method) {
        Object[] parameters = web.parameters(method);
        return IntStream.range(0, parameters.length)
                .mapToObj(place -> new Parameter(
                        values.view.classes.parameterName(method, place),
                        handler.owner.resolve((Type) Reflect.call(parameters[place], "getGenericParameterType")),
                        Marks.of((Annotation[]) Reflect.call(parameters[place], "getParameterAnnotations"))))
                .toList();
    }

    private static String nameOf(Parameter parameter) {
        String marks = "PathVariable|RequestParam|RequestHeader";
        return parameter
                .marks
                .text(marks, "name")
                .or(() -> parameter.marks.text(marks, "value"))
                .orElse(parameter.name);
    }

    /** Only a method that prepares the model may name it. */
    private void addVariable(String name, List<Parameter> own) {
        Stream<Parameter> ofModel = Stream.of(handler.owner.raw().getDeclaredMethods())
                .filter(it ->
                        web.annotation((AnnotatedElement) it, "ModelAttribute").isPresent())
                .flatMap(it -> parameters(it).stream());
        Parameter parameter = Stream.concat(own.stream(), ofModel)
                .filter(it -> it.marks.has("PathVariable") && nameOf(it).equals(name))
                .findFirst()
                .orElse(new Parameter(name, Kind.of(Samples.isId(name) ? Integer.class : String.class), Marks.NONE));
        Value sample = sample(parameter.kind, name, values.nounOf(handler), Role.SAVED, parameter.marks);
        add(Place.PATH, name, sample == null ? text(name) : sample, true, parameter.marks);
    }

    /** Returns false if it cannot be given. */
    private boolean add(Parameter parameter, boolean isFilledIn) {
        Kind kind = parameter.kind;
        Marks marks = parameter.marks;
        String type = kind.raw().getSimpleName();
        if (marks.has("AuthenticationPrincipal")) {
            return values.user.require(kind) && web.addResolver(Web.USER_RESOLVER);
        }
        if (type.equals("Authentication")) {
            return values.user.require(Kind.of(String.class));
        }
        if (marks.has(UNSUPPORTED)
                || marks.all().stream()
                        .anyMatch(it -> values.view.classes.isOwn(it.annotationType())
                                && !View.isMarked(it.annotationType(), List.of("Constraint")))) {
            return false;
        }
        if (marks.has("RequestBody")) {
            return addJson("", kind, marks, values.nounOf(handler), 0);
        }
        if (marks.has("PathVariable") || type.matches(SUPPLIED)) {
            return true;
        }
        if (type.equals("Principal")) {
            return add(
                    Place.PRINCIPAL,
                    "username",
                    sample(Kind.of(String.class), "username", "", Role.SAVED, marks),
                    true,
                    marks);
        }
        if (type.equals("Pageable")) {
            return web.addResolver(Web.PAGE_RESOLVER);
        }
        if (!marks.has("RequestParam|RequestHeader") && values.fixtures.isData(kind)) {
            addForm("", kind, isFilledIn);
            return true;
        }
        String defaultValue = marks.text("RequestParam|RequestHeader", "defaultValue")
                .filter(it -> !it.contains("\n"))
                .orElse(null);
        boolean isRequired = marks.text("RequestParam|RequestHeader", "required")
                .map(Boolean::parseBoolean)
                .orElse(kind.raw().isPrimitive());
        Value sample = sample(kind, nameOf(parameter), values.nounOf(handler), role, marks);
        if (sample != null && sample.data() instanceof Number && defaultValue != null && defaultValue.matches("\\d+")) {
            sample = Value.literal(
                    sample.kind(),
                    Literals.number(sample.kind().raw(), new BigDecimal(defaultValue).add(BigDecimal.ONE)));
        }
        boolean isSent = isRequired && defaultValue == null && !kind.is(Optional.class);
        return add(
                marks.has("RequestHeader") ? Place.HEADER : Place.PARAMETER, nameOf(parameter), sample, isSent, marks);
    }

    private void addForm(String prefix, Kind form, boolean isFilledIn) {
        for (Property property : values.fixtures.properties(form)) {
            Kind kind = property.kind();
            boolean isBound = property.setter() != null || form.raw().isRecord();
            if (!isBound
                    || property.isId()
                    || property.isManaged()
                    || kind.is(Collection.class) && !property.marks().isRequired()) {
                continue;
            }
            if (values.fixtures.isData(kind) && values.fixtures.idOf(kind).isEmpty()) {
                if (prefix.isEmpty()) {
                    addForm(property.name() + ".", kind, isFilledIn);
                }
                continue;
            }
            Value sample = sample(kind, property.name(), RealisticValues.nounOf(form.raw()), role, property.marks());
            add(Place.PARAMETER, prefix + property.name(), sample, isFilledIn, property.marks());
        }
    }

    private boolean addJson(String path, Kind kind, Marks marks, String noun, int depth) {
        String prefix = path.isEmpty() ? "" : path + ".";
        if (kind.is(Collection.class)) {
            return addJson(prefix + "0", kind.argument(0), Marks.NONE, noun, depth);
        }
        if (!values.fixtures.isData(kind)) {
            String name = Words.singular(path.replaceAll("\\.?\\b\\d+$", "").replaceFirst(".*\\.", ""));
            return !path.isEmpty() && add(Place.JSON, path, sample(kind, name, noun, role, marks), true, marks);
        }
        Marks ofType = Marks.of(kind.raw().getAnnotations());
        if (ofType.text("JsonTypeInfo", "include").orElse("").equals("WRAPPER_OBJECT")) {
            prefix += ofType.text("JsonTypeName", "value").orElse(kind.raw().getSimpleName()) + ".";
        }
        boolean isEntity = values.fixtures.idOf(kind).isPresent();
        for (Property property : depth < MAX_DEPTH ? values.fixtures.properties(kind) : List.<Property>of()) {
            Marks own = property.marks();
            boolean isOptional = property.isId() && depth == 0
                    || property.isManaged()
                    || values.fixtures.hasId(kind) && property.kind().is(Collection.class)
                    || isEntity && depth > 0 && !property.isId();
            boolean isIgnored = own.has("JsonIgnore|JsonBackReference")
                    || own.text("JsonProperty", "access").orElse("").equals("READ_ONLY");
            if (!isIgnored && (!isOptional || own.isRequired())) {
                String name = own.text("JsonProperty", "value").orElse(property.name());
                addJson(prefix + name, property.kind(), own, RealisticValues.nounOf(kind.raw()), depth + 1);
            }
        }
        return true;
    }

    /** A literal. An entity is sent as its id, and a converter of the test gives its fixture for that. */
    private Value sample(Kind given, String name, String noun, Role wanted, Marks marks) {
        Kind kind = given.is(Optional.class) || given.is(Collection.class) ? given.argument(0) : given;
        Optional<Property> id = values.fixtures.idOf(kind);
        if (id.isPresent()) {
            return web.convertTo(kind, values.fixtures.of(kind, Role.SAVED))
                    ? values.fixtures.sample(kind, id.get(), Role.SAVED)
                    : null;
        }
        // Spring makes such an object from a text by itself.
        boolean isMadeOfText = values.fixtures.isData(kind)
                && values.view.ops(kind).stream()
                        .anyMatch(op -> op.style == Op.Style.CONSTRUCTOR
                                && op.arity() == 1
                                && op.takes.get(0).raw() == String.class);
        Value sample = values.as(
                wanted, noun, marks, () -> values.real(isMadeOfText ? Kind.of(String.class) : kind, name, 1, true));
        return sample != null && sample.form() == Form.LITERAL && !sample.isNull() ? sample : null;
    }

    private static Value text(String text) {
        return Value.literal(Kind.of(String.class), text);
    }

    private boolean add(Place place, String name, Value sample, boolean isSent, Marks marks) {
        if (sample != null
                && sample.form() == Form.LITERAL
                && inputs.stream()
                        .noneMatch(it -> it.place() == place && it.name().equals(name))) {
            inputs.add(new Input(place, name, isSent ? sample : Value.literal(sample.kind(), null), sample, marks));
        }
        return sample != null;
    }
}
