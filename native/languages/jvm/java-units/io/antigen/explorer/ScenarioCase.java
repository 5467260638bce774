package io.antigen.explorer;

import io.antigen.explorer.Observer.Fact;
import io.antigen.explorer.Value.Form;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** What an application's test checks: that its inputs arrive, and what sets it apart from the main path. */
final class ScenarioCase extends RegressionCase {
    /** Each field that an application copies needs a check of its own. */
    private static final int MAX_OF_ONE_OBJECT = 8;
    /** So many show that an object is the right one. */
    private static final int FEW = 2;

    private final Fixtures fixtures;
    /** Null if this is it. */
    private final ScenarioCase mainPath;
    /** With those that are not checked. */
    private final List<Fact> seen = new ArrayList<>();

    ScenarioCase(Value call, RealisticValues values, ScenarioCase mainPath) {
        super(call, values.view, new HashSet<>());
        this.fixtures = values.fixtures;
        this.mainPath = mainPath;
    }

    @Override
    Observer observerOf(Run run) {
        Observer observer = super.observerOf(run);
        observer.known = given(run);
        return observer;
    }

    /** What a fixture holds is made in a helper, where the test cannot name it. */
    @Override
    boolean isHandedOver(Value.Slot slot) {
        Value parent = slot.parent();
        boolean isChild = parent.form() == Form.CALL
                && parent.op().name.startsWith("add")
                && fixtures.isData(slot.value().kind());
        return (isChild || super.isHandedOver(slot))
                && call.slots().stream()
                        .filter(it -> it.value() != slot.value() && it.value().has(part -> part == slot.value()))
                        .flatMap(it -> fixtures.standardParts(it.value()).stream())
                        .noneMatch(it -> it.has(part -> part == slot.value()));
    }

    @Override
    void choose(List<Fact> all, int limit, boolean wantsTelling) {
        seen.addAll(all);
        List<Fact> telling = all.stream()
                .filter(it -> it.path().isEmpty() || isTelling(it, all, wantsTelling))
                .toList();
        Predicate<Fact> matters = it -> mainPath == null ? isSent(it) : !mainPath.hasSeen(it);
        Comparator<Fact> depth = Comparator.comparing(ScenarioCase::depthOf);
        List<Fact> nested = telling.stream()
                .filter(it -> depthOf(it) > 2 && !isSent(it))
                .sorted(Comparator.comparing(matters.negate()::test)
                        .thenComparing(depth)
                        .thenComparing(it -> !it.path().matches(".*(Id|Name|Title)")))
                .skip(telling.stream().anyMatch(it -> isSent(it) && depthOf(it) > 2) ? 0 : FEW)
                .toList();
        List<Fact> best = telling.stream()
                .filter(it -> !nested.contains(it))
                .sorted(Comparator.comparing((Fact it) -> wantsTelling && Literals.isBlank(it.expected()))
                        .thenComparing(matters.negate()::test)
                        .thenComparing(depth))
                .limit(MAX_OF_ONE_OBJECT)
                .toList();
        // A result that is also handed to a mock is seen twice.
        telling.stream().filter(it -> best.contains(it) && !facts.contains(it)).forEach(facts::add);
    }

    private static int depthOf(Fact fact) {
        return fact.path().split("\\.").length - 1;
    }

    /** A field that nobody has set, a text for the log and an id from the test's own stub are not the code's doing. */
    private boolean isTelling(Fact fact, List<Fact> all, boolean wantsTelling) {
        Value subject = fact.actual().parts().get(0);
        boolean isUnset = fact.expected().isNull()
                ? wantsTelling || depthOf(fact) > 1
                : wantsTelling
                        && all.size() > FEW
                        && fact.expected().form() == Form.GROUP
                        && Literals.isBlank(fact.expected());
        boolean isAssignedId = isCaptured(subject)
                && fixtures.idOf(subject.kind())
                        .filter(id -> id.getter() == fact.actual().data())
                        .isPresent();
        boolean repeatsStatus = fact.path().endsWith(".getStatus")
                && all.stream().anyMatch(it -> it.path().equals(".getStatusCode"));
        return !isUnset && !isAssignedId && !repeatsStatus && !fact.path().matches(".*\\.(toString|isNew)");
    }

    /** Whether its value is one that the call was given, or that a mock answered. */
    private boolean isSent(Fact fact) {
        Predicate<Value> isIt = it -> it.form() == Form.LITERAL
                && !it.isNull()
                && it.data().equals(fact.expected().data());
        return call.parts().stream().skip(call.op().hasReceiver() ? 1 : 0).anyMatch(part -> part.has(isIt))
                || call.slots().stream().anyMatch(it -> it.parent().form() == Form.STUB && isIt.test(it.value()));
    }

    private boolean hasSeen(Fact fact) {
        return seen.stream().anyMatch(it -> it.path().equals(fact.path()) && isAlike(it.expected(), fact.expected()));
    }

    /** Each test has objects of its own. */
    private static boolean isAlike(Value one, Value other) {
        return one == null || other == null
                ? one == other
                : one.equals(other)
                        || one.form() == other.form()
                                && (one.form() == Form.SAME || isCaptured(one))
                                && one.kind().equals(other.kind());
    }

    /** A query that is asked differently is all that there is to see where the result is the same. */
    @Override
    boolean isThePoint(Interaction asked) {
        return mainPath != null
                && thrown == null
                && facts.stream().allMatch(mainPath::hasSeen)
                && expectations.equals(mainPath.expectations)
                && mainPath.interactions.stream()
                        .anyMatch(it -> it.op() == asked.op()
                                && !asked.arguments().contains(null)
                                && IntStream.range(0, it.arguments().size())
                                        .anyMatch(place -> !isAlike(
                                                it.arguments().get(place),
                                                asked.arguments().get(place))));
    }

    @Override
    void finish() {
        facts.sort(Comparator.comparing(fact -> !fact.actual().has(RegressionCase::isCaptured)));
        dropEchoes();
        if (mainPath != null) {
            compareWithMainPath();
        }
        super.finish();
    }

    /** A result that is a copy of what was saved needs only a few of the same checks. */
    private void dropEchoes() {
        Predicate<Fact> isOfResult = fact -> fact.actual().has(it -> it == result);
        List<Fact> echoes = facts.stream()
                .filter(isOfResult)
                .filter(fact -> facts.stream()
                        .anyMatch(it -> !isOfResult.test(it)
                                && it.path().equals(fact.path())
                                && it.expected().equals(fact.expected())))
                .skip(1)
                .toList();
        // A copy that the code itself makes can go wrong in each field.
        if (facts.size() > MAX_OF_ONE_OBJECT + FEW) {
            facts.removeAll(echoes);
        }
    }

    private void compareWithMainPath() {
        Set<Op> effects =
                new HashSet<>(mainPath.verified().stream().map(Interaction::op).toList());
        boolean hasNoEffect = verified().isEmpty();
        if (thrown != null) {
            // What it does on the way to its exception is the main path's, and may move behind the check.
            interactions.replaceAll(it -> effects.contains(it.op())
                    ? new Interaction(it.mock(), it.op(), it.arguments(), false, it.answer())
                    : it);
        }
        mainPath.verified().stream()
                .filter(it -> hasNoEffect && isCommand(it.op()))
                .findFirst()
                .ifPresent(this::noteSkipped);
        // Spring fills a form's object before the controller refuses it.
        if (!skipped.isEmpty() && !expectations.isEmpty()) {
            facts.clear();
        }
        // What the main path's test checks already would hide what this one is about.
        List<Fact> same = facts.stream().filter(mainPath::hasSeen).toList();
        boolean hasNews = same.size() < facts.size() || verified().stream().anyMatch(this::isThePoint);
        if (thrown == null && hasNews && !same.isEmpty()) {
            facts.removeAll(same.subList(1, same.size()));
        }
    }

    private void noteSkipped(Interaction effect) {
        call.slots().stream()
                .filter(it -> it.value().form() == Form.MOCK && it.parent().form() != Form.STUB)
                .map(Value.Slot::value)
                .filter(mock -> mock.kind().equals(effect.mock().kind()))
                .findFirst()
                .ifPresent(mock -> skipped.add(new Interaction(mock, effect.op(), effect.arguments(), true, 0)));
    }
}
