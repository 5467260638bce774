package io.antigen.explorer;

import io.antigen.explorer.Samples.Role;
import io.antigen.explorer.Value.Form;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** The values of an application's tests: fixtures for its data, and mocks that answer as a database would. */
final class RealisticValues extends ValueGenerator {
    static final String CREATES = "(create|add|save|register|insert|persist|store|validate|isValid).*";
    private static final String MAKES = "(generate|create|issue|build|encode|sign)";
    private static final String READS = "(get|find|load|list|search|show|count|exists|delete|remove|parse|print).*";

    final Fixtures fixtures;
    final Samples samples;
    final SignedInUser user = new SignedInUser(this);
    private final Answers answers;
    private final Wrappers wrappers = new Wrappers();
    private final List<Class<?>> entityTypes;
    private final List<String> entities;
    private Role role = Role.SAVED;
    /** The type that a bare name such as "id" belongs to, in words. */
    private String noun = "";

    private Marks marks = Marks.NONE;
    /** The method whose tests are being made. */
    Op tested;

    RealisticValues(View view, List<Class<?>> project, List<Class<?>> testClasses, Order order, Samples samples)
            throws NoSuchMethodException {
        super(view, new Factories(view, project), order.has("mocks"), order.has("injects"));
        this.samples = samples;
        fixtures = new Fixtures(this, testClasses);
        answers = new Answers(this);
        entityTypes = project.stream().filter(Stereotypes::isEntity).toList();
        entities = entityTypes.stream()
                .map(RealisticValues::nounOf)
                .sorted(Comparator.comparing(String::length).reversed())
                .toList();
        // A test then asks for the id that the project's own fixture has.
        entityTypes.forEach(type -> {
            if (fixtures.idOfProjectsFixture(Kind.of(type)) instanceof Number id) {
                samples.adoptId(nounOf(type), id.intValue());
            }
        });
    }

    static String nounOf(Class<?> type) {
        return Words.of(type.getSimpleName())
                .replaceFirst("^(create|update|new) ", "")
                .replaceFirst("^(base|abstract) entity$", "entity")
                .replaceFirst("( (dto|request|response|form|fields|entity|command|builder|create|update))+$", "");
    }

    /** The entity that a method is about, by its own name or by that of its class. */
    String nounOf(Op op) {
        for (String name : List.of(op.name, op.gives.toString(), op.owner.raw().getSimpleName())) {
            for (String entity : entities) {
                if ((" " + Words.of(name) + " ").matches(".* " + entity + "s? .*")) {
                    return entity;
                }
            }
        }
        return Words.first(1, op.owner.raw().getSimpleName());
    }

    /** What a method reads is what is saved. What it writes is new, so that the change shows. */
    static Role roleOfInputs(Op op) {
        return op.name.matches(READS) ? Role.SAVED : Role.NEW;
    }

    <T> T as(Role wanted, String owner, Marks constraints, Supplier<T> make) {
        Role earlierRole = role;
        String earlierNoun = noun;
        Marks earlierMarks = marks;
        role = wanted;
        noun = owner;
        marks = constraints;
        try {
            return make.get();
        } finally {
            role = earlierRole;
            noun = earlierNoun;
            marks = earlierMarks;
        }
    }

    /** The call of the main path, as far as names and types tell it. Null if something cannot be made. */
    Value usual(Op op) {
        tested = op;
        List<Value> parts = new ArrayList<>();
        for (int place = 0; place < op.takes.size(); place++) {
            Value part = place == 0 && op.hasReceiver() ? subject(op.takes.get(0)) : argument(op, place, parts);
            if (part == null) {
                return null;
            }
            parts.add(part);
        }
        return new Value(Form.CALL, op.gives, op, parts);
    }

    /** A value such as a token may be valid only if the class under test has made it. Empty if it makes none. */
    Optional<Value> madeBySubject(Value call, Value.Slot slot) {
        Op op = call.op();
        String wanted = Words.of(slot.name()).replaceFirst(".* ", "");
        if (op instanceof Request || slot.parent() != call || !op.hasReceiver() || wanted.isEmpty()) {
            return Optional.empty();
        }
        Value receiver = Value.of(Form.ARGUMENT, op.takes.get(0), 0);
        return view.ops(op.owner).stream()
                .filter(it -> it != op
                        && it.style == Op.Style.METHOD
                        && it.gives.raw() == slot.kind().raw())
                .filter(it -> Words.of(it.name).matches(MAKES + "( .*)? " + wanted + "( .*)?"))
                .min(Comparator.comparing(Op::arity))
                .map(it -> as(Role.SAVED, nounOf(it), Marks.NONE, () -> call(it, receiver, 0, true)));
    }

    Value subject(Kind kind) {
        return as(Role.SAVED, "", Marks.NONE, () -> real(kind, "", 1, true));
    }

    private Value argument(Op op, int place, List<Value> earlier) {
        if (op instanceof Request request) {
            return request.inputs.get(place - 1).usual().copy();
        }
        Kind kind = op.takes.get(place);
        if (SpringValues.isErrors(kind) && place > (op.hasReceiver() ? 1 : 0)) {
            return SpringValues.errorsOf(place - 1, earlier.get(place - 1).kind(), view);
        }
        Kind item = isGroup(kind.raw()) ? kind.argument(0) : kind;
        Role wanted = roleOf(op, op.names.get(place), item);
        boolean isSecond = fixtures.isData(kind)
                && earlier.stream().anyMatch(it -> it.kind().raw() == kind.raw());
        return as(
                isSecond ? Role.OTHER : wanted,
                nounOf(op),
                Marks.NONE,
                () -> value(kind, op.names.get(place), 1, true));
    }

    private Role roleOf(Op op, String name, Kind kind) {
        if (kind.is(Throwable.class)) {
            return Role.SAVED;
        }
        if (fixtures.idOf(kind).isPresent()) {
            // Beside an id, an entity holds the changes to the one that is saved.
            boolean holdsChanges = op.name.matches("(update|edit|replace).*")
                    && op.names.stream().anyMatch(Samples::isId);
            return op.name.matches(CREATES) || holdsChanges ? Role.NEW : Role.SAVED;
        }
        String words = Words.of(name).replaceFirst(" id$", "");
        boolean isKey = words.matches("e ?mail|user ?name|slug")
                && !op.name.matches(CREATES)
                && !Words.of(op.name).contains(words);
        return isKey ? Role.SAVED : roleOfInputs(op);
    }

    /** A part of a fixture. An entity that it refers to is one that is saved. */
    Value member(Kind kind, String name, Kind owner, Role ofOwner, Marks constraints) {
        boolean isReference =
                fixtures.idOf(isGroup(kind.raw()) ? kind.argument(0) : kind).isPresent();
        Role wanted = isReference && ofOwner == Role.NEW ? Role.SAVED : ofOwner;
        return as(wanted, nounOf(owner.raw()), constraints, () -> value(kind, name, 1, true));
    }

    @Override
    Value value(Kind kind, String name, int depth, boolean isUsual) {
        Value ofSpring = SpringValues.of(kind, name, depth, this);
        if (ofSpring != null) {
            return ofSpring;
        }
        Op wrap = wrappers.of(kind).orElse(null);
        if (wrap != null) {
            Kind content = wrap.takes.get(0);
            boolean isResponse = kind.raw().getName().equals(SpringValues.RESPONSE);
            Value inner = content.raw() == Void.class
                    ? Value.literal(content, null)
                    : value(content, isResponse ? "message" : name, depth, true);
            return inner == null ? null : Value.call(wrap, inner);
        }
        // A mapper only copies fields, and a mock of one would hide what the code hands on.
        boolean isMapper =
                view.classes.isOwn(kind.raw()) && kind.raw().getSimpleName().endsWith("Mapper");
        Value mapper = isMapper ? real(kind, name, depth, true) : null;
        if (mapper != null && !mapper.has(part -> part.form() == Form.MOCK)) {
            return mapper;
        }
        boolean canMock = hasMocks && makers.canMock(kind.raw());
        Value made = canMock && (isMapper || Stereotypes.isComponent(kind.raw()) || isCollaboratorsInterface(kind))
                ? null
                : super.value(kind, name, depth, true);
        // A class of another package may have no constructor that a test can call, or one that refuses its values.
        boolean isUnfit = made == null
                || made.isNull()
                || made.form() == Form.CALL && !view.classes.isOwn(kind.raw()) && canMock && !fixtures.canMake(made);
        return canMock && isUnfit ? Value.of(Form.MOCK, kind, null) : made;
    }

    /** Null if only a mock can be made. */
    Value withoutMock(Kind kind, String name) {
        Value ofSpring = SpringValues.of(kind, name, 1, this);
        return ofSpring != null ? ofSpring : real(kind, name, 1, true);
    }

    /** Null if none can be made. */
    Value exception(Class<?> type) {
        return withMessage(type)
                .orElseGet(() ->
                        Modifier.isAbstract(type.getModifiers()) ? null : real(Kind.of(type), "failure", 1, true));
    }

    private Optional<Value> withMessage(Class<?> exception) {
        return view.ops(Kind.of(exception)).stream()
                .filter(op -> op.style == Op.Style.CONSTRUCTOR
                        && op.arity() == 1
                        && op.takes.get(0).raw() == String.class)
                .findFirst()
                .map(op -> Value.call(op, Value.literal(Kind.of(String.class), "failure")));
    }

    /** Not one that entities or other data implement. */
    private boolean isCollaboratorsInterface(Kind kind) {
        return kind.raw().isInterface()
                && makers.of(kind).stream()
                        .noneMatch(op -> Stereotypes.isEntity(op.gives.raw())
                                || op.gives.raw().isRecord()
                                || op.gives.raw().isEnum());
    }

    @Override
    Value real(Kind kind, String name, int depth, boolean isUsual) {
        Optional<Property> sortKey = entityTypes.stream()
                .filter(it -> kind.raw() == String.class
                        && role != Role.OTHER
                        && Words.of(name).matches("sort by|order by")
                        && nounOf(it).equals(noun))
                .flatMap(it -> fixtures.idOf(Kind.of(it)).stream())
                .findFirst();
        Object sample = sortKey.isPresent() ? sortKey.get().name() : samples.of(kind.boxed(), name, noun, role, marks);
        if (sample != null) {
            return Value.literal(Kind.of(kind.boxed()), sample);
        }
        if (fixtures.isData(kind)) {
            return fixtures.of(kind, role);
        }
        if (kind.is(Throwable.class) && !view.classes.isOwn(kind.raw())) {
            return withMessage(kind.raw()).orElse(null);
        }
        return as(role, noun, Marks.NONE, () -> super.real(kind, name, depth, true));
    }

    /** A validator's argument is declared as an Object. Once its type is known, its errors are named for that. */
    @Override
    Value withArgument(Value call, Value old, Value other) {
        boolean isNew = fixtures.isData(other.kind()) && call.op().name.matches(CREATES);
        List<Value> parts = new ArrayList<>(call.replace(old, isNew ? fixtures.of(other.kind(), Role.NEW) : other)
                .parts());
        for (int place = 1; place < parts.size(); place++) {
            if (parts.get(place).has(it -> it.form() == Form.ARGUMENT)) {
                parts.set(
                        place,
                        SpringValues.errorsOf(place - 1, parts.get(place - 1).kind(), view));
            }
        }
        return call.with(parts);
    }

    @Override
    Value answer(Run.Received call, boolean isUsual) {
        return answers.first(call);
    }

    /** Null if its first lookup has the key of a saved entity already, or if no argument is that key. */
    Value withSavedKey(Run run) {
        return answers.withSavedKey(run);
    }

    @Override
    Value completed(Run run) {
        return user.followsCast(run) ? run.call : answers.corrected(run);
    }
}
