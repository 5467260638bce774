package io.antigen.explorer;

import io.antigen.explorer.Samples.Role;
import io.antigen.explorer.Value.Form;
import io.antigen.explorer.Value.Slot;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Each single way in which a call of an application can differ, with the words that say so in a test's name. */
final class Edits {
    /** The condition starts with "when" or "after". */
    record Edit(String condition, Value call) {}

    private final RealisticValues values;
    private final Fixtures fixtures;
    private final ScalarEdits scalars;
    /** The exceptions that the unit catches. */
    private final List<Class<?>> caught;

    Edits(RealisticValues values, List<Class<?>> caught) {
        this.values = values;
        this.fixtures = values.fixtures;
        this.scalars = new ScalarEdits(values);
        this.caught = caught;
    }

    /** The plainest come first. With {@code isThorough}, the constants of the code are tried too. */
    List<Edit> of(Run run, boolean isThorough) {
        List<Edit> edits = new ArrayList<>();
        List<Edit> unlikely = new ArrayList<>();
        List<Slot> slots = usedSlots(run);
        for (Slot slot : slots) {
            List<Edit> own = slot.value().isNull() && fixtures.isData(slot.kind())
                    ? present(slot, run)
                    : slot.value().form() == Form.LITERAL
                                    && !ValueGenerator.isGroup(slot.kind().raw())
                            ? scalars.of(slot, slots, run, isThorough)
                            : slot.value().form() == Form.GROUP ? ofGroup(slot, run) : ofObject(slot, run);
            own = Stream.concat(ofMadeText(slot, run.call).stream(), own.stream())
                    .toList();
            boolean isStored = slot.value().form() == Form.LITERAL && isAnswer(slot.value(), run.call);
            for (Edit edit : own) {
                boolean isBlank = edit.condition.matches(".* is (missing|null|empty|blank)");
                (isStored && isBlank ? unlikely : edits)
                        .add(new Edit(edit.condition, run.call.replace(slot.value(), edit.call)));
            }
        }
        // It is a write that fails in practice, so the test shows that one.
        run.received.stream()
                .sorted(Comparator.comparing(it -> !RegressionCase.isCommand(it.op())))
                .forEach(call -> edits.addAll(failures(run.call, call)));
        // An optional input or a whole other fixture may lead down a path by one value, which is the plainer cause.
        edits.sort(Comparator.comparing(edit -> edit.condition.matches("when page .*|.* is (given|NEW|SAVED)")));
        // What is stored is seldom blank, so such a value is the case only where no other leads down its path.
        edits.addAll(unlikely);
        return edits;
    }

    /** Leaves out the answers that were not asked for, and the arguments of Spring's own objects. */
    private List<Slot> usedSlots(Run run) {
        Set<Value> unused = Collections.newSetFromMap(new IdentityHashMap<>());
        List<Slot> slots = new ArrayList<>();
        for (Slot slot : run.call.slots()) {
            Value parent = slot.parent();
            boolean isUnused = parent.form() == Form.STUB
                    && run.received.stream().noneMatch(it -> it.mock().stubOf(it.op()) == parent);
            if (isUnused) {
                unused.add(slot.value());
                slot.value().slots().forEach(inner -> unused.add(inner.value()));
            }
            boolean isOfLibrary = parent.form() == Form.CALL
                    && slot.value().form() == Form.LITERAL
                    && !values.view.classes.isOwn(parent.op().owner.raw());
            if (!unused.contains(slot.value()) && !isOfLibrary && parent.form() != Form.PREPARED) {
                slots.add(slot);
            }
        }
        // A case reads best where it is the call's own arguments that differ.
        slots.sort(Comparator.comparing(
                slot -> slot.parent() != run.call || slot.name().isEmpty()));
        return slots;
    }

    private String nounOf(Slot slot, Kind kind) {
        boolean isNamedByType =
                values.view.classes.isOwn(kind.raw()) && !kind.raw().isEnum();
        return isNamedByType
                ? RealisticValues.nounOf(kind.raw())
                : Words.of(slot.name().replaceFirst("^(get|find|load)(All)?", ""));
    }

    /** Such as " by email", where the code looks for the same type in several ways. */
    private static String lookup(Slot slot, Run run) {
        Value own = slot.parent();
        Predicate<Value> isLookup = it -> it.form() == Form.STUB && it.op().name.matches(".+By[A-Z].*");
        if (!isLookup.test(own) || !run.call.has(it -> it != own && isLookup.test(it) && sought(it) == sought(own))) {
            return "";
        }
        return own.op().arity() > 1
                ? " by values"
                : " " + Words.of(own.op().name.replaceFirst(".+?(?=By[A-Z])", ""));
    }

    private static Class<?> sought(Value stub) {
        Kind gives = stub.op().gives;
        return (gives.is(Optional.class) ? gives.argument(0) : gives).raw();
    }

    private List<Edit> ofMadeText(Slot slot, Value call) {
        String subject = "when " + slot.name() + " is ";
        Optional<Value> made = slot.kind().raw() == String.class ? values.madeBySubject(call, slot) : Optional.empty();
        if (made.isEmpty()) {
            return List.of();
        }
        return slot.value().form() == Form.LITERAL
                ? List.of(new Edit(subject + "valid", made.get()))
                : List.of(
                        new Edit(subject + "malformed", Value.literal(slot.kind(), "malformed")),
                        new Edit(subject + "empty", Value.literal(slot.kind(), "")));
    }

    private List<Edit> present(Slot slot, Run run) {
        Value fixture = fixtures.of(slot.kind(), Role.SAVED);
        return fixture == null
                ? List.of()
                : List.of(new Edit("when " + nounOf(slot, slot.kind()) + lookup(slot, run) + " exists", fixture));
    }

    private List<Edit> ofGroup(Slot slot, Run run) {
        Value group = slot.value();
        Kind item = group.kind().argument(group.kind().is(Map.class) ? 1 : 0);
        String noun = Words.singular(nounOf(slot, item));
        List<Edit> edits = new ArrayList<>();
        if (!group.parts().isEmpty()) {
            boolean isOptional = group.kind().is(Optional.class);
            edits.add(new Edit(
                    isOptional ? "when " + noun + lookup(slot, run) + " is not found" : "when there is no " + noun,
                    group.with(List.of())));
        }
        Value more = values.as(
                group.parts().isEmpty() ? Role.SAVED : Role.OTHER,
                noun,
                Marks.NONE,
                () -> values.grown(group, slot.name(), 1, true));
        if (more != group && group.parts().size() < 2) {
            edits.add(new Edit(
                    group.parts().isEmpty()
                            ? "when " + noun + lookup(slot, run) + " exists"
                            : "when there is more than one " + noun,
                    more));
        }
        if (slot.kind().nulls() != Kind.Nulls.REFUSED && slot.parent().form() == Form.CALL) {
            edits.add(new Edit("when " + slot.name() + " is null", Value.literal(slot.kind(), null)));
        }
        return edits;
    }

    private List<Edit> ofObject(Slot slot, Run run) {
        Value value = slot.value();
        Kind kind = value.kind();
        Object object = run.objects.get(value);
        List<Edit> edits = new ArrayList<>();
        if (!fixtures.isData(kind)
                || object == null
                || value.form() == Form.ARGUMENT
                || value.form() == Form.ECHO
                || value.form() == Form.THROW) {
            return edits;
        }
        String noun = nounOf(slot, kind);
        if (slot.kind().nulls() != Kind.Nulls.REFUSED) {
            boolean isField = slot.parent().form() == Form.CALL && slot.parent() != run.call;
            String condition = slot.parent().form() == Form.STUB
                    ? noun + lookup(slot, run) + " is not found"
                    : isField ? slot.name() + " is missing" : noun + " is null";
            edits.add(new Edit("when " + condition, Value.literal(slot.kind(), null)));
        }
        for (Role role : fixtures.idOf(kind).isPresent() ? Role.values() : new Role[0]) {
            Value other = fixtures.of(kind, role);
            // A database holds no entity without an id.
            boolean isPossible = role != Role.NEW || slot.parent() == run.call || !isAnswer(value, run.call);
            boolean isReference = slot.parent().form() == Form.CALL && slot.parent() != run.call;
            Property id = fixtures.idOf(kind).orElseThrow();
            if (other != null
                    && !Objects.equals(fixtures.read(other, id), fixtures.read(value, id))
                    && isPossible
                    && (role != Role.OTHER || isReference)) {
                String owner = isReference
                        ? RealisticValues.nounOf(slot.parent().op().owner.raw())
                        : "";
                edits.add(new Edit(
                        "when "
                                + (role == Role.OTHER
                                        ? owner + " has another " + (slot.name().isEmpty() ? noun : slot.name())
                                        : noun + " is " + role),
                        other));
            }
        }
        for (Property property : fixtures.properties(kind)) {
            edits.addAll(
                    property.kind().is(Collection.class)
                            ? withChild(value, property, noun)
                            : withSet(value, property, noun));
        }
        for (int place = 1; place <= value.steps().size(); place++) {
            Value step = value.parts().get(place);
            if (step.op().name.startsWith("add")
                    && value.steps().stream().filter(it -> it.op() == step.op()).count() == 1) {
                String child = RealisticValues.nounOf(
                        step.parts().get(step.parts().size() - 1).kind().raw());
                edits.add(new Edit(
                        "when " + noun + " has no " + child,
                        value.steps().size() == 1 ? value.base() : value.minus(place, 1)));
            }
        }
        edits.addAll(afterCalls(value, run.call.op()));
        return edits;
    }

    private static boolean isAnswer(Value value, Value call) {
        return call.has(it -> it.form() == Form.STUB && it.has(part -> part == value));
    }

    /** For a property that the value leaves as its constructor has it. */
    private List<Edit> withSet(Value value, Property property, String noun) {
        List<Edit> edits = new ArrayList<>();
        Kind kind = property.kind();
        if (property.setter() == null
                || fixtures.idOf(value.kind()).equals(Optional.of(property))
                || value.steps().stream().anyMatch(it -> it.op() == property.setter())) {
            return edits;
        }
        String subject = "when " + noun + " " + property.name() + " is ";
        List<Object> choices = kind.boxed() == Boolean.class
                ? List.of(true, false)
                : kind.raw().isEnum() ? List.of(kind.raw().getEnumConstants()) : List.of();
        for (Object choice : choices) {
            Value step = fixtures.step(value.kind(), property, Value.literal(Kind.of(kind.boxed()), choice));
            edits.addAll(
                    step == null
                            ? List.of()
                            : List.of(new Edit(
                                    subject + (choice instanceof Enum<?> constant ? constant.name() : choice),
                                    value.then(step))));
        }
        Value step = choices.isEmpty()
                ? fixtures.step(value.kind(), property, fixtures.sample(value.kind(), property, Role.SAVED))
                : null;
        if (step != null && !step.has(it -> it.form() == Form.MOCK)) {
            edits.add(new Edit(subject + "set", value.then(step)));
        }
        return edits;
    }

    private List<Edit> withChild(Value value, Property property, String noun) {
        Kind item = property.kind().argument(0);
        int size = sizeOf(property, value);
        List<Edit> edits = new ArrayList<>();
        boolean hasNew = fixtures.idOf(item).isPresent() && size == 0;
        for (Role role : size > 1
                ? List.<Role>of()
                : size == 1 ? List.of(Role.OTHER) : hasNew ? List.of(Role.SAVED, Role.NEW) : List.of(Role.SAVED)) {
            String name = Words.singular(property.name());
            Value child = values.as(role, name, Marks.NONE, () -> values.real(item, name, 1, true));
            String article = role == Role.SAVED ? " has " : role == Role.NEW ? " has new " : " has another ";
            (child == null ? List.<Value>of() : additions(value.kind(), property, child))
                    .stream()
                            .map(value::plusStep)
                            .filter(grown -> sizeOf(property, grown) > size)
                            .findFirst()
                            .ifPresent(grown -> edits.add(new Edit("when " + noun + article + name, grown)));
        }
        return edits;
    }

    /** The calls that may add a child: the class's own method, its getter's collection, or its setter. */
    private List<Value> additions(Kind owner, Property property, Value child) {
        List<Value> steps = new ArrayList<>();
        values.view.ops(owner).stream()
                .filter(op -> op.name.startsWith("add")
                        && op.hasReceiver()
                        && op.arity() == 1
                        && child.kind().is(op.takes.get(1).raw()))
                .forEach(op -> steps.add(Value.call(op, Fixtures.self(owner), child)));
        if (property.getter() != null && property.getter().gives.is(Collection.class)) {
            steps.add(Jdk.add(Value.call(property.getter(), Fixtures.self(owner)), child));
        }
        Kind taken = property.setter() == null ? null : property.setter().takes.get(1);
        if (taken != null && ValueGenerator.isGroup(taken.raw())) {
            steps.add(Value.call(
                    property.setter(),
                    Fixtures.self(owner),
                    Value.of(Form.GROUP, taken, null, child).mutable()));
        }
        return steps;
    }

    private int sizeOf(Property property, Value value) {
        Object object = fixtures.evaluate(value);
        return object != null && property.read(object) instanceof Collection<?> items ? items.size() : 0;
    }

    /** A state such as "shipped" may be reached only through a method of the entity. */
    private List<Edit> afterCalls(Value value, Op tested) {
        List<Edit> edits = new ArrayList<>();
        for (Op op : values.view.ops(value.kind())) {
            boolean isCommand = op.style == Op.Style.METHOD
                    && op.isVoid()
                    && !op.isBanned
                    && !op.name.matches("(set|add|remove|clear).*");
            boolean isRepeated = value.steps().stream().anyMatch(it -> it.op() == op);
            Value step = isCommand
                            && !isRepeated
                            && op.isPublic()
                            && values.view.classes.isOwn(op.member.getDeclaringClass())
                    ? values.as(
                            Role.NEW,
                            values.nounOf(tested),
                            Marks.NONE,
                            () -> values.call(op, Fixtures.self(value.kind()), 1, true))
                    : null;
            if (step != null) {
                edits.add(new Edit("after " + op.name, value.plusStep(step)));
            }
        }
        return edits;
    }

    /** A mock throws only what the unit is prepared for. */
    private List<Edit> failures(Value call, Run.Received received) {
        List<Edit> edits = new ArrayList<>();
        Value mock = received.mock();
        Op op = received.op();
        for (Class<?> type : caught) {
            Class<?> thrown = type.isAssignableFrom(RuntimeException.class) ? RuntimeException.class : type;
            boolean isAllowed = RuntimeException.class.isAssignableFrom(thrown)
                    || op.thrown().stream().anyMatch(it -> it.isAssignableFrom(thrown));
            Value exception = isAllowed ? values.exception(thrown) : null;
            if (exception != null) {
                Value stub = Value.of(Form.STUB, op.gives, op, Value.of(Form.THROW, op.gives, null, exception));
                Value failing = mock.stubOf(op) == null ? mock.plus(stub) : mock.replace(mock.stubOf(op), stub);
                edits.add(new Edit("when " + op.name + " fails", call.replace(mock, failing)));
            }
        }
        return edits;
    }
}
