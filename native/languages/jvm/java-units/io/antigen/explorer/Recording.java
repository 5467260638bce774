package io.antigen.explorer;

import io.antigen.tools.ClassFiles;
import io.antigen.worker.Channel;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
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
    private static final Map<String, ClassLoader> LIBRARIES = new HashMap<>();

    private final Order order;
    private final Channel channel;
    private final ProbedClasses classes;
    private final View view;
    private final boolean isKotlin;

    Recording(Order order, Channel channel) throws IOException, ReflectiveOperationException {
        this.order = order;
        this.channel = channel;
        isKotlin = order.has("kotlin");
        boolean hasFramework = order.has("framework");
        String classPath = order.one("classPath");
        // Frameworks read their own jars, and take seconds to load.
        System.setProperty("antigen.fence.readable", hasFramework ? classPath : "");
        ClassLoader parent = hasFramework ? librariesOf(classPath) : ClassLoader.getPlatformClassLoader();
        classes = new ProbedClasses(classPath, new HashSet<>(order.all("project")), parent);
        // By name, since only a Kotlin project has the library that this view needs.
        Class<?> type = Class.forName(View.class.getPackageName() + (isKotlin ? ".KotlinView" : ".View"));
        view = (View) type.getDeclaredConstructors()[0].newInstance(classes, order.one("package"));
    }

    private static ClassLoader librariesOf(String classPath) throws IOException {
        if (!LIBRARIES.containsKey(classPath)) {
            URL[] jars = Stream.of(ClassFiles.urls(classPath))
                    .filter(it -> it.getPath().endsWith(".jar"))
                    .toArray(URL[]::new);
            LIBRARIES.put(classPath, new URLClassLoader(jars, ClassLoader.getPlatformClassLoader()));
        }
        return LIBRARIES.get(classPath);
    }

    void make() throws IOException, ReflectiveOperationException {
        Thread.currentThread().setContextClassLoader(classes);
        List<Class<?>> project = load(order.all("project"));
        List<Class<?>> own = load(order.all("class"));
        project.forEach(type -> view.ops(Kind.of(type))
                .forEach(op -> op.isBanned = order.all("banned").contains(op.label())));
        List<Op> targets = own.stream()
                .flatMap(type -> view.ops(Kind.of(type)).stream())
                .filter(this::isTarget)
                .toList();
        Factories makers = new Factories(view, project);
        view.isApplication = order.has("framework") && !isKotlin && ApplicationTests.suits(own, targets, makers);
        ValueGenerator generator = view.isApplication
                ? new RealisticValues(view, project, load(order.all("support")), order, new Samples(this::samplesOf))
                : new ValueGenerator(view, makers, order.has("mocks"), order.has("injects"));
        teach(generator.scalars, own);
        List<String> named = own.stream()
                .flatMap(type -> classes.constantsOf(type).stream())
                .flatMap(it -> Stream.ofNullable(it instanceof Type type ? type.getClassName() : null))
                .toList();
        load(named).stream().filter(view::sees).forEach(generator.classLiterals::add);
        Promises promises = new Promises(order, view, project);
        Map<Op, String> obstacles = Map.of();
        if (generator instanceof RealisticValues values) {
            ApplicationTests tests = new ApplicationTests(values, order, promises, own, project);
            List<Op> inOrder = targets.stream()
                    .filter(op -> own.contains(op.member.getDeclaringClass()))
                    .sorted(Comparator.comparing(op -> order.all("method").indexOf(op.label())))
                    .toList();
            tests.write(inOrder).forEach(test -> test.send(channel));
            obstacles = tests.obstacles;
        } else if (!targets.isEmpty()) {
            BitSet probes = new BitSet();
            own.forEach(type -> probes.or(classes.probesOf(type)));
            Search search = new Search(generator, targets, probes);
            List<String[]> cases =
                    order.all("case").stream().map(it -> it.split("\t", 3)).toList();
            send(pin(search.explore(cases), search, promises));
            obstacles = search.obstacles;
        }
        obstacles.forEach((op, obstacle) -> {
            if (own.contains(op.member.getDeclaringClass())) {
                channel.note("obstacle", op.label(), op.isBanned ? "waits too long" : obstacle);
            }
        });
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
                && !(order.has("framework") && isPlumbing(op))
                // A method that only names its view still answers a request.
                && (!order.all("trivial").contains(op.label())
                        || Stereotypes.isController(op.owner.raw()) && !isKotlin);
    }

    /** In an application, nobody tests wiring, Object's own methods, or a constructor that only stores its arguments. */
    private boolean isPlumbing(Op op) {
        return Stereotypes.isConfiguration(op.owner.raw())
                || op.name.matches("toString|equals|hashCode")
                || Modifier.isProtected(op.member.getModifiers()) && Stereotypes.isEntity(op.owner.raw())
                || op.style == Op.Style.CONSTRUCTOR && !order.all("deciding").contains(op.label());
    }

    /** What an enum, a record, a data class or Lombok's class has without anyone writing it. */
    private boolean isCompilerMade(Op op) {
        boolean isOfRecord = order.has("framework") && op.owner.raw().isRecord() && op.hasReceiver();
        return op.owner.raw().isEnum() && op.name.matches("values|valueOf|entries")
                || (order.has("generated") || isOfRecord || op.name.matches("equals|hashCode|toString"))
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
        samplesOf(patterns.toArray(String[]::new)).forEach(scalars::learnSample);
    }

    /** Texts that the regular expressions may accept, and the examples of the unit's comments. */
    private List<String> samplesOf(String... patterns) {
        try {
            channel.send(
                    Stream.concat(Stream.of("samples"), Stream.of(patterns)).toArray(String[]::new));
            return channel.receive();
        } catch (IOException closed) {
            throw new UncheckedIOException(closed);
        }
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

    private List<RegressionCase> pin(List<Value> calls, Search search, Promises promises) {
        Set<Op> asked = new HashSet<>();
        List<RegressionCase> tests = new ArrayList<>();
        for (Value call : calls) {
            RegressionCase pinned = RegressionCase.of(() -> new RegressionCase(call.copy(), view, asked));
            // That a check lets something through is worth a test, if it is known to refuse something else.
            if (pinned != null
                    && promises.check(pinned)
                    && (pinned.assertsSomething() || search.throwing.contains(call.op()))) {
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
            new WrittenTest(titles.of(test), renderer, false).send(channel);
        }
    }
}
