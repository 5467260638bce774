package io.antigen.explorer;

import io.antigen.explorer.Value.Form;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Looks for the plainest call that shows each thing that a unit can do. */
final class Search {
    private static final int MAX_RUNS = 120_000;
    /** The counts decide, so that two runs write the same tests. This is for slow code alone. */
    private static final Duration MAX_TIME = Duration.ofSeconds(8);

    private static final int MAX_COST = 130;

    /** For each op that no call of was fit, why. */
    final Map<Op, String> obstacles = new LinkedHashMap<>();

    final Set<Op> throwing = new HashSet<>();

    private final ValueGenerator generator;
    private final Variations variations;
    private final Repairs repairs;
    private final List<Op> targets;
    private final BitSet own;
    private final BitSet seen = new BitSet();
    private final BitSet seenInArranging = new BitSet();
    private final List<Value> promising = new ArrayList<>();
    private final List<Value> onTarget = new ArrayList<>();
    /** A sight is a probe's number, or a kind of outcome of an op. */
    private final Map<Object, Value> witnesses = new LinkedHashMap<>();

    private final Set<Value> cases = new LinkedHashSet<>();
    private final Set<Op> fit = new HashSet<>();
    private final Map<Op, Run> firstRuns = new HashMap<>();
    private final Map<Value, Integer> costs = new IdentityHashMap<>();
    private int runs;
    private int lastNews;

    Search(ValueGenerator generator, List<Op> targets, BitSet own) {
        this.generator = generator;
        this.variations = new Variations(generator);
        this.repairs = new Repairs(generator);
        this.targets = targets;
        this.own = own;
    }

    /** {@code listed} holds a method, a parameter and a value for each case of the analysis. */
    List<Value> explore(List<String[]> listed) {
        List<Op> helpers = helpers();
        long end = System.nanoTime() + MAX_TIME.toNanos();
        for (Op op : targets) {
            Run usual = consider(generator.call(op, null, 0, true), true);
            for (String[] each : usual == null ? List.<String[]>of() : listed) {
                Run run = each[0].equals(op.name)
                        ? consider(variations.inCase(usual.call, each[1], each[2]), true)
                        : null;
                if (run != null && run.isFit()) {
                    cases.add(run.call);
                }
            }
        }
        int patience = 3000 + 25 * Math.min(own.cardinality(), 1200);
        while (runs < MAX_RUNS && runs - lastNews < patience && System.nanoTime() < end) {
            runs++;
            consider(next(helpers), false);
        }
        obstacles.keySet().removeAll(fit);
        targets.stream()
                .filter(op -> !fit.contains(op))
                .forEach(op -> obstacles.putIfAbsent(op, whyUnfit(generator, op, firstRuns.get(op))));
        return chosen();
    }

    static String whyUnfit(ValueGenerator generator, Op op, Run run) {
        for (Kind kind : op.takes) {
            if (generator.value(kind.with(Kind.Nulls.REFUSED), "", 1, true) == null) {
                return "needs an object of type " + kind + ", and none could be made";
            }
        }
        if (run == null || !run.isArranged) {
            return "needs objects that throw an exception while they are made";
        }
        if (run.unanswered != null) {
            Op asked = run.unanswered.op();
            return "needs a mock's " + asked.name + " to return a " + asked.gives + ", and none could be made";
        }
        return run.thrown == null
                ? "returns a text with \"null\" in it, which looks like a value that was not set"
                : "fails with every input that was tried, the first time with "
                        + run.thrown.getClass().getSimpleName();
    }

    /** The ops that make what the targets take. Trying them too fills the pool with objects that differ. */
    private List<Op> helpers() {
        Set<Op> helpers = new LinkedHashSet<>();
        targets.stream()
                .flatMap(op -> op.takes.stream())
                .distinct()
                .map(kind -> ValueGenerator.isGroup(kind.raw()) ? kind.argument(0) : kind)
                .filter(kind -> generator.view.classes.isOwn(kind.raw())
                        && !kind.raw().isEnum()
                        && !generator.makers.prefersMock(kind))
                .forEach(kind -> helpers.addAll(generator.makers.of(kind)));
        return List.copyOf(helpers);
    }

    private Value next(List<Op> helpers) {
        int choice = generator.random.nextInt(20);
        List<Value> parents = choice < 14 && !onTarget.isEmpty() ? onTarget : promising;
        if (choice < 6 || parents.isEmpty()) {
            generator.scalars.nearby = List.of();
            return generator.call(
                    generator.scalars.pick(choice == 0 && !helpers.isEmpty() ? helpers : targets), null, 0, false);
        }
        // The latest have got furthest.
        Value call = parents.get(
                parents.size() - 1 - generator.random.nextInt(1 + generator.random.nextInt(parents.size())));
        for (int changes = 1 + generator.random.nextInt(3); changes > 0; changes--) {
            Value changed = variations.any(call);
            call = changed == null ? call : changed;
        }
        return call;
    }

    private Run consider(Value call, boolean isUsual) {
        if (call == null
                || call.cost() > MAX_COST && !isUsual
                || call.has(it -> it.form() == Form.CALL && it.op().isBanned)) {
            return null;
        }
        Run run = repairs.run(call, isUsual);
        Op op = call.op();
        firstRuns.putIfAbsent(op, run);
        if (run.obstacle != null || !run.isArranged) {
            obstacles.computeIfAbsent(op, key -> targets.contains(op) && run.isArranged ? run.obstacle : null);
            return run;
        }
        boolean isNews = addAll(seen, run.reached) | addAll(seenInArranging, run.everything);
        if (run.isFit() && targets.contains(op)) {
            fit.add(op);
            throwing.addAll(run.thrown == null ? Set.of() : Set.of(op));
            if (witness(run)) {
                onTarget.add(run.call);
                lastNews = runs;
                isNews = true;
            }
        }
        if (isNews) {
            promising.add(run.call);
            remember(run);
        }
        return run;
    }

    private void remember(Run run) {
        run.call.slots().stream()
                .map(Value.Slot::value)
                .filter(value ->
                        (value.form() == Form.CALL || value.form() == Form.PREPARED) && run.objects.get(value) != null)
                .forEach(generator::remember);
        Object result = run.thrown == null ? run.objects.get(run.call) : null;
        Op op = run.call.op();
        if (result instanceof List<?> list
                && !list.isEmpty()
                && generator.makers.of(op.gives.argument(0)).contains(op)) {
            generator.remember(Jdk.first(run.call));
        } else if (result != null
                && !Factories.isJdks(op.gives.raw())
                && generator.makers.of(op.gives).contains(op)
                && !hasInjections(op)) {
            generator.remember(run.call);
        }
    }

    private boolean hasInjections(Op op) {
        return generator.view.ops(op.gives).stream().anyMatch(View::isInjected);
    }

    /** Returns whether it shows something that no call did before. */
    private boolean witness(Run run) {
        int cost = run.call.cost();
        boolean isNews = false;
        for (Object sight : sights(run)) {
            Value earlier = witnesses.putIfAbsent(sight, run.call);
            isNews |= earlier == null;
            if (earlier != null && earlier != run.call && cost < costOf(earlier)) {
                witnesses.put(sight, run.call);
            }
        }
        return isNews;
    }

    private int costOf(Value call) {
        return costs.computeIfAbsent(call, Value::cost);
    }

    private List<Object> sights(Run run) {
        List<Object> sights = new ArrayList<>();
        run.reached.stream().filter(own::get).forEach(sights::add);
        if (!sights.isEmpty()) {
            Op op = run.call.op();
            sights.add(List.of(op, outcome(run.objects.get(run.call))));
            // A flag may go into a field with no decision on the way.
            if (op.arity() == 1 && run.call.parts().get(op.takes.size() - 1).data() instanceof Boolean flag) {
                sights.add(List.of(op, flag, "given"));
            }
        }
        return sights;
    }

    static Object outcome(Object result) {
        if (result instanceof Boolean || result instanceof Enum<?>) {
            return result;
        }
        if (result instanceof Number number) {
            return Math.signum(number.doubleValue());
        }
        boolean isEmpty = result instanceof String text && text.isEmpty()
                || result instanceof Collection<?> items && items.isEmpty()
                || result instanceof Map<?, ?> map && map.isEmpty()
                || result instanceof Optional<?> optional && optional.isEmpty();
        return result == null
                ? "null"
                : isEmpty ? "empty" : Factories.isJdks(result.getClass()) ? "some" : result.getClass();
    }

    /** The cases, and then one case for each outcome that is still missing. */
    private List<Value> chosen() {
        Set<Value> chosen = new LinkedHashSet<>(cases);
        Set<Object> shown = new HashSet<>();
        Map<Value, List<Object>> duties = new LinkedHashMap<>();
        witnesses.forEach((sight, call) ->
                duties.computeIfAbsent(call, key -> new ArrayList<>()).add(sight));
        for (Value call : duties.keySet().stream()
                .sorted(Comparator.comparing(this::costOf))
                .toList()) {
            List<Object> due = duties.get(call).stream()
                    .filter(sight -> !shown.contains(sight))
                    .toList();
            if (!due.isEmpty()) {
                Value plain = plainest(call, due);
                chosen.add(plain);
                shown.addAll(sights(Run.of(plain, generator.view)));
            }
        }
        return List.copyOf(chosen);
    }

    private Value plainest(Value first, List<Object> due) {
        Value call = first;
        int tries = 0;
        for (int place = 0; place < call.slots().size() && tries < 600; place++) {
            Value.Slot slot = call.slots().get(place);
            for (Value other : variations.plainer(slot)) {
                tries++;
                Run run = Run.of(call.replace(slot.value(), other), generator.view);
                if (run.isFit() && sights(run).containsAll(due)) {
                    call = run.call;
                    place--;
                    break;
                }
            }
        }
        return call;
    }

    static boolean addAll(BitSet known, BitSet more) {
        int before = known.cardinality();
        known.or(more);
        return known.cardinality() > before;
    }
}
