package io.antigen.explorer;

import io.antigen.explorer.Value.Form;
import java.io.OutputStream;
import java.security.Principal;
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
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TimeZone;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** A call, and what a test can rely on it to do. */
class RegressionCase {
    /** A call that a mock received. An argument is null where any will do. */
    record Interaction(Value mock, Op op, List<Value> arguments, boolean isInAct, int answer) {
        boolean isCheck() {
            return op.name.matches("(validate|check|verify|auth).*");
        }

        /** As the collaborator's method says it: "save" and "Owner" make "save owner". */
        String effect() {
            String words = Words.of(op.name).replaceFirst(" (by|and) .*", "").replaceFirst(" all$", "");
            if (!words.split(" ")[0].matches(COMMANDS + "|notify|set|cancel|register|record")) {
                return "call " + Words.of(op.name);
            }
            Kind taken = op.arity() == 0 ? null : op.takes.get(1);
            boolean isOwn = taken != null && !Factories.isJdks(taken.raw());
            String store = Words.singular(
                    Words.of(mock.kind().raw().getSimpleName()).replaceFirst(" (repository|repo|service|dao)$", ""));
            return words.contains(" ") ? words : words + " " + (isOwn ? ScenarioTitles.noun(taken) : store);
        }
    }

    /** The first words of the methods that are called for their effect. */
    static final String COMMANDS =
            "save|send|put|add|update|delete|remove|publish|insert|store|charge|create|persist|merge";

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
    final Set<Value> askedEarly = Collections.newSetFromMap(new IdentityHashMap<>());
    final List<Exchange.Expectation> expectations = new ArrayList<>();
    /** The calls that the main path makes for their effect, and that this case does not. */
    final List<Interaction> skipped = new ArrayList<>();

    final View view;
    /** The questions that earlier tests have had a telling answer to. */
    private final Set<Op> asked;

    RegressionCase(Value call, View view, Set<Op> asked) {
        this.call = call;
        this.view = view;
        this.asked = asked;
    }

    /** Null if the call does not do the same each time. */
    static <T extends RegressionCase> T of(Supplier<T> blank) {
        for (int attempt = 0; attempt < 20; attempt++) {
            T test = blank.get();
            RegressionCase pinned = test;
            Run run = Run.of(pinned.call, pinned.view);
            boolean isUnsteady = Trace.isUnsteady;
            if (!run.isFit()) {
                return null;
            }
            if (pinned.observe(run)) {
                boolean holds = pinned.holds(isUnsteady || Trace.isUnsteady ? 30 : 2);
                pinned.finish();
                return holds ? test : null;
            }
        }
        return null;
    }

    /** Comes once all that it expects is known to hold. */
    void finish() {
        dropIdleCaptors();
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

    private void dropIdleCaptors() {
        Predicate<Value> isIdle =
                argument -> isCaptured(argument) && facts.stream().noneMatch(fact -> fact.mentions(argument));
        interactions.forEach(it -> it.arguments.replaceAll(argument -> isIdle.test(argument) ? null : argument));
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
                        && (isCommand(it.op)
                                || isThePoint(it)
                                || it.arguments.stream().anyMatch(RegressionCase::isCaptured)))
                .toList();
    }

    /** Whether a call that has no effect is what the test is about. */
    boolean isThePoint(Interaction call) {
        return false;
    }

    static boolean isCaptured(Value argument) {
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
        captured().forEach(it -> choose(after.facts(it), MAX_OF_RESULT, true));
        return !after.isSpoiled && !before.isSpoiled;
    }

    final List<Value> captured() {
        return interactions.stream()
                .flatMap(it -> it.arguments.stream())
                .filter(RegressionCase::isCaptured)
                .toList();
    }

    Observer observerOf(Run run) {
        return new Observer(view, run);
    }

    private Class<?> visible(Class<?> type) {
        return view.sees(type) ? type : visible(type.getSuperclass());
    }

    /** The objects that the call could change, each once. */
    final List<Value> given(Run run) {
        List<Value> given = new ArrayList<>();
        for (Value.Slot slot : call.slots()) {
            Value value = slot.value();
            Object object = run.objects.get(value);
            boolean isHandedOver = isHandedOver(slot) || object instanceof Appendable || object instanceof OutputStream;
            if ((value.form() == Form.CALL || value.form() == Form.PREPARED || value.isMutable())
                    && isHandedOver
                    && !Literals.canSpell(object)
                    && !(value.form() == Form.CALL && value.op().name.isEmpty())
                    && given.stream().noneMatch(other -> run.objects.get(other) == object)) {
                given.add(value);
            }
        }
        return given;
    }

    boolean isHandedOver(Value.Slot slot) {
        return slot.parent() == call
                || slot.parent().form() == Form.STUB
                || slot.parent().form() == Form.GROUP;
    }

    private void noteInteractions(Run run, Observer observer) {
        List<Value> given = given(run);
        List<Interaction> noted = new ArrayList<>();
        for (int number = 0; number < run.received.size(); number++) {
            Run.Received received = run.received.get(number);
            askedEarly.addAll(received.isInAct() || received.op().isVoid() ? List.of() : List.of(received.mock()));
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
                if (argument == null && view.isApplication) {
                    argument = call.slots().stream()
                            .map(Value.Slot::value)
                            .filter(value -> value.form() == Form.MOCK && run.objects.get(value) == object)
                            .findFirst()
                            .map(Value::reference)
                            .orElse(null);
                }
                boolean isResult = run.thrown == null && object == run.objects.get(call);
                if (argument == null && isResult) {
                    argument = result;
                } else if (argument == null
                        && isOnly
                        && !(call.op() instanceof Request && object instanceof Principal)
                        && received.isInAct()
                        && run.thrown == null
                        && (view.classes.isOwn(kind.raw()) || view.isApplication && !Factories.isJdks(kind.raw()))
                        && kind.arguments().isEmpty()) {
                    argument = Value.of(Form.CAPTURED, kind, List.of(number, arguments.size()));
                }
                arguments.add(argument);
            }
            noted.add(
                    new Interaction(received.mock(), received.op(), arguments, received.isInAct(), received.answer()));
        }
        interactions.addAll(noted);
    }

    private static List<Fact> changes(List<Fact> before, List<Fact> after) {
        Map<String, Value> earlier = new HashMap<>();
        before.forEach(fact -> earlier.put(fact.path(), fact.expected()));
        return after.stream()
                .filter(fact -> !fact.expected().equals(earlier.get(fact.path())))
                .toList();
    }

    /** Adds the facts that are most worth a check. */
    void choose(List<Fact> all, int limit, boolean wantsTelling) {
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
            expectations.replaceAll(it -> it.matcher().equals("jsonPath")
                            && !again.contains(it)
                            && !run.exchange().isSuccess()
                            && again.stream().anyMatch(other -> other.subject().equals(it.subject()))
                            && !String.valueOf(it.subject().get(0).data()).matches("(?i).*(time|date).*")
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
                boolean isSpelled = argument != null && !argument.isReference();
                if (isSpelled
                        && !argument.equals(observer.spelled(
                                run.received.get(number).arguments().get(place), argument.kind()))) {
                    arguments.set(place, null);
                }
            }
        }
        facts.replaceAll(fact -> holds(fact, observer)
                ? fact
                : loosened(fact).filter(it -> holds(it, observer)).orElse(null));
        facts.removeIf(Objects::isNull);
        return run.obstacle == null;
    }

    private static boolean holds(Fact fact, Observer observer) {
        Value expected = fact.expected();
        if (expected.form() == Form.PRESENT) {
            return observer.isPresent(fact.actual());
        }
        expected = expected.parts().isEmpty() || expected.form() != Form.CALL ? expected : observer.plain(expected);
        return expected != null && expected.equals(observer.plain(fact.actual()));
    }

    /** What is still worth a check of a value that differs from run to run. */
    Optional<Fact> loosened(Fact fact) {
        return Optional.empty();
    }
}
