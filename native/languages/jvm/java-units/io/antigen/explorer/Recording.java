package io.antigen.explorer;

import io.antigen.worker.Channel;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.objectweb.asm.Type;

/** Explores one unit with classes of its own, and sends its tests to Antigen. */
final class Recording {
    private static final int MAX_NEIGHBOURS = 25;

    private final Order order;
    private final Channel channel;
    private final ProbedClasses classes;
    private final View view;
    private final boolean isKotlin;

    Recording(Order order, Channel channel) throws IOException, ReflectiveOperationException {
        this.order = order;
        this.channel = channel;
        classes = new ProbedClasses(order.one("classPath"), new HashSet<>(order.all("project")));
        isKotlin = order.has("kotlin");
        // By name, since only a Kotlin project has the library that this view needs.
        Class<?> type = Class.forName(View.class.getPackageName() + (isKotlin ? ".KotlinView" : ".View"));
        view = (View) type.getDeclaredConstructors()[0].newInstance(classes, order.one("package"));
    }

    void make() throws IOException, ReflectiveOperationException {
        Thread.currentThread().setContextClassLoader(classes);
        List<Class<?>> project = load(order.all("project"));
        List<Class<?>> own = load(order.all("class"));
        project.forEach(type -> view.ops(Kind.of(type))
                .forEach(op -> op.isBanned = order.all("banned").contains(op.label())));
        ValueGenerator generator = new ValueGenerator(view, new Factories(view, project), order.has("mocks"), order.has("injects"));
        teach(generator.scalars, own);
        List<String> named = own.stream()
                .flatMap(type -> classes.constantsOf(type).stream())
                .flatMap(it -> Stream.ofNullable(it instanceof Type type ? type.getClassName() : null))
                .toList();
        load(named).stream().filter(view::sees).forEach(generator.classLiterals::add);
        BitSet probes = new BitSet();
        own.forEach(type -> probes.or(classes.probesOf(type)));
        List<Op> targets = own.stream()
                .flatMap(type -> view.ops(Kind.of(type)).stream())
                .filter(this::isTarget)
                .toList();
        if (!targets.isEmpty()) {
            Search search = new Search(generator, targets, probes);
            send(pin(
                    search.explore(order.all("case").stream()
                            .map(it -> it.split("\t", 3))
                            .toList()),
                    search,
                    project));
            search.obstacles.forEach((op, obstacle) -> {
                if (own.contains(op.member.getDeclaringClass())) {
                    channel.note("obstacle", op.label(), op.isBanned ? "waits too long" : obstacle);
                }
            });
        }
        classes.close();
    }

    private List<Class<?>> load(List<String> names) {
        List<Class<?>> loaded = new ArrayList<>();
        for (String name : names) {
            try {
                Class<?> type = Class.forName(name, false, classes);
                view.sees(type);
                loaded.add(type);
            } catch (ClassNotFoundException | LinkageError lacksALibrary) {
                continue;
            }
        }
        return loaded;
    }

    private boolean isTarget(Op op) {
        return classes.isOwn(op.member.getDeclaringClass())
                && !(op.member instanceof Field)
                && op.style != Op.Style.CONSTANT
                && !Modifier.isAbstract(op.member.getModifiers())
                && !isCompilerMade(op)
                && !order.all("trivial").contains(op.label());
    }

    /** What an enum, a record or a data class has without anyone writing it. */
    private boolean isCompilerMade(Op op) {
        return op.owner.raw().isEnum() && op.name.matches("values|valueOf|entries")
                || op.name.matches("equals|hashCode|toString")
                        && !order.all("method").contains(op.label());
    }

    /** The constants of the unit and of the classes that it works with. */
    private void teach(Scalars scalars, List<Class<?>> own) throws IOException {
        List<Class<?>> near = new ArrayList<>(own);
        for (int place = 0; place < near.size() && near.size() < own.size() + MAX_NEIGHBOURS; place++) {
            load(List.copyOf(classes.usedBy(near.get(place)))).stream()
                    .filter(type -> !near.contains(type))
                    .forEach(near::add);
        }
        Set<String> patterns = new LinkedHashSet<>();
        for (Class<?> type : near) {
            List<Object> constants = new ArrayList<>(classes.constantsOf(type));
            new Run(null, view).attempt(() -> {
                Trace.refuel(100);
                constants.addAll(statics(type));
            });
            for (Object constant : constants) {
                scalars.learn(constant);
                boolean isPattern =
                        constant != null && constant.getClass().getSimpleName().matches("Pattern|Regex");
                if (isPattern || constant instanceof String text && text.matches("(?s).*(\\\\[dws]|\\[.+][*+?{]).*")) {
                    patterns.add(constant.toString());
                }
            }
        }
        List<String> question = new ArrayList<>(List.of("samples"));
        question.addAll(patterns);
        channel.send(question.toArray(String[]::new));
        channel.receive().forEach(scalars::learnSample);
    }

    private static List<Object> statics(Class<?> type) throws IllegalAccessException {
        List<Object> values = new ArrayList<>();
        for (Field field : type.getDeclaredFields()) {
            if (Modifier.isStatic(field.getModifiers())
                    && !field.getName().equals("serialVersionUID")
                    && field.trySetAccessible()) {
                values.add(field.get(null));
            }
        }
        return values;
    }

    private List<RegressionCase> pin(List<Value> calls, Search search, List<Class<?>> project) {
        Set<Op> asked = new HashSet<>();
        List<RegressionCase> tests = new ArrayList<>();
        List<Promise> promises = order.all("promise").stream().map(Promise::parse).toList();
        Set<Promise> broken = new HashSet<>();
        for (Value call : calls) {
            RegressionCase pinned = RegressionCase.of(call.copy(), view, asked);
            Promise promise = promises.stream()
                    .filter(it -> pinned != null && pinned.thrown == null && it.appliesTo(call))
                    .findFirst()
                    .orElse(null);
            // One test shows that the code breaks its promise, and no test pins what it does instead.
            if (promise != null) {
                Class<?> exception = promise.exceptionType(project);
                if (exception == null || !view.sees(exception) || !broken.add(promise)) {
                    continue;
                }
                pinned.expect(exception, promise.sentence());
            }
            // That a check lets something through is worth a test, if it is known to refuse something else.
            if (pinned != null && (pinned.assertsSomething() || search.throwing.contains(call.op()))) {
                tests.add(pinned);
            }
        }
        List<String> methods = order.all("method");
        tests.sort(Comparator.comparing(
                        (RegressionCase test) -> methods.indexOf(test.call.op().label()))
                .thenComparing(test -> test.call.op().name)
                .thenComparing(test -> test.thrown != null)
                .thenComparing(test -> test.call.cost()));
        return tests;
    }

    private void send(List<RegressionCase> tests) {
        Titles titles = new Titles(tests);
        Map<String, Class<?>> typesByName = new HashMap<>();
        for (RegressionCase test : tests) {
            Renderer renderer = (isKotlin
                            ? new KotlinRenderer(test, view, order, typesByName)
                            : new JavaRenderer(test, view, order, typesByName))
                    .write();
            List<Class<?>> checked = renderer.used.stream()
                    .flatMap(op -> op.thrown().stream())
                    .filter(type ->
                            !RuntimeException.class.isAssignableFrom(type) && !Error.class.isAssignableFrom(type))
                    .distinct()
                    .toList();
            String throwsClause = checked.isEmpty() || isKotlin
                    ? ""
                    : checked.size() == 1 ? renderer.type(checked.get(0)) : "Exception";
            Titles.Title title = titles.of(test);
            channel.note(
                    "test",
                    title.subject(),
                    title.verb(),
                    title.rest(),
                    throwsClause,
                    renderer.used.stream().anyMatch(Op::isDeprecated) ? "deprecated" : "",
                    String.join("\n", renderer.imports),
                    String.join("\n", renderer.fixture),
                    String.join("\n", renderer.lines),
                    test.source == null ? "" : test.source);
        }
    }
}
