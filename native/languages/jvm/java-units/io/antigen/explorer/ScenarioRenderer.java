package io.antigen.explorer;

import io.antigen.explorer.Value.Form;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** An application's test in Java: the class under test and its mocks are fields, and fixtures are helper methods. */
final class ScenarioRenderer extends JavaRenderer {
    private final Fixtures fixtures;
    /** Null for what is no controller. */
    private final Web web;
    /** The name of each helper of the class, by its body. */
    private final Map<String, String> helperNames;
    /** The value that this renderer spells out, as the body of a helper. */
    private Value spelledOut;

    ScenarioRenderer(
            RegressionCase test,
            Order order,
            Map<String, Class<?>> typesByName,
            Map<String, String> helperNames,
            RealisticValues values,
            Web web) {
        super(test, values.view, order, typesByName);
        this.fixtures = values.fixtures;
        this.web = web;
        this.helperNames = helperNames;
    }

    private ScenarioRenderer(ScenarioRenderer outer) {
        super(outer.test, outer.view, outer.order, outer.typesByName);
        fixtures = outer.fixtures;
        web = outer.web;
        helperNames = outer.helperNames;
    }

    @Override
    String part(Value value, String parameter) {
        if (value.form() == Form.ARGUMENT) {
            return variables.get(test.call.parts().get((Integer) value.data()));
        }
        if (variables.containsKey(value)) {
            return variables.get(value);
        }
        boolean isData = fixtures.isData(value.kind());
        if (spelledOut == null
                && !isData
                && test.call.op().hasReceiver()
                && value == test.call.parts().get(0)) {
            return subject(value);
        }
        Optional<Fixtures.Match> match =
                value == spelledOut ? Optional.empty() : fixtures.match(value, wanted::contains);
        if (match.isEmpty()) {
            boolean isNamedByType = isData || spelledOut != null && value.form() == Form.CALL;
            return super.part(value, isNamedByType ? "" : parameter);
        }
        Fixtures.Fixture found = match.get().fixture();
        String call =
                helper(found.name(), type(value.kind()), "", found.value(), inner -> inner.part(found.value(), ""))
                        + "()";
        if (match.get().extraSteps().isEmpty() && !wanted.contains(value)) {
            return call;
        }
        String name = name(noun(value.kind()));
        lines.add(declaration(value.kind(), name, call));
        variables.put(value, name);
        writeSteps(match.get().extraSteps(), name);
        return name;
    }

    /** Declares the mocks, the class under test and its MockMvc, as fields. */
    private String subject(Value value) {
        List<Value> own = new ArrayList<>();
        declareMocks(value, "", own);
        ScenarioRenderer inner = innerFor(value, own);
        String made = inner.part(value, "");
        if (inner.lines.isEmpty()) {
            absorb(inner);
        } else {
            List<String> parameters = map(own, mock -> type(mock.kind()) + " " + variables.get(mock));
            String name = "create" + value.kind().raw().getSimpleName();
            made = declare(name, type(value.kind()), String.join(", ", parameters), inner, made)
                    + listed(map(own, variables::get));
        }
        String name = name(noun(value.kind()));
        fixture.add(declaration(value.kind(), name, made));
        variables.put(value, name);
        if (web != null) {
            fixture.add(use(Web.TESTING + "MockMvc") + " " + name("mockMvc") + " = "
                    + new RequestRenderer(this).setUp(web, name) + ";");
        }
        return name;
    }

    private void declareMocks(Value value, String parameter, List<Value> own) {
        if (value.form() == Form.MOCK) {
            String name = name(parameter.length() > 2 ? parameter : noun(value.kind()));
            fixture.add(declaration(value.kind(), name, mock(value.kind())));
            variables.put(value, name);
            mocks.add(value);
            own.add(value);
            return;
        }
        for (int place = 0; place < value.parts().size(); place++) {
            declareMocks(
                    value.parts().get(place),
                    value.form() == Form.CALL ? value.op().names.get(place) : parameter,
                    own);
        }
    }

    private ScenarioRenderer innerFor(Value value, List<Value> parameters) {
        ScenarioRenderer inner = new ScenarioRenderer(this);
        inner.spelledOut = value;
        parameters.forEach(it -> inner.variables.put(it, inner.name(variables.get(it))));
        return inner;
    }

    /** Adds a static method whose body {@code result} writes, and returns its name. */
    String helper(String wish, String type, String parameters, Value value, Function<ScenarioRenderer, String> result) {
        ScenarioRenderer inner = innerFor(value, List.of());
        return declare(wish, type, parameters, inner, result.apply(inner));
    }

    private String declare(String wish, String type, String parameters, ScenarioRenderer inner, String result) {
        absorb(inner);
        inner.lines.add("return " + result + ";");
        String body = "(" + parameters + ")" + (inner.checked().isEmpty() ? "" : " throws Exception") + " {\n    "
                + String.join("\n    ", inner.lines) + "\n}";
        String name = wish;
        for (int number = 2; !helperNames.containsKey(wish + body) && helperNames.containsValue(name); number++) {
            name = wish + number;
        }
        helperNames.putIfAbsent(wish + body, name);
        helpers.add("private static " + type + " " + helperNames.get(wish + body) + body);
        return helperNames.get(wish + body);
    }

    private void absorb(ScenarioRenderer inner) {
        imports.addAll(inner.imports);
        helpers.addAll(inner.helpers);
        used.addAll(inner.used);
    }

    @Override
    boolean isOfSubject(Value mock) {
        return false;
    }

    /** In the order in which the code asks. */
    @Override
    void writeAllStubs() {
        Set<Value> written = Collections.newSetFromMap(new IdentityHashMap<>());
        for (RegressionCase.Interaction call : test.interactions) {
            Value stub = call.mock().stubOf(call.op());
            if (stub != null
                    && mocks.stream().anyMatch(it -> it == call.mock())
                    && written.add(stub.parts().get(call.answer()))) {
                writeStub(call.mock(), stub, call.answer());
            }
        }
    }

    @Override
    String stubbing(String mock, Op op, List<String> arguments, Value answer) {
        if (answer.isNull() && RegressionCase.isCommand(op)) {
            return null;
        }
        if (answer.form() == Form.ECHO && answer.data() == null && arguments.get(0) != null && !op.isVoid()) {
            return stub(mock, op, arguments, arguments.get(0), false);
        }
        if (answer.form() != Form.ECHO || answer.data() == null) {
            return super.stubbing(mock, op, arguments, answer);
        }
        Value step = (Value) answer.data();
        Kind entity = step.op().owner;
        String name = helper(
                "with" + entity.raw().getSimpleName() + "Id",
                type(entity),
                type(entity) + " " + noun(entity),
                step,
                inner -> {
                    inner.writeSteps(List.of(step), noun(entity));
                    return noun(entity);
                });
        String lambda = "(call -> " + name + "(call.getArgument(0)))";
        return op.isVoid()
                ? mockito("doAnswer") + lambda + ".when(" + mock + ")" + matchers(op, arguments) + ";"
                : mockito("when") + "(" + mock + matchers(op, arguments) + ").thenAnswer" + lambda + ";";
    }

    @Override
    String call(Value call, List<String> parts) {
        return call.op() instanceof Request ? new RequestRenderer(this).perform(call) : super.call(call, parts);
    }

    @Override
    void writeAct(String act) {
        if (test.call.op() instanceof Request) {
            lines.add(act + new RequestRenderer(this).expectations(test.expectations) + ";");
            lines.add("");
        } else {
            super.writeAct(act);
        }
    }

    /** MockMvc wraps what a controller throws. */
    @Override
    List<String> throwing(Class<?> type, String call, String message) {
        used.remove(test.call.op());
        if (!(test.call.op() instanceof Request)) {
            return super.throwing(type, call, message);
        }
        if (hasAssertJ) {
            return List.of(assertJ("assertThatThrownBy") + "(() -> " + call + ")\n        .hasCauseInstanceOf("
                    + type(type) + ".class)"
                    + (message == null ? "" : "\n        .hasMessageContaining(" + message + ")") + ";");
        }
        List<String> checks = new ArrayList<>(List.of(
                "Exception thrown = " + junit("assertThrows") + "(Exception.class, () -> " + call + ");",
                "",
                narrowing(type, "thrown.getCause()") + ";"));
        checks.addAll(
                message == null
                        ? List.of()
                        : List.of(junit("assertEquals") + "(" + message + ", thrown.getCause().getMessage());"));
        return checks;
    }

    @Override
    void writeVerifications() {
        super.writeVerifications();
        for (RegressionCase.Interaction each : test.skipped) {
            used.add(each.op());
            List<String> any = map(each.arguments(), argument -> null);
            lines.add(mockito("verify") + "(" + variables.get(each.mock()) + ", " + mockito("never") + "())"
                    + matchers(each.op(), any) + ";");
        }
        List<Value> named = test.captured().stream()
                .filter(it -> variables.containsKey(it) && factsOn(it) > 1)
                .toList();
        for (Value argument : named) {
            boolean isSaved = test.interactions.stream()
                    .anyMatch(it ->
                            it.arguments().contains(argument) && it.op().name.matches("(save|persist).*"));
            String noun = noun(argument.kind());
            String name = name(!isSaved ? noun : named.size() > 1 ? Words.camel("saved " + noun) : "saved");
            lines.add(declaration(argument.kind(), name, variables.get(argument)));
            variables.put(argument, name);
        }
    }

    private long factsOn(Value subject) {
        return test.facts.stream().filter(fact -> fact.mentions(subject)).count();
    }

    @Override
    String equality(Fact fact, String actual, String expected) {
        Value value = fact.expected();
        Kind kind = fact.actual().kind();
        if (value.form() == Form.PRESENT) {
            return hasAssertJ
                    ? assertJ("assertThat") + "(" + actual + ").isNotNull();"
                    : junit("assertNotNull") + "(" + actual + ");";
        }
        if (value.isReference()) {
            return sameness(actual, expected);
        }
        if (hasAssertJ
                && value.form() == Form.GROUP
                && !value.parts().isEmpty()
                && (kind.is(Iterable.class) || kind.is(Optional.class))) {
            String check = kind.is(Optional.class)
                    ? "contains"
                    : value.kind().is(List.class) ? "containsExactly" : "containsOnly";
            return assertJ("assertThat") + "(" + actual + ")." + check + listed(map(value.parts(), this::expression))
                    + ";";
        }
        boolean isSize =
                fact.actual().data() instanceof Op op && op.name.equals("size") && Factories.isJdks(op.owner.raw());
        return hasAssertJ && isSize
                ? assertJ("assertThat") + "(" + expression(fact.actual().parts().get(0)) + ").hasSize(" + expected
                        + ");"
                : super.equality(fact, actual, expected);
    }
}
