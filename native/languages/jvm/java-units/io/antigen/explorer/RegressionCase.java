package io.antigen.explorer;

import io.antigen.explorer.Observer.Fact;
import io.antigen.explorer.Value.Form;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TimeZone;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A call, and what a test can rely on it to do. */
final class RegressionCase {
    /** A call that a mock received. An argument is null where any will do. */
    record Interaction(Value mock, Op op, List<Value> arguments, boolean isInAct, int answer) {}

    /** The first words of the methods that are called for their effect. */
    static final String COMMANDS = "save|send|put|add|update|delete|remove|publish|insert|store|charge|create|persist|merge";

    /** Each field that an application copies needs a check of its own. */
    private static final int MAX_OF_ENTITY = 8;

    private static final int MAX_OF_RESULT = 6;
    private static final int MAX_OF_CHANGE = 3;
    /** Odd steps, so that the hour, the weekday, the month and the year all change. */
    private static final Duration STEP = Duration.ofDays(128).plusHours(7).plusMinutes(11);

    final Value call;
    /** The call's result, or its exception, as the type that a test sees it as. */
    Value result;

    Class<?> thrown;
    /** Whether the result is of a subtype that the test should name. */
    boolean isNarrowed;
    /** What the call was given, and hands back. */
    Value returned;

    /** The sentence of a doc comment that it follows. Null for a record of what the code did. */
    String source;

    final List<Fact> facts = new ArrayList<>();
    final List<Interaction> interactions = new ArrayList<>();
    final List<Exchange.Expectation> expectations = new ArrayList<>();
    /** The calls that the main path makes for their effect, and that this case does not. */
    final List<Interaction> skipped = new ArrayList<>();

    private final View view;
    /** The questions that earlier tests have had a telling answer to. */
    private final Set<Op> asked;
    /** Null for a library. */
    private final Fixtures fixtures;

    private RegressionCase(Value call, View view, Set<Op> asked, Fixtures fixtures) {
        this.fixtures = fixtures;
        this.call = call;
        this.view = view;
        this.asked = asked;
    }

    /** Null if the call does not do the same each time. */
    static RegressionCase of(Value call, View view, Set<Op> asked, Fixtures fixtures) {
        for (int attempt = 0; attempt < 20; attempt++) {
            RegressionCase pinned = new RegressionCase(call, view, asked, fixtures);
            Run run = Run.of(call, view);
            boolean isUnsteady = Trace.isUnsteady;
            if (!run.isFit()) {
                return null;
            }
            if (pinned.observe(run)) {
                boolean holds = pinned.holds(isUnsteady || Trace.isUnsteady ? 30 : 2);
                pinned.dropIdleCaptors();
                return holds ? pinned : null;
            }
        }
        return null;
    }

    /** Makes it expect the exception that the doc comment promises, in the place of what the call did. */
    void expect(Class<?> exception, String sentence) {
        thrown = exception;
        result = Value.of(Form.SAME, Kind.of(exception), call);
        isNarrowed = false;
        returned = null;
        facts.clear();
        interactions.replaceAll(it -> new Interaction(it.mock, it.op, it.arguments, false, it.answer));
        source = sentence;
    }

    void compareWith(RegressionCase mainPath) {
        for (Interaction effect : verified().isEmpty() ? mainPath.verified() : List.<Interaction>of()) {
            call.slots().stream()
                    .filter(it -> it.value().form() == Form.MOCK && it.parent().form() != Form.STUB)
                    .map(Value.Slot::value)
                    .filter(mock -> mock.kind().equals(effect.mock.kind()) && isCommand(effect.op) && skipped.isEmpty())
                    .findFirst()
                    .ifPresent(mock -> skipped.add(new Interaction(mock, effect.op, effect.arguments, true, 0)));
        }
        // Spring fills a form's object before the controller refuses it.
        if (!skipped.isEmpty() && !expectations.isEmpty()) {
            facts.clear();
        }
        // What the main path's test checks already would hide what this one is about.
        List<Fact> same = facts.stream().filter(it -> mainPath.facts.stream().anyMatch(other -> saysTheSame(it, other))).toList();
        if (thrown == null && same.size() < facts.size() && mainPath.verified().size() == verified().size()) {
            Set<Fact> repeated = Collections.newSetFromMap(new IdentityHashMap<>());
            same.stream().skip(1).forEach(repeated::add);
            facts.removeIf(repeated::contains);
            dropIdleCaptors();
        }
    }

    private void dropIdleCaptors() {
        Predicate<Value> isIdle = argument -> isCaptured(argument) && facts.stream().noneMatch(fact -> fact.actual().has(part -> part == argument));
        interactions.forEach(it -> it.arguments.replaceAll(argument -> isIdle.test(argument) ? null : argument));
    }

    private static boolean saysTheSame(Fact one, Fact other) {
        return one.path().equals(other.path()) && one.expected().kind().equals(other.expected().kind())
                && (one.expected().form() == Form.SAME || one.expected().equals(other.expected()));
    }

    static boolean isCommand(Op op) {
        return op.isVoid() || op.name.matches("(" + COMMANDS + ")([A-Z].*)?") && !op.name.matches("create.*Query");
    }

    boolean assertsSomething() {
        return thrown != null
                || !expectations.isEmpty()
                || !skipped.isEmpty()
                || isNarrowed
                || returned != null
                || !facts.isEmpty()
                || !verified().isEmpty()
                || !untouched().isEmpty();
    }

    /** The mocks that it was given and did not call, where there is nothing else to see. */
    List<Value> untouched() {
        boolean showsNothing = call.op().isVoid() && thrown == null && facts.isEmpty() && interactions.isEmpty();
        return call.parts().stream()
                .filter(it -> showsNothing && it.form() == Form.MOCK)
                .toList();
    }

    /** The calls that are made for their effect. */
    List<Interaction> verified() {
        return interactions.stream()
                .filter(it -> it.isInAct
                        && (isCommand(it.op) || it.arguments.stream().anyMatch(RegressionCase::isCaptured)))
                .toList();
    }

    private static boolean isCaptured(Value argument) {
        return argument != null && argument.form() == Form.CAPTURED;
    }

    /** Returns false if it must be done again. */
    private boolean observe(Run run) {
        Observer after = observerOf(run);
        Observer before = observerOf(new Run(call, view).arrange());
        Object object = run.objects.get(call);
        thrown = run.thrown == null ? null : visible(run.thrown.getClass());
        isNarrowed = thrown == null
                && object != null
                && object.getClass() != call.kind().raw()
                && view.classes.isOwn(object.getClass())
                && view.sees(object.getClass())
                && object.getClass().getTypeParameters().length == 0
                && after.spelled(object, call.kind()) == null;
        result = Value.of(
                Form.SAME,
                thrown != null ? Kind.of(thrown) : isNarrowed ? Kind.of(object.getClass()) : call.kind(),
                call);
        noteInteractions(run, after);
        if (thrown != null) {
            Value message = run.isThrownByTheCode ? after.plain(Jdk.message(result)) : null;
            facts.addAll(
                    message == null || message.isNull()
                            ? List.of()
                            : List.of(new Fact("", Jdk.message(result), message)));
            return true;
        }
        if (call.op().name.equals("hashCode") && call.parts().size() == 1) {
            return facts.add(new Fact("", result, call.copy()));
        }
        List<Value> given = given(run);
        returned = call.op().isVoid()
                ? null
                : given.stream()
                        .filter(value -> run.objects.get(value) == object)
                        .findFirst()
                        .orElse(null);
        if (returned != null) {
            isNarrowed = false;
            result = call.reference();
        }
        if (run.exchange() != null) {
            expectations.addAll(run.exchange().expectations(after));
        } else if (!call.op().isVoid() && returned == null) {
            List<Fact> all = after.facts(result);
            List<Fact> news = call.op().isFluent()
                    ? changes(before.facts(call.parts().get(0).reference()), all)
                    : List.of();
            choose(news.isEmpty() ? all : news, news.isEmpty() ? MAX_OF_RESULT : MAX_OF_CHANGE + 1, news.isEmpty());
        }
        for (Value value : given) {
            // That a validator finds no error is no change, and is the point of its test.
            List<Fact> earlier = SpringValues.isErrors(value.kind()) ? List.of() : before.facts(value.reference());
            choose(changes(earlier, after.facts(value.reference())), MAX_OF_CHANGE, false);
        }
        interactions.stream()
                .flatMap(it -> it.arguments.stream())
                .filter(RegressionCase::isCaptured)
                .forEach(it -> choose(after.facts(it), MAX_OF_RESULT, true));
        if (fixtures != null) {
            facts.sort(Comparator.comparing(fact -> !fact.actual().has(RegressionCase::isCaptured)));
        }
        return !after.isSpoiled && !before.isSpoiled;
    }

    private Observer observerOf(Run run) {
        Observer observer = new Observer(view, run);
        observer.known = fixtures == null ? List.of() : given(run);
        return observer;
    }

    private Class<?> visible(Class<?> type) {
        return view.sees(type) ? type : visible(type.getSuperclass());
    }

    /** The objects that the call could change, each once. */
    private List<Value> given(Run run) {
        List<Value> given = new ArrayList<>();
        Set<Value> hidden = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Value.Slot slot : call.slots()) {
            Value value = slot.value();
            Object object = run.objects.get(value);
            // What a fixture holds is made in a helper, where the test cannot name it.
            for (Value part : fixtures == null ? List.<Value>of() : fixtures.standardParts(value)) {
                part.slots().forEach(inner -> hidden.add(inner.value()));
            }
            boolean isChild = fixtures != null && slot.parent().form() == Form.CALL && slot.parent().op().name.startsWith("add") && fixtures.isData(value.kind());
            boolean isHandedOver = slot.parent() == call
                    || isChild
                    || slot.parent().form() == Form.STUB
                    || slot.parent().form() == Form.GROUP
                    || object instanceof Appendable
                    || object instanceof OutputStream;
            if ((value.form() == Form.CALL || value.form() == Form.PREPARED || value.isMutable())
                    && isHandedOver
                    && !hidden.contains(value)
                    && !Literals.canSpell(object)
                    && !(value.form() == Form.CALL && value.op().name.isEmpty())
                    && given.stream().noneMatch(other -> run.objects.get(other) == object)) {
                given.add(value);
            }
        }
        return given;
    }

    private void noteInteractions(Run run, Observer observer) {
        List<Value> given = given(run);
        for (int number = 0; number < run.received.size(); number++) {
            Run.Received received = run.received.get(number);
            boolean isOnly = run.received.stream()
                            .filter(it -> it.mock() == received.mock() && it.op() == received.op())
                            .count()
                    == 1;
            List<Value> arguments = new ArrayList<>();
            for (Object object : received.arguments()) {
                Kind kind = received.op().takes.get(arguments.size() + 1);
                Value argument = kind.raw().isArray() ? null : observer.spelled(object, kind);
                if (argument == null) {
                    argument = given.stream()
                            .filter(value -> run.objects.get(value) == object)
                            .findFirst()
                            .map(Value::reference)
                            .orElse(null);
                }
                if (argument == null && fixtures != null) {
                    argument = call.slots().stream().map(Value.Slot::value)
                            .filter(value -> value.form() == Form.MOCK && run.objects.get(value) == object)
                            .findFirst().map(Value::reference).orElse(null);
                }
                boolean isResult = run.thrown == null && object == run.objects.get(call);
                if (argument == null && isResult) {
                    argument = result;
                } else if (argument == null
                        && isOnly
                        && received.isInAct()
                        && run.thrown == null
                        && (view.classes.isOwn(kind.raw()) || fixtures != null && !Factories.isJdks(kind.raw()))
                        && kind.arguments().isEmpty()) {
                    argument = Value.of(Form.CAPTURED, kind, List.of(number, arguments.size()));
                }
                arguments.add(argument);
            }
            interactions.add(new Interaction(received.mock(), received.op(), arguments, received.isInAct(), received.answer()));
        }
    }

    private static List<Fact> changes(List<Fact> before, List<Fact> after) {
        Map<String, Value> earlier = new HashMap<>();
        before.forEach(fact -> earlier.put(fact.path(), fact.expected()));
        return after.stream()
                .filter(fact -> !fact.expected().equals(earlier.get(fact.path())))
                .toList();
    }

    private void choose(List<Fact> all, int limit, boolean wantsTelling) {
        if (fixtures != null) {
            chooseOfApplication(all, wantsTelling);
            return;
        }
        Comparator<Fact> worth = Comparator.comparing((Fact fact) -> wantsTelling && Literals.isBlank(fact.expected()))
                .thenComparing(
                        fact -> fact.path().replaceAll("\\.get\\d?(?=\\.)", "").split("\\.").length)
                .thenComparing(fact -> fact.path().endsWith(".toString")
                        && String.valueOf(fact.expected().data()).length() > 40)
                .thenComparing(fact -> asked.contains(fact.actual().data()));
        List<Fact> best = new ArrayList<>(all.stream().sorted(worth).toList());
        best.removeIf(fact -> all.size() > 1 && isListOfFields(fact));
        Set<List<Value>> lists = new HashSet<>();
        best.removeIf(fact -> !fact.expected().parts().isEmpty() && !lists.add(items(fact.expected())));
        best.subList(Math.min(limit, best.size()), best.size()).clear();
        // Once some say something, one of those that say "nothing here" is enough.
        while (wantsTelling
                && best.size() > 3
                && Literals.isBlank(best.get(best.size() - 2).expected())) {
            best.remove(best.size() - 1);
        }
        for (Fact fact : all) {
            if (best.stream().anyMatch(chosen -> chosen == fact)) {
                facts.add(fact);
                if (fact.actual().data() instanceof Op op && !Literals.isBlank(fact.expected())) {
                    asked.add(op);
                }
            }
        }
    }

    /** A field that nobody has set, and a text for the log, are not what the code is for. */
    private void chooseOfApplication(List<Fact> all, boolean wantsTelling) {
        List<Fact> telling = all.stream()
                .filter(it -> it.path().isEmpty() || !it.path().matches(".*\\.(toString|isNew)") && !((wantsTelling || it.path().lastIndexOf('.') > 0) && it.expected().isNull()))
                .filter(it -> !(wantsTelling && all.size() > 2 && it.expected().form() == Form.GROUP && Literals.isBlank(it.expected())))
                .filter(it -> !isAssignedId(it))
                .filter(it -> !it.path().matches(".*\\.getStatus") || all.stream().noneMatch(other -> other.path().equals(".getStatusCode")))
                .toList();
        // What the test has sent must be seen to arrive. Beyond that, a few fields show that a nested item is the right one.
        List<Object> sent = call.parts().stream().skip(call.op().hasReceiver() ? 1 : 0)
                .flatMap(part -> Stream.concat(Stream.of(part), part.slots().stream().map(Value.Slot::value)))
                .filter(it -> it.form() == Form.LITERAL && !it.isNull()).map(Value::data).toList();
        Predicate<Fact> isSent = it -> it.expected().form() == Form.LITERAL && sent.contains(it.expected().data());
        Comparator<Fact> depth = Comparator.comparing(it -> it.path().split("\\.").length);
        List<Fact> nested = telling.stream()
                .filter(it -> it.path().split("\\.").length > 3 && !isSent.test(it))
                .sorted(depth.thenComparing(it -> !it.path().matches(".*(Id|Name|Title)")))
                .skip(telling.stream().anyMatch(it -> isSent.test(it) && it.path().split("\\.").length > 3) ? 0 : 2)
                .toList();
        List<Fact> best = telling.stream()
                .filter(it -> !nested.contains(it))
                .sorted(Comparator.comparing((Fact it) -> wantsTelling && Literals.isBlank(it.expected()))
                        .thenComparing(isSent.negate()::test)
                        .thenComparing(depth))
                .limit(MAX_OF_ENTITY)
                .toList();
        // A result that is also handed to a mock is seen twice.
        telling.stream().filter(best::contains).filter(it -> !facts.contains(it)).forEach(facts::add);
    }

    /** The test's own stub has set it. */
    private boolean isAssignedId(Fact fact) {
        Value subject = fact.actual().parts().isEmpty() ? null : fact.actual().parts().get(0);
        return isCaptured(subject) && fixtures.idOf(subject.kind()).filter(id -> id.getter() == fact.actual().data()).isPresent();
    }

    /** The same, whether a list or an array holds them. */
    private static List<Value> items(Value group) {
        return group.parts().stream()
                .map(item -> new Value(item.form(), null, item.data(), item.parts()))
                .toList();
    }

    /** Such a text says nothing that the other facts do not. */
    private static boolean isListOfFields(Fact fact) {
        return fact.path().endsWith(".toString")
                && String.valueOf(fact.expected().data()).matches("(?s)\\w+[(\\[{]\\w+=.*");
    }

    /** Does it all again at other times, in another zone, language and system, and drops what then differs. */
    private boolean holds(int rounds) {
        Locale locale = Locale.getDefault();
        TimeZone zone = TimeZone.getDefault();
        try {
            for (int round = 0; round < rounds; round++) {
                Trace.shift = STEP.multipliedBy(round * (rounds > 2 ? 1L : 31L));
                Locale.setDefault(round % 2 == 0 ? locale : Locale.GERMANY);
                TimeZone.setDefault(round % 2 == 0 ? zone : TimeZone.getTimeZone("Pacific/Auckland"));
                Trace.setOtherSystem(round % 2 == 1);
                if (!holdsIn(Run.of(call, view))) {
                    return false;
                }
            }
            return true;
        } finally {
            Trace.shift = Duration.ZERO;
            Trace.setOtherSystem(false);
            Locale.setDefault(locale);
            TimeZone.setDefault(zone);
        }
    }

    private boolean holdsIn(Run run) {
        Object object = run.objects.get(call);
        if (!run.isFit()
                || (thrown == null ? run.thrown != null : !thrown.isInstance(run.thrown))
                || run.received.size() != interactions.size()
                || isNarrowed && !result.kind().raw().isInstance(object)
                || returned != null && run.objects.get(returned) != object) {
            return false;
        }
        Observer observer = observerOf(run);
        if (run.exchange() != null) {
            List<Exchange.Expectation> again = run.exchange().expectations(observer);
            if (!again.get(0).equals(expectations.get(0))) {
                return false;
            }
            // A message depends on the language. That the reply names the field does not.
            expectations.replaceAll(it -> it.matcher().equals("jsonPath") && !again.contains(it) && !run.exchange().isSuccess()
                            && again.stream().anyMatch(other -> other.subject().equals(it.subject())) && !String.valueOf(it.subject().get(0).data()).matches("(?i).*(time|date).*")
                    ? new Exchange.Expectation(it.matcher(), it.subject(), "exists", List.of())
                    : it);
            expectations.removeIf(it -> !again.contains(it) && !it.check().equals("exists"));
        }
        for (int number = 0; number < interactions.size(); number++) {
            List<Value> arguments = interactions.get(number).arguments;
            if (run.received.get(number).op() != interactions.get(number).op) {
                return false;
            }
            for (int place = 0; place < arguments.size(); place++) {
                Value argument = arguments.get(place);
                boolean isSpelled = argument != null && argument.form() != Form.SAME && !isCaptured(argument);
                if (isSpelled
                        && !argument.equals(observer.spelled(
                                run.received.get(number).arguments().get(place), argument.kind()))) {
                    arguments.set(place, null);
                }
            }
        }
        facts.removeIf(fact -> {
            Value expected =
                    fact.expected().parts().isEmpty() || fact.expected().form() != Form.CALL
                            ? fact.expected()
                            : observer.plain(fact.expected());
            return expected == null || !expected.equals(observer.plain(fact.actual()));
        });
        return run.obstacle == null;
    }
}
