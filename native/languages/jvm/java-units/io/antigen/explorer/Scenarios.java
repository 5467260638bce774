package io.antigen.explorer;

import io.antigen.explorer.Edits.Edit;
import io.antigen.explorer.Value.Form;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds the main path of each method of an application, and then the smallest changes that lead down another. */
final class Scenarios {
    /** The conditions say how it differs from the main path, which has none. */
    record Scenario(Run run, List<String> conditions) {}

    /** Only a result of several items shows that a method sorts. */
    private static final String SORTED = "sorted";

    private static final int MAX_CONDITIONS = 4;
    /** The counts decide, so that two runs write the same tests. A request takes far longer than a call. */
    private static final int MAX_REQUESTS = 600;

    private static final int MAX_CALLS = 6000;
    /** For one method of slow code. */
    private static final Duration MAX_TIME = Duration.ofSeconds(10);

    /** For each op that has no scenario, why. */
    final Map<Op, String> obstacles = new LinkedHashMap<>();

    private final RealisticValues values;
    private final Edits edits;
    private final Repairs repairs;
    private final BitSet own;
    /** The calls that a doc comment says something about. */
    private final Function<Value, List<Edit>> promised;

    Scenarios(RealisticValues values, Edits edits, BitSet own, Function<Value, List<Edit>> promised) {
        this.values = values;
        this.edits = edits;
        this.repairs = new Repairs(values);
        this.own = own;
        this.promised = promised;
    }

    /** All that was found for one method. The main path comes first, if there is one. */
    List<Scenario> of(Op op) {
        Run usual = firstRun(op);
        List<Scenario> found = usual == null ? List.of() : explore(usual);
        Scenario main = found.stream()
                .filter(it -> isSuccess(it.run))
                .min(Comparator.comparing((Scenario it) -> !hasEffect(it.run))
                        .thenComparing(it -> isBlank(it.run))
                        .thenComparing(it -> gaps(it.run))
                        .thenComparing(it -> !outcome(it.run).equals(SORTED)))
                .orElse(null);
        if (main != null && main.run != usual) {
            found = explore(main.run);
        }
        List<Scenario> all = found;
        // A page that lacks what the main path's has is half built.
        List<Scenario> fit = new ArrayList<>(found.stream()
                .filter(it -> it.run.isFit() && (main == null || gaps(it.run) <= gaps(main.run)))
                .map(it -> withItsPoint(it, all))
                .toList());
        for (Edit edit : main == null ? List.<Edit>of() : promised.apply(main.run.call)) {
            Run run = repairs.run(edit.call(), true);
            fit.addAll(run.isFit() ? List.of(new Scenario(run, List.of(edit.condition()))) : List.of());
        }
        if (fit.isEmpty()) {
            obstacles.put(
                    op, usual != null && usual.obstacle != null ? usual.obstacle : Search.whyUnfit(values, op, usual));
        }
        return fit;
    }

    /** A change that alone makes no difference may excuse what is refused otherwise. That is then the case to show. */
    private Scenario withItsPoint(Scenario idle, List<Scenario> all) {
        if (idle.conditions.size() != 1
                || !isSuccess(idle.run)
                || !isSuccess(all.get(0).run)
                || !outcome(idle.run).equals(outcome(all.get(0).run))) {
            return idle;
        }
        List<String> refused = all.stream()
                .filter(it -> it.conditions.size() == 1 && it.run.isFit() && !isSuccess(it.run))
                .map(it -> it.conditions.get(0))
                .toList();
        for (Edit edit : refused.isEmpty() ? List.<Edit>of() : edits.of(idle.run, false)) {
            Run run = refused.contains(edit.condition()) ? run(edit.call()) : null;
            if (run != null
                    && isSuccess(run)
                    && telling(run).equals(telling(idle.run))
                    && !run.call.equals(idle.run.call)) {
                return new Scenario(run, List.of(idle.conditions.get(0), edit.condition()));
            }
        }
        return idle;
    }

    private static long gaps(Run run) {
        return run.exchange() == null ? 0 : run.exchange().gaps();
    }

    private Run firstRun(Op op) {
        Value call = op.isBanned ? null : values.usual(op);
        return call == null ? null : run(call);
    }

    /** An answer may show that the request or its set-up needs something more. */
    private Run run(Value call) {
        Run run = repairs.run(call, true);
        if (call.op() instanceof Request request) {
            boolean isXml = !request.acceptsJson
                    && run.exchange() != null
                    && run.exchange().contentType.contains("xml");
            request.acceptsJson |= isXml;
            return isXml || run.thrown instanceof AssertionError ? repairs.run(run.call, true) : run;
        }
        return run;
    }

    /** Breadth first, so that each path is reached by the fewest changes. */
    private List<Scenario> explore(Run start) {
        List<Scenario> found = new ArrayList<>(List.of(new Scenario(start, List.of())));
        Progress progress = new Progress();
        progress.add(start);
        Set<Value> tried = new HashSet<>(Set.of(start.call));
        int limit = start.call.op() instanceof Request ? MAX_REQUESTS : MAX_CALLS;
        long end = System.nanoTime() + MAX_TIME.toNanos();
        for (boolean isThorough : List.of(false, true)) {
            for (int next = 0; next < found.size(); next++) {
                Scenario parent = found.get(next);
                boolean isWorthIt = next == 0 && !isThorough || progress.isOpen(parent.run);
                if (!isWorthIt || parent.conditions.size() == MAX_CONDITIONS || parent.run.obstacle != null) {
                    continue;
                }
                for (Edit edit : edits.of(parent.run, isThorough)) {
                    if (tried.size() >= limit || System.nanoTime() > end || start.call.op().isBanned) {
                        return found;
                    }
                    Run run = tried.add(edit.call()) ? run(edit.call()) : null;
                    if (run != null && progress.add(run)) {
                        found.add(new Scenario(
                                run,
                                Stream.concat(parent.conditions.stream(), Stream.of(edit.condition()))
                                        .toList()));
                    }
                }
            }
        }
        return found;
    }

    /** What it reached of the unit, and of the decisions of other classes. Their accessors say nothing. */
    private BitSet telling(Run run) {
        BitSet telling = values.view.classes.decisions();
        telling.or(own);
        telling.and(run.reached);
        return telling;
    }

    /** What the runs of one method have shown so far. */
    private final class Progress {
        private final BitSet reached = new BitSet();
        private final BitSet shown = new BitSet();
        private final Set<Object> outcomes = new HashSet<>();
        private boolean hasSuccess;

        /** Returns whether it is news. A run that no test can pin may still lead to one that a test can. */
        boolean add(Run run) {
            if (!run.isArranged || run.obstacle != null) {
                return false;
            }
            BitSet telling = telling(run);
            boolean isNews = Search.addAll(reached, telling);
            if (run.isFit()) {
                hasSuccess |= isSuccess(run);
                isNews |= Search.addAll(shown, telling) | outcomes.add(outcome(run));
            }
            return isNews;
        }

        /** Whether it passes a decision of the unit that has not yet gone every way. */
        boolean isOpen(Run run) {
            return !hasSuccess
                    || values.view.classes.sorts(run.call.op()) && !outcomes.contains(SORTED)
                    || values.view.classes.passesOpenDecision(run.reached, shown, own);
        }
    }

    /** Of the scenarios of all methods, those that show something which no earlier one does. */
    List<Scenario> choose(List<List<Scenario>> all, Predicate<Value> isPromised) {
        BitSet shown = new BitSet();
        all.stream().flatMap(it -> it.stream().limit(1)).forEach(it -> shown.or(it.run.reached));
        List<Scenario> chosen = new ArrayList<>();
        for (List<Scenario> ofMethod : all) {
            Set<Object> outcomes = new HashSet<>();
            for (Scenario each : ofMethod) {
                BitSet fresh = (BitSet) each.run.reached.clone();
                fresh.andNot(shown);
                boolean isNewOutcome =
                        !outcomes.contains(outcome(each.run)) && (isSuccess(each.run) || !fresh.isEmpty());
                if (each == ofMethod.get(0)
                        || fresh.intersects(own)
                        || isNewOutcome
                        || isPromised.test(each.run.call)) {
                    chosen.add(new Scenario(withFewestStubs(each.run), each.conditions));
                    outcomes.add(outcome(each.run));
                    shown.or(each.run.reached);
                }
            }
        }
        return chosen;
    }

    /** What {@code save} returns, and the id that it gives, need no stub where nothing comes of them. */
    private Run withFewestStubs(Run first) {
        Run run = first;
        for (Value.Slot slot : first.call.slots()) {
            Value answer = slot.value();
            if (SpringValues.isPage(answer)) {
                Run tried = Run.of(run.call.replace(answer, SpringValues.plainPage(answer, values.view)), values.view);
                run = tried.isFit()
                                && telling(tried).equals(telling(run))
                                && summary(tried).equals(summary(run))
                        ? tried
                        : run;
            }
            if (slot.parent().form() != Form.STUB
                    || answer.form() == Form.THROW
                    || !RegressionCase.isCommand(slot.parent().op())) {
                continue;
            }
            Value none = Value.literal(answer.kind(), null);
            List<Value> plainer = answer.form() == Form.ECHO
                    ? List.of(none, Value.of(Form.ECHO, answer.kind(), null))
                    : List.of(none);
            for (Value other :
                    slot.kind().raw().isPrimitive() && !slot.parent().op().isVoid() ? List.<Value>of() : plainer) {
                Run tried = Run.of(run.call.replace(answer, other), values.view);
                if (tried.isFit()
                        && telling(tried).equals(telling(run))
                        && summary(tried).equals(summary(run))) {
                    run = tried;
                    break;
                }
            }
        }
        return run;
    }

    private List<Object> summary(Run run) {
        if (run.exchange() != null || run.thrown != null) {
            return run.thrown == null
                    ? run.exchange().summary()
                    : Arrays.asList(run.thrown.getClass(), run.thrown.getMessage());
        }
        List<Observer.Fact> facts =
                run.call.op().isVoid() ? List.of() : new Observer(values.view, run).facts(run.call.reference());
        Stream<Object> handedOn =
                run.received.stream().flatMap(it -> it.arguments().stream()).filter(Literals::canSpell);
        return Stream.concat(
                        facts.stream()
                                .map(it -> List.of(
                                        it.path(), String.valueOf(it.expected().data()))),
                        handedOn)
                .toList();
    }

    private Object outcome(Run run) {
        if (run.objects.get(run.call) instanceof List<?> items
                && items.size() > 1
                && values.view.classes.sorts(run.call.op())) {
            return SORTED;
        }
        Exchange exchange = run.exchange();
        if (exchange != null) {
            return Arrays.asList(exchange.status, exchange.view, exchange.fieldErrors.isEmpty());
        }
        return run.thrown != null ? run.thrown.getClass() : Search.outcome(run.objects.get(run.call));
    }

    static boolean isSuccess(Run run) {
        return run.isFit()
                && run.thrown == null
                && (run.exchange() == null || run.exchange().isSuccess())
                && !run.call.has(it -> it.form() == Form.THROW)
                && run.call.parts().stream()
                        .noneMatch(it -> SpringValues.isErrors(it.kind())
                                && it.form() == Form.CALL
                                && (Boolean) Reflect.call(run.objects.get(it), "hasErrors"));
    }

    private static boolean hasEffect(Run run) {
        return run.received.stream().anyMatch(it -> it.isInAct() && RegressionCase.isCommand(it.op()));
    }

    private boolean isBlank(Run run) {
        return !run.call.op().isVoid() && Set.of("null", "empty", false).contains(outcome(run));
    }
}
