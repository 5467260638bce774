package io.antigen.explorer;

import io.antigen.explorer.RegressionCase.Interaction;
import io.antigen.explorer.Value.Form;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import javax.lang.model.SourceVersion;

/** Writes one test's body: arrange, act, assert. A subclass knows a language and its libraries. */
abstract class Renderer {
    private static final int MAX_INLINE_LENGTH = 50;
    private static final Set<String> KOTLINS_WORDS =
            Set.of("object", "in", "is", "as", "fun", "val", "var", "when", "it");

    /** Static ones start with "static ". */
    final Set<String> imports = new TreeSet<>();
    /** Declarations that every test of the class may have in common. */
    final List<String> fixture = new ArrayList<>();

    /** Whole methods that it calls, and that other tests may share. */
    final Set<String> helpers = new LinkedHashSet<>();

    final List<String> lines = new ArrayList<>();
    final Set<Op> used = new LinkedHashSet<>();

    final View view;
    final Order order;
    final RegressionCase test;
    final Map<String, Class<?>> typesByName;
    final Map<Value, String> variables = new IdentityHashMap<>();
    final Set<Value> wanted = Collections.newSetFromMap(new IdentityHashMap<>());
    private final Set<String> names = new HashSet<>();
    private final Set<String> shared = new HashSet<>();
    final List<Value> mocks = new ArrayList<>();

    /** {@code typesByName} is shared by a class's tests, so that one simple name means one type. */
    Renderer(RegressionCase test, View view, Order order, Map<String, Class<?>> typesByName) {
        this.test = test;
        this.view = view;
        this.order = order;
        this.typesByName = typesByName;
    }

    abstract String literal(Value value);

    abstract String group(Value group, List<String> items);

    abstract String call(Value call, List<String> parts);

    abstract String lambda(int parameters, String result);

    abstract String mock(Kind kind);

    abstract String declaration(Kind kind, String name, String value);

    abstract String statement(String expression);

    /** An answer of null hands back the argument. Among the arguments, null is any. */
    abstract String stub(String mock, Op op, List<String> arguments, String answer, boolean throwsIt);

    abstract String verification(String mock, Op op, List<String> arguments, int times);

    abstract String noCalls(String mock);

    /** Returns the declaration, what captures the argument, and what reads it. */
    abstract List<String> captor(Kind kind, String name);

    abstract String equality(Fact fact, String actual, String expected);

    abstract String sameness(String actual, String expected);

    /** An expression that gives the exception, or with {@code message}, a whole statement. */
    abstract List<String> throwing(Class<?> type, String call, String message);

    abstract String narrowing(Class<?> type, String call);

    abstract String completing(String call);

    final Renderer write() {
        Value call = test.call;
        test.facts.forEach(fact -> want(fact.actual()));
        test.facts.forEach(fact -> want(fact.expected()));
        test.expectations.forEach(it -> it.expected().forEach(this::want));
        call.slots().stream()
                .filter(it -> it.value().form() == Form.ARGUMENT)
                .forEach(it -> wanted.add(call.parts().get((Integer) it.value().data())));
        test.interactions.stream()
                .flatMap(it -> it.arguments().stream())
                .filter(it -> it != null)
                .forEach(this::want);
        wanted.addAll(test.returned == null ? List.of() : List.of(test.returned));
        if (call.op().hasReceiver()
                && call.parts().get(0).form() == Form.CALL
                && !call.parts().get(0).parts().isEmpty()) {
            wanted.add(call.parts().get(0));
        }
        String act = expression(call);
        writeAllStubs();
        pause();
        boolean isInline = test.facts.size() == 1
                && test.facts.get(0).actual() == test.result
                && test.verified().isEmpty()
                && act.length() < 70;
        if (test.thrown != null) {
            lines.addAll(throwing(
                    test.thrown,
                    act,
                    test.facts.isEmpty() ? null : literal(test.facts.get(0).expected())));
        } else if (!test.assertsSomething()) {
            lines.add(completing(act));
        } else if (isInline) {
            variables.put(call, act);
        } else {
            writeAct(act);
        }
        writeChecks();
        while (lines.get(lines.size() - 1).isEmpty()) {
            lines.remove(lines.size() - 1);
        }
        return this;
    }

    private void want(Value value) {
        if (value.form() == Form.SAME) {
            wanted.add((Value) value.data());
        }
        value.parts().forEach(this::want);
    }

    void writeAct(String act) {
        String made = act;
        if (test.isNarrowed) {
            String whole = name("result");
            lines.add(declaration(test.call.kind(), whole, act));
            pause();
            made = narrowing(test.result.kind().raw(), whole);
        }
        if (wanted.contains(test.call) || test.returned != null) {
            boolean isObject = !Factories.isJdks(test.result.kind().raw())
                    && test.returned == null
                    && !test.call.op().isFluent();
            String name =
                    name(isObject && !names.contains(noun(test.result.kind())) ? noun(test.result.kind()) : "result");
            lines.add(declaration(test.result.kind(), name, made));
            variables.put(test.call, name);
        } else {
            lines.add(statement(made));
        }
        if (!test.isNarrowed) {
            pause();
        }
    }

    private void writeChecks() {
        if (test.returned != null) {
            lines.add(sameness(variables.get(test.call), variables.get(test.returned)));
        }
        writeVerifications();
        test.untouched().forEach(mock -> lines.add(noCalls(variables.get(mock))));
        for (Fact fact : test.thrown == null ? test.facts : List.<Fact>of()) {
            String expected = expression(fact.expected());
            lines.add(equality(fact, expression(fact.actual()), expected));
        }
    }

    void writeVerifications() {
        Map<String, Interaction> once = new LinkedHashMap<>();
        Map<String, Integer> times = new HashMap<>();
        for (Interaction each : test.interactions) {
            String key = variables.get(each.mock()) + each.op().member + each.arguments();
            times.merge(key, 1, Integer::sum);
            if (test.verified().contains(each)) {
                once.putIfAbsent(key, each);
            }
        }
        once.forEach((key, each) -> {
            used.add(each.op());
            lines.add(verification(
                    variables.get(each.mock()), each.op(), map(each.arguments(), this::matched), times.get(key)));
        });
    }

    private String matched(Value argument) {
        if (argument == null || argument.form() != Form.CAPTURED) {
            return argument == null ? null : expression(argument);
        }
        List<String> captor = captor(argument.kind(), name(noun(argument.kind()) + "Captor"));
        lines.add(captor.get(0));
        variables.put(argument, captor.get(2));
        return captor.get(1);
    }

    void writeAllStubs() {
        for (int place = 0; place < mocks.size(); place++) {
            writeStubs(mocks.get(place));
        }
    }

    private void writeStubs(Value mock) {
        for (Value stub : mock.parts()) {
            for (int answer = 0; answer < stub.parts().size(); answer++) {
                writeStub(mock, stub, answer);
            }
        }
    }

    final void writeStub(Value mock, Value stub, int number) {
        List<Interaction> calls = test.interactions.stream()
                .filter(it -> it.mock() == mock && it.op() == stub.op() && it.answer() == number)
                .toList();
        if (calls.isEmpty()) {
            return;
        }
        List<String> arguments = new ArrayList<>();
        for (Value argument : calls.get(0).arguments()) {
            int place = arguments.size();
            boolean isKnown = argument != null
                    && argument.form() != Form.CAPTURED
                    && !argument.has(it -> it.form() == Form.SAME && !variables.containsKey((Value) it.data()))
                    && calls.stream()
                            .allMatch(it -> argument.equals(it.arguments().get(place)));
            arguments.add(isKnown ? expression(argument) : null);
        }
        String line =
                stubbing(variables.get(mock), stub.op(), arguments, stub.parts().get(number));
        if (line != null) {
            used.add(stub.op());
            lines.add(line);
        }
    }

    /** Null if the answer needs no stub. */
    String stubbing(String mock, Op op, List<String> arguments, Value answer) {
        boolean throwsIt = answer.form() == Form.THROW;
        String given = answer.form() == Form.ECHO
                ? null
                : answer.form() == Form.SELF
                        ? mock
                        : part(throwsIt ? answer.parts().get(0) : answer, "");
        return stub(mock, op, arguments, given, throwsIt);
    }

    /** The checked exceptions of what it calls. */
    List<Class<?>> checked() {
        return used.stream()
                .flatMap(op -> op.thrown().stream())
                .filter(type -> !RuntimeException.class.isAssignableFrom(type) && !Error.class.isAssignableFrom(type))
                .distinct()
                .toList();
    }

    private void pause() {
        if (!lines.isEmpty()) {
            lines.add("");
        }
    }

    /** Gives it a variable if it needs one, or reads better so. */
    String part(Value value, String parameter) {
        if (value.form() == Form.SELF || value.form() == Form.SAME || value.form() == Form.CAPTURED) {
            return expression(value);
        }
        boolean isPrepared = value.form() == Form.PREPARED;
        String code = isPrepared ? expression(value.parts().get(0)) : expression(value);
        boolean isLong = code.length() > MAX_INLINE_LENGTH && !parameter.isEmpty() && value.form() == Form.CALL;
        if (!isPrepared && !isLong && !wanted.contains(value) && value.form() != Form.MOCK) {
            return code;
        }
        String name = name(parameter.length() > 2 ? parameter : noun(value.kind()));
        Value made = isPrepared ? value.parts().get(0) : value;
        boolean isShared = value.form() == Form.MOCK && isOfSubject(value) && !isAskedEarly(value)
                || value == test.call.parts().get(0)
                        && made.form() == Form.CALL
                        && !isPrepared
                        && made.parts().stream().anyMatch(it -> shared.contains(variables.get(it)))
                        && made.parts().stream()
                                .allMatch(it -> shared.contains(variables.get(it))
                                        || !it.has(inner -> variables.containsKey(inner)));
        (isShared ? fixture : lines).add(declaration(value.kind(), name, code));
        shared.addAll(isShared ? Set.of(name) : Set.of());
        variables.put(value, name);
        variables.put(made, name);
        if (value.form() == Form.MOCK && isAskedEarly(value)) {
            writeStubs(value);
        } else if (value.form() == Form.MOCK) {
            mocks.add(value);
        }
        writeSteps(value.steps(), name);
        return name;
    }

    final void writeSteps(List<Value> steps, String name) {
        for (Value step : steps) {
            Value self = step;
            while (self.form() != Form.SELF) {
                self = self.parts().get(0);
            }
            variables.put(self, name);
            lines.add(statement(expression(step)));
        }
    }

    /** Whether it must have its stubs before the call, while the test still makes its objects. */
    final boolean isAskedEarly(Value mock) {
        return test.askedEarly.contains(mock);
    }

    boolean isOfSubject(Value mock) {
        return test.call.op().hasReceiver() && test.call.parts().get(0).has(part -> part == mock);
    }

    final String expression(Value value) {
        List<String> parts = new ArrayList<>();
        return switch (value.form()) {
            case LITERAL -> literal(value);
            case CALL -> {
                used.add(value.op());
                value.parts()
                        .forEach(part -> parts.add(part(part, value.op().names.get(parts.size()))));
                yield call(value, parts);
            }
            case GROUP -> group(value, map(value.parts(), part -> part(part, "")));
            case MOCK -> mock(value.kind());
            case LAMBDA -> lambda(
                    ValueGenerator.abstractMethod(value.kind().raw()).getParameterCount(),
                    value.parts().isEmpty() ? null : part(value.parts().get(0), ""));
            case PREPARED -> part(value, "");
            case SAME -> variables.get((Value) value.data());
            default -> variables.get(value);
        };
    }

    static String noun(Kind kind) {
        String words = Words.of(kind.raw().getSimpleName()).replaceFirst(" impl$|(?<=^response) entity$", "");
        return Words.camel(words.length() > 14 ? words.replaceFirst(" dto$", "").replaceFirst(".* ", "") : words);
    }

    final String name(String wish) {
        String stem = SourceVersion.isName(wish) && !KOTLINS_WORDS.contains(wish) ? wish : Words.camel("a " + wish);
        String name = stem;
        for (int number = 2; !names.add(name); number++) {
            name = number == 2 ? Words.camel("other " + stem) : stem + number;
        }
        return name;
    }

    /** Imports it, unless its simple name is taken. */
    final String type(Class<?> type) {
        if (type.isPrimitive()) {
            return type.getName();
        }
        if (type.getEnclosingClass() != null) {
            return type(type.getEnclosingClass()) + "." + type.getSimpleName();
        }
        if (typesByName.computeIfAbsent(type.getSimpleName(), name -> type) != type) {
            return type.getName();
        }
        if (!type.getPackageName().equals(view.home) && !type.getPackageName().equals("java.lang")) {
            imports.add(type.getName());
        }
        return type.getSimpleName();
    }

    /** Imports it, and returns its last name. */
    final String use(String imported) {
        imports.add(imported);
        return imported.substring(imported.lastIndexOf('.') + 1);
    }

    static boolean isNullOrFlag(Fact fact) {
        return fact.expected().isNull()
                || fact.expected().data() instanceof Boolean
                        && fact.actual().kind().boxed() == Boolean.class;
    }

    /** What follows AssertJ's {@code assertThat}. It is the same in Java and in Kotlin. */
    static String assertJCheck(Fact fact, String expected) {
        if (isNullOrFlag(fact)) {
            return "." + Words.camel("is " + expected) + "()";
        }
        boolean isEmpty = Literals.isBlank(fact.expected())
                && (fact.expected().form() == Form.GROUP || fact.actual().kind().raw() == String.class);
        return isEmpty ? ".isEmpty()" : ".isEqualTo(" + expected + ")";
    }

    static <T> List<String> map(List<T> items, Function<T, String> spell) {
        return items.stream().map(spell).collect(Collectors.toList());
    }

    static String listed(List<String> items) {
        return "(" + String.join(", ", items) + ")";
    }

    static String quoted(String text, char quote, String alsoEscaped) {
        StringBuilder quoted = new StringBuilder().append(quote);
        for (char letter : text.toCharArray()) {
            int place = "\n\r\t\b".indexOf(letter);
            if (place >= 0 || letter == quote || letter == '\\' || alsoEscaped.indexOf(letter) >= 0) {
                quoted.append('\\').append(place >= 0 ? "nrtb".charAt(place) : letter);
            } else {
                quoted.append(letter < ' ' || letter > '~' ? String.format("\\u%04x", (int) letter) : letter);
            }
        }
        return quoted.append(quote).toString();
    }
}
