package io.antigen.explorer;

import io.antigen.explorer.Value.Form;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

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
    /** What it changes in the test's own objects, also where the main path's test checks that. */
    final List<Fact> changes = new ArrayList<>();

    ScenarioCase(Value call, RealisticValues values, ScenarioCase mainPath) {
        super(call, values.view, new HashSet<>());
        this.fixtures = values.fixtures;
        this.mainPath = mainPath;
    }

    @Override
    Observer observerOf(Run run) {
        Observer observer = super.observerOf(run);
        List<Value> given = given(run);
        observer.names = object -> given.stream()
                .filter(it -> run.objects.get(it) == object && it.form() != Form.GROUP)
                .map(Value::reference)
                .findFirst()
                .or(() -> captured().stream()
                        .filter(it -> run.captured(it) == object)
                        .findFirst())
                .or(() -> Optional.ofNullable(result)
                        .filter(it -> run.objects.get(call) == object && fixtures.isData(it.kind())));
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
        Predicate<Fact> matters = it -> mainPath == null ? isFilledIn(it) || isSent(it) : !mainPath.hasSeen(it);
        Comparator<Fact> worth = Comparator.comparing((Fact it) -> wantsTelling && Literals.isBlank(it.expected()))
                .thenComparing(matters.negate()::test)
                .thenComparing(it -> !isFilledIn(it))
                .thenComparing(Fact::depth)
                .thenComparing(it -> !it.path().matches(".*(Id|Name|Title|size)"));
        List<Fact> best = withFewOfEachPart(telling.stream().sorted(worth).toList());
        // A result that is also handed to a mock is seen twice.
        telling.stream()
                .filter(it -> best.contains(it) && !facts.contains(it))
                .sorted(Comparator.comparing(Fact::holder))
                .forEach(facts::add);
    }

    /** One object is checked in full. Of those that it refers to, a test shows only that they are the right ones. */
    private List<Fact> withFewOfEachPart(List<Fact> sorted) {
        Map<String, List<Fact>> parts = new LinkedHashMap<>();
        sorted.forEach(it ->
                parts.computeIfAbsent(it.holder(), key -> new ArrayList<>()).add(it));
        Optional<String> whole = parts.keySet().stream()
                .filter(it -> parts.get(it).size() > FEW)
                .min(Comparator.comparing(it -> parts.get(it).get(0).depth()));
        int depth = whole.map(it -> parts.get(it).get(0).depth()).orElse(0);
        return sorted.stream()
                .filter(it -> whole.equals(Optional.of(it.holder()))
                        || isFilledIn(it)
                        || parts.get(it.holder()).indexOf(it) < FEW
                                && (it.depth() <= depth + FEW || mainPath != null && !mainPath.hasSeen(it)))
                .limit(Math.max(
                        MAX_OF_ONE_OBJECT,
                        Math.min(sorted.stream().filter(this::isFilledIn).count(), MAX_OF_ONE_OBJECT + FEW * 2)))
                .toList();
    }

    /** Whether the class under test sets this property itself, and no mapper does. */
    private boolean isFilledIn(Fact fact) {
        boolean isProperty =
                fact.actual().form() == Form.CALL && fact.actual().op().hasReceiver();
        return isProperty
                && view.classes.fills(
                        call.op().member.getDeclaringClass(),
                        fact.actual().parts().get(0).kind().raw(),
                        fact.question().replaceFirst("^(get|is)(?=[A-Z])", ""));
    }

    /** That the code has stamped a new object with the time, or with a random key. */
    @Override
    Optional<Fact> loosened(Fact fact) {
        boolean isNew = isCaptured(fact.subject()) || fact.subject().data() == call;
        return isNew && isFilledIn(fact) && !fact.actual().kind().raw().isPrimitive()
                ? Optional.of(new Fact(
                        fact.path(), fact.actual(), Value.present(fact.actual().kind())))
                : Optional.empty();
    }

    /** A field that nobody has set, a text for the log and an id from the test's own stub are not the code's doing. */
    private boolean isTelling(Fact fact, List<Fact> all, boolean wantsTelling) {
        Value subject = fact.actual().parts().get(0);
        boolean isUnset = fact.expected().isNull()
                ? wantsTelling || fact.depth() > 1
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
        boolean isOthersDate = fact.expected().form() == Form.PRESENT && !isFilledIn(fact);
        return !isUnset
                && !isOthersDate
                && !isAssignedId
                && !repeatsStatus
                && !fact.path().matches(".*\\.(toString|isNew)");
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
                                && one.isReference()
                                && one.kind().equals(other.kind())
                        || one.form() == Form.GROUP
                                && other.form() == Form.GROUP
                                && one.parts().size() == other.parts().size()
                                && IntStream.range(0, one.parts().size())
                                        .allMatch(it -> isAlike(
                                                one.parts().get(it),
                                                other.parts().get(it)));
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
        Predicate<Fact> isOfResult = fact -> fact.subject().data() == call;
        // These were loosened after they were first seen.
        facts.stream().filter(it -> it.expected().form() == Form.PRESENT).forEach(seen::add);
        facts.sort(Comparator.comparing((Fact it) -> !isCaptured(it.subject())).thenComparing(isOfResult::test));
        facts.stream()
                .filter(it -> it.subject().form() == Form.SAME && !isOfResult.test(it))
                .forEach(changes::add);
        dropEchoes();
        if (mainPath != null) {
            compareWithMainPath();
        }
        super.finish();
    }

    /** A copy of what the test checks elsewhere needs one check, unless the code copies each field by itself. */
    private void dropEchoes() {
        boolean isLong = facts.size() > MAX_OF_ONE_OBJECT + FEW * 2;
        Set<Value> shown = new HashSet<>();
        List<Fact> all = List.copyOf(facts);
        facts.removeIf(fact -> {
            boolean isEcho = all.subList(0, all.indexOf(fact)).stream()
                    .anyMatch(it -> it.subject() != fact.subject()
                            && it.question().equals(fact.question())
                            && it.expected().equals(fact.expected()));
            return isEcho && (isLong || !isFilledIn(fact)) && !shown.add(fact.subject());
        });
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
        mainPath.mainEffect().filter(it -> hasNoEffect).ifPresent(this::noteSkipped);
        // Spring fills a form's object before the controller refuses it.
        if (!skipped.isEmpty() && !expectations.isEmpty()) {
            facts.clear();
        }
        // What the main path's test checks already would hide what this one is about.
        List<Fact> same = facts.stream().filter(mainPath::hasSeen).toList();
        if (thrown == null && same.size() < facts.size()) {
            facts.removeAll(same);
        } else if (thrown == null && verified().stream().anyMatch(this::isThePoint)) {
            // One of them shows that the answer to that call is what comes back.
            Optional<Fact> size =
                    same.stream().filter(it -> it.question().equals("size")).findFirst();
            size.or(() -> same.stream().findFirst()).ifPresent(it -> facts.retainAll(List.of(it)));
        }
    }

    /** Of the calls that it makes for their effect, the one that is most like the method's own name. */
    Optional<Interaction> mainEffect() {
        List<String> own = List.of(Words.of(call.op().name).split(" "));
        return verified().stream()
                .filter(it -> isCommand(it.op()))
                .min(Comparator.comparing(Interaction::isCheck)
                        .thenComparing(it -> -Stream.of(it.effect().split(" "))
                                .mapToInt(word -> own.contains(word) ? 2 : -1)
                                .sum()));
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
