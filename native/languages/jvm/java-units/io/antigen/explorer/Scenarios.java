package io.antigen.explorer;

import io.antigen.explorer.Edits.Edit;
import io.antigen.explorer.Value.Form;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.IdentityHashMap;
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
    /** Those on the way to the main path are in no name. */
    private static final int MAX_CONDITIONS_OF_MAIN_PATH = 10;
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
    private final Stubs stubs;
    private final BitSet own;
    /** The calls that a doc comment says something about. */
    private final Function<Value, List<Edit>> promised;

    Scenarios(RealisticValues values, Edits edits, BitSet own, Function<Value, List<Edit>> promised) {
        this.values = values;
        this.edits = edits;
        this.repairs = new Repairs(values);
        this.stubs = new Stubs(values.view, this::telling);
        this.own = own;
        this.promised = promised;
    }

    /** All that was found for one method. The main path comes first, if there is one. */
    List<Scenario> of(Op op) {
        Run usual = firstRun(op);
        List<Scenario> found = usual == null ? List.of() : explore(usual);
        Scenario main = found.stream()
                .filter(it -> isSuccess(it.run))
                .min(Comparator.comparing((Scenario it) -> Boolean.FALSE.equals(it.run.objects.get(it.run.call)))
                        .thenComparing(it -> deletesUnasked(it.run))
                        .thenComparing(it -> !hasEffect(it.run))
                        .thenComparing(it -> isBlank(it.run))
                        .thenComparing(it -> it.conditions.toString().contains("when there is no "))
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
        for (Scenario refused : all) {
            Run run = refused.conditions.size() == 1 && refused.run.isFit() && !isSuccess(refused.run)
                    ? onlyEdit(idle.run, refused.conditions.get(0))
                    : null;
            if (run != null
                    && isSuccess(run)
                    && telling(run).equals(telling(idle.run))
                    && !run.call.equals(idle.run.call)) {
                return new Scenario(run, List.of(idle.conditions.get(0), refused.conditions.get(0)));
            }
        }
        return idle;
    }

    /** The runs that differ in one value, and take the same path. A blank value shows least, and comes last. */
    Stream<Run> alike(Run run, Predicate<Value> isWanted) {
        return edits.of(run, true).stream()
                .sorted(Comparator.comparing(it -> it.condition().matches(".* is (zero|empty|blank|null)")))
                .map(Edit::call)
                .filter(isWanted)
                .map(this::run)
                .filter(it -> isSuccess(it) && telling(it).equals(telling(run)));
    }

    /** Null where the condition fits several objects, since it may then be about another one. */
    private Run onlyEdit(Run run, String condition) {
        List<Edit> fitting = edits.of(run, false).stream()
                .filter(it -> it.condition().equals(condition))
                .toList();
        return fitting.size() == 1 ? run(fitting.get(0).call()) : null;
    }

    private static long gaps(Run run) {
        return run.exchange() == null ? 0 : run.exchange().gaps();
    }

    private Run firstRun(Op op) {
        Value call = op.isBanned ? null : values.usual(op);
        Run run = call == null ? null : run(call);
        Value plainer = run == null ? null : values.withSavedKey(run);
        return plainer == null ? run : run(plainer);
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
            Set<Scenario> done = Collections.newSetFromMap(new IdentityHashMap<>());
            while (done.size() < found.size()) {
                // Trying the constants takes long, so they go first where the code has come furthest.
                Scenario parent = found.stream()
                        .filter(it -> !done.contains(it))
                        .min(Comparator.comparing(it -> isThorough && !progress.hasSuccess ? -ownPart(it.run) : 0))
                        .orElseThrow();
                done.add(parent);
                boolean isWorthIt = parent.run == start && !isThorough || progress.isOpen(parent.run);
                int most = progress.hasSuccess ? MAX_CONDITIONS : MAX_CONDITIONS_OF_MAIN_PATH;
                // The code may touch a file or the network only for some values.
                boolean isStuck = parent.run.obstacle != null && !parent.run.obstacle.startsWith("tries to");
                if (!isWorthIt || parent.conditions.size() >= most || isStuck) {
                    continue;
                }
                for (Edit edit : edits.of(parent.run, isThorough)) {
                    if (tried.size() >= limit || System.nanoTime() > end || start.call.op().isBanned) {
                        return found;
                    }
                    Run run = tried.add(edit.call()) ? run(edit.call()) : null;
                    if (run != null && progress.add(run)) {
                        // Filling in what a half-built object lacked makes no other case.
                        boolean isRepair = parent.run.failure() instanceof NullPointerException
                                && !parent.run.isFit()
                                && edit.condition().endsWith(" is set");
                        Stream<String> added = isRepair ? Stream.empty() : Stream.of(edit.condition());
                        found.add(new Scenario(
                                run,
                                Stream.concat(parent.conditions.stream(), added).toList()));
                    }
                }
            }
        }
        return found;
    }

    private int ownPart(Run run) {
        BitSet reached = (BitSet) run.reached.clone();
        reached.and(own);
        return reached.cardinality();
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
                boolean isNewOutcome = !outcomes.contains(outcome(each.run))
                        && (isSuccess(each.run) && !handsBackBlank(each) || !fresh.isEmpty());
                if (each == ofMethod.get(0)
                        || fresh.intersects(own)
                        || isNewOutcome
                        || isPromised.test(each.run.call)) {
                    chosen.add(new Scenario(stubs.fewest(each.run), each.conditions));
                    outcomes.add(outcome(each.run));
                    shown.or(each.run.reached);
                }
            }
        }
        return chosen;
    }

    /** That a field which is blank comes back blank shows nothing more than the main path does. */
    private boolean handsBackBlank(Scenario scenario) {
        return Set.of("null", "empty").contains(outcome(scenario.run))
                && scenario.conditions.stream().anyMatch(it -> it.matches(".* is (missing|empty|blank)"));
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
        if (run.status() != 0) {
            return run.status();
        }
        return run.thrown != null ? run.thrown.getClass() : Search.outcome(run.objects.get(run.call));
    }

    static boolean isSuccess(Run run) {
        return run.isFit()
                && run.thrown == null
                && (run.exchange() == null ? run.status() < 400 : run.exchange().isSuccess())
                && !run.call.has(it -> it.form() == Form.THROW)
                && run.call.parts().stream()
                        .noneMatch(it -> SpringValues.isErrors(it.kind())
                                && it.form() == Form.CALL
                                && (Boolean) Reflect.call(run.objects.get(it), "hasErrors"));
    }

    /** A method that is named for something else deletes only in a special case. */
    private static boolean deletesUnasked(Run run) {
        return run.call.op().name.matches("(update|edit|get|find|save|add|create).*")
                && run.received.stream().anyMatch(it -> it.op().name.matches("(delete|remove).*"));
    }

    private static boolean hasEffect(Run run) {
        return run.received.stream().anyMatch(it -> it.isInAct() && RegressionCase.isCommand(it.op()));
    }

    private boolean isBlank(Run run) {
        return !run.call.op().isVoid() && Set.of("null", "empty", false).contains(outcome(run));
    }
}
