package io.antigen.explorer;

import io.antigen.explorer.Edits.Edit;
import io.antigen.explorer.Scenarios.Scenario;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The tests of a class of an application: a controller, a service, a validator or an entity. */
final class ApplicationTests {
    /** For each op that gets no test, why. */
    final Map<Op, String> obstacles = new LinkedHashMap<>();

    private final RealisticValues values;
    private final Order order;
    private final Promises promises;
    private final Scenarios scenarios;
    /** Null for what is no controller. */
    private final Web web;

    ApplicationTests(
            RealisticValues values, Order order, Promises promises, List<Class<?>> own, List<Class<?>> project) {
        this.values = values;
        this.order = order;
        this.promises = promises;
        ProbedClasses classes = values.view.classes;
        BitSet probes = new BitSet();
        own.forEach(type -> probes.or(classes.probesOf(type)));
        List<Class<?>> caught = own.stream()
                .flatMap(type -> classes.caughtBy(type).stream())
                .distinct()
                .flatMap(name -> classes.find(name).stream())
                .toList();
        scenarios = new Scenarios(values, new Edits(values, caught), probes, this::promised);
        values.user.prepareFor(own);
        web = own.stream().anyMatch(Stereotypes::isController)
                ? Web.open(values, project).orElse(null)
                : null;
    }

    /** A helper of plain texts and numbers is explored as a library's class is. */
    static boolean suits(List<Class<?>> own, List<Op> targets, Factories makers) {
        Stream<Class<?>> used = targets.stream()
                .flatMap(op -> op.takes.stream())
                .map(kind ->
                        ValueGenerator.isGroup(kind.raw()) ? kind.argument(0).raw() : kind.raw());
        return own.stream().anyMatch(it -> Stereotypes.isComponent(it) || Stereotypes.isCallback(it))
                || used.anyMatch(it -> Stereotypes.isEntity(it) || makers.isCollaborator(it));
    }

    private List<Edit> promised(Value call) {
        List<Edit> edits = new ArrayList<>();
        for (String line : order.all("case")) {
            String[] each = line.split("\t", 3);
            Value changed =
                    each[0].equals(call.op().name) ? new Variations(values).inCase(call, each[1], each[2]) : null;
            if (changed != null && promises.appliesTo(changed)) {
                edits.add(new Edit(
                        "when " + each[1] + " is "
                                + each[2].replace("\"\"", "empty").replace("-", "minus "),
                        changed));
            }
        }
        return edits;
    }

    List<WrittenTest> write(List<Op> candidates) {
        List<Op> targets = candidates.stream().filter(this::deservesTests).toList();
        // All requests are read first, since each may add to the set-up that they share.
        Map<Op, Optional<Request>> requests = new HashMap<>();
        targets.forEach(op -> requests.put(op, web == null ? Optional.empty() : Requests.of(op, values, web)));
        List<List<Scenario>> found =
                targets.stream().map(op -> explore(op, requests.get(op))).toList();
        Map<Scenario, ScenarioCase> tests = new LinkedHashMap<>();
        Map<Op, ScenarioCase> mainPaths = new HashMap<>();
        for (Scenario scenario : scenarios.choose(found, promises::appliesTo)) {
            Op op = scenario.run().call.op();
            ScenarioCase test = testOf(scenario, mainPaths.get(op));
            if (test == null || !promises.check(test) || isConstant(scenario, found)) {
                continue;
            }
            if (scenario.conditions().isEmpty()) {
                mainPaths.put(op, test);
            }
            boolean canRefuse = found.stream()
                    .flatMap(List::stream)
                    .anyMatch(it -> it.run().call.op() == op && it.run().thrown != null);
            if (test.assertsSomething() || canRefuse && op.isVoid()) {
                tests.put(scenario, test);
            }
        }
        return render(tests, targets);
    }

    /** Setting the value that is there already shows nothing, so a main path starts from another where it can. */
    private ScenarioCase testOf(Scenario scenario, ScenarioCase mainPath) {
        Value call = scenario.run().call;
        Function<Run, ScenarioCase> pin =
                run -> RegressionCase.of(() -> new ScenarioCase(run.call.copy(), values, mainPath));
        ScenarioCase test = pin.apply(scenario.run());
        if (test == null
                || !scenario.conditions().isEmpty()
                || !test.changes.isEmpty()
                || !call.op().hasReceiver()) {
            return test;
        }
        Predicate<Value> hasOtherArgument =
                it -> it.parts().get(0) == call.parts().get(0);
        Predicate<Value> isWanted =
                it -> !states(it).equals(states(call)) || !test.assertsSomething() && hasOtherArgument.test(it);
        return scenarios
                .alike(scenario.run(), isWanted)
                .map(pin)
                .filter(it -> it != null && !it.changes.isEmpty())
                .findFirst()
                .orElse(test);
    }

    /** The flags and constants of the call's objects. */
    private static List<Object> states(Value call) {
        return call.slots().stream()
                .filter(it -> it.parent().form() == Value.Form.CALL && it.parent() != call)
                .map(it -> it.value().data())
                .filter(it -> it instanceof Boolean || it instanceof Enum<?>)
                .toList();
    }

    /** A question with no parameter and one answer, such as {@code return true}, has nothing to test. */
    private static boolean isConstant(Scenario scenario, List<List<Scenario>> found) {
        Run run = scenario.run();
        return run.call.op().arity() == 0
                && run.objects.get(run.call) instanceof Boolean
                && run.received.isEmpty()
                && found.stream()
                        .anyMatch(it -> it.size() == 1 && it.get(0).run().call.op() == run.call.op());
    }

    /** Spring calls a controller's other methods on the way to one that handles a request. */
    private boolean deservesTests(Op op) {
        if (web != null
                && op.member instanceof Method method
                && web.annotation(method, "RequestMapping").isPresent()) {
            return true;
        }
        return order.all("method").contains(op.label())
                && !order.all("trivial").contains(op.label())
                && !View.isInjected(op)
                && !(web != null && View.isMarked((Executable) op.member, List.of("ModelAttribute", "InitBinder")));
    }

    /** A method that no request gets through is called directly. */
    private List<Scenario> explore(Op op, Optional<Request> request) {
        List<Scenario> found = request.map(scenarios::of).orElse(List.of());
        if (found.stream()
                .anyMatch(
                        it -> Scenarios.isSuccess(it.run()) || it.conditions().isEmpty() && it.run().thrown != null)) {
            return found;
        }
        List<Scenario> direct = scenarios.of(op);
        if (direct.isEmpty() && found.isEmpty()) {
            obstacles.put(op, scenarios.obstacles.get(op));
        }
        return direct.isEmpty() ? found : direct;
    }

    private List<WrittenTest> render(Map<Scenario, ScenarioCase> tests, List<Op> targets) {
        ScenarioTitles titles = new ScenarioTitles(targets, tests, values.view);
        Map<String, Class<?>> typesByName = new HashMap<>();
        // A library's class of the same name is the one to spell out in full.
        targets.stream()
                .flatMap(op -> List.copyOf(values.view.classes.usedBy(op.owner.raw())).stream())
                .flatMap(name -> values.view.classes.find(name).stream())
                .filter(it -> it.getEnclosingClass() == null)
                .forEach(it -> typesByName.putIfAbsent(it.getSimpleName(), it));
        Map<String, String> helperNames = new HashMap<>();
        List<WrittenTest> written = new ArrayList<>();
        tests.forEach((scenario, test) -> {
            Web used =
                    web != null && Stereotypes.isController(test.call.op().owner.raw()) ? web : null;
            ScenarioRenderer renderer = new ScenarioRenderer(test, order, typesByName, helperNames, values, used);
            values.user.write(renderer);
            written.add(new WrittenTest(
                    titles.of(scenario), renderer.write(), scenario.conditions().isEmpty()));
        });
        return written;
    }
}
