package io.antigen.explorer;

import io.antigen.explorer.Request.Place;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.security.Principal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** One controller behind MockMvc, with no application context. Its tests are given the same set-up. */
final class Web {
    static final String TESTING = "org.springframework.test.web.servlet.";
    static final String PAGE_RESOLVER = "org.springframework.data.web.PageableHandlerMethodArgumentResolver";
    static final String USER_RESOLVER =
            "org.springframework.security.web.method.annotation.AuthenticationPrincipalArgumentResolver";
    static final String VIEW_RESOLVER = "org.springframework.web.servlet.view.InternalResourceViewResolver";
    static final String CONVERSIONS = "org.springframework.format.support.DefaultFormattingConversionService";

    /** The project's exception handlers. */
    final List<Value> advices = new ArrayList<>();
    /** The fixture that stands for any text, where a request names an entity. */
    final Map<Class<?>, Value> converted = new LinkedHashMap<>();

    /** The names of the classes that fill parameters which Spring MVC alone cannot. */
    final Set<String> resolvers = new TreeSet<>();
    /** Set where a view has the name of its path, which the default resolver refuses. */
    boolean resolvesViews;

    private final View view;
    private final SignedInUser user;
    /** Building it takes as long as a hundred requests, so each run's controller is copied into one that stays. */
    private Object mockMvc;

    private Object controller;

    private Web(RealisticValues values, List<Class<?>> project) {
        view = values.view;
        user = values.user;
        project.stream()
                .filter(Stereotypes::isAdvice)
                .flatMap(type -> view.ops(Kind.of(type)).stream())
                .filter(op -> op.style == Op.Style.CONSTRUCTOR && op.arity() == 0)
                .forEach(op -> advices.add(Value.call(op)));
    }

    /** Empty if the project's tests have no MockMvc. */
    static Optional<Web> open(RealisticValues values, List<Class<?>> project) {
        View view = values.view;
        return view.classes
                .find(TESTING + "MockMvc")
                .flatMap(it -> view.classes.find("org.springframework.web.servlet.DispatcherServlet"))
                .map(it -> new Web(values, project));
    }

    Class<?> type(String name) {
        return view.classes.find(name).orElseThrow(() -> new Reflect.Failure(name, null));
    }

    /** One of Spring MVC's, also where it is inherited or stands on another annotation. */
    Optional<Object> annotation(AnnotatedElement element, String name) {
        return Optional.ofNullable(Reflect.callStatic(
                type("org.springframework.core.annotation.AnnotatedElementUtils"),
                "findMergedAnnotation",
                element,
                type("org.springframework.web.bind.annotation." + name)));
    }

    Object[] parameters(Method method) {
        Object handler = Reflect.make(type("org.springframework.web.method.HandlerMethod"), this, method);
        return (Object[]) Reflect.call(handler, "getMethodParameters");
    }

    /** Returns false if the project lacks it. */
    boolean addResolver(String name) {
        view.classes.find(name).ifPresent(it -> resolvers.add(name));
        return resolvers.contains(name);
    }

    /** Returns false if there is no fixture. */
    boolean convertTo(Kind kind, Value fixture) {
        if (fixture != null) {
            converted.putIfAbsent(kind.raw(), fixture);
        }
        return fixture != null;
    }

    Exchange perform(Object given, Request request, List<Object> values) throws ReflectiveOperationException {
        try {
            use(given);
            Object result = Reflect.call(Reflect.call(mockMvc, "perform", builder(request, values)), "andReturn");
            return new Exchange(result, this);
        } catch (Reflect.Failure failure) {
            Throwable thrown = failure.getCause();
            if (thrown == null || !failure.getMessage().equals("perform")) {
                throw new ReflectiveOperationException(failure);
            }
            // Only an exception of the controller has a cause. One without is the view resolver's.
            if (thrown.getCause() == null
                    && !resolvesViews
                    && thrown.getClass().getSimpleName().equals("ServletException")) {
                resolvesViews = true;
                mockMvc = null;
            }
            throw new InvocationTargetException(
                    thrown.getCause() == null ? new AssertionError(thrown) : thrown.getCause());
        }
    }

    private void use(Object given) throws ReflectiveOperationException {
        if (mockMvc == null || given.getClass().isRecord()) {
            Run.untimed(() -> mockMvc = build(given));
            controller = given;
            return;
        }
        for (Class<?> type = given.getClass(); !Factories.isJdks(type); type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers()) && field.trySetAccessible()) {
                    field.set(controller, field.get(given));
                }
            }
        }
    }

    private Object build(Object given) {
        Object builder = Reflect.callStatic(type(TESTING + "setup.MockMvcBuilders"), "standaloneSetup", given);
        if (!advices.isEmpty()) {
            Reflect.call(
                    builder,
                    "setControllerAdvice",
                    advices.stream().map(this::evaluate).toArray());
        }
        if (!resolvers.isEmpty()) {
            Reflect.call(
                    builder,
                    "setCustomArgumentResolvers",
                    resolvers.stream().map(it -> Reflect.make(type(it))).toArray());
        }
        if (resolvesViews) {
            Reflect.call(builder, "setViewResolvers", Reflect.make(type(VIEW_RESOLVER), "/templates/", ".html"));
        }
        if (!converted.isEmpty()) {
            Object conversions = Reflect.make(type(CONVERSIONS));
            converted.forEach((type, fixture) ->
                    Reflect.call(conversions, "addConverter", String.class, type, converter(fixture)));
            Reflect.call(builder, "setConversionService", conversions);
        }
        return Reflect.call(builder, "build");
    }

    private Object converter(Value fixture) {
        Class<?>[] types = {type("org.springframework.core.convert.converter.Converter")};
        return Proxy.newProxyInstance(
                view.classes,
                types,
                (proxy, method, arguments) -> method.getName().equals("convert")
                        ? evaluate(fixture)
                        : Run.identity(proxy, method, arguments));
    }

    private Object evaluate(Value value) {
        try {
            return new Run(null, view).evaluate(value);
        } catch (Throwable thrown) {
            throw new Reflect.Failure(value.kind().toString(), thrown);
        }
    }

    private Object builder(Request request, List<Object> values) {
        List<Object> target = new ArrayList<>(List.of(request.path));
        request.sent(Place.PATH, values).forEach((input, value) -> target.add(input.text(value)));
        Object builder =
                Reflect.callStatic(type(TESTING + "request.MockMvcRequestBuilders"), request.verb, target.toArray());
        request.sent(Place.PARAMETER, values)
                .forEach((input, value) -> Reflect.call(builder, "param", input.name(), input.text(value)));
        request.sent(Place.HEADER, values)
                .forEach((input, value) -> Reflect.call(builder, "header", input.name(), input.text(value)));
        request.sent(Place.PRINCIPAL, values)
                .forEach((input, value) -> Reflect.call(builder, "principal", (Principal) value::toString));
        if (request.isAuthenticated) {
            Reflect.call(builder, "principal", user.authentication());
        }
        if (request.hasBody) {
            Reflect.call(builder, "contentType", "application/json");
            Reflect.call(builder, "content", request.body(values));
        }
        return request.acceptsJson ? Reflect.call(builder, "accept", "application/json") : builder;
    }
}
