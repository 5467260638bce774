package io.antigen.explorer;

import io.antigen.explorer.Samples.Role;
import io.antigen.explorer.Value.Form;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Complete and valid objects of an application's entities and data classes. Tests share each as a helper method. */
final class Fixtures {
    record Fixture(String name, Value value) {}

    /** A value that is a fixture and then some more calls. */
    record Match(Fixture fixture, List<Value> extraSteps) {}

    private static final int MAX_NESTING = 3;
    /** A constructor with fewer arguments reads as well as a helper. */
    private static final int LEAST_ARGUMENTS = 3;

    private final RealisticValues values;
    private final View view;
    /** The project's own test code, which may hold fixtures and builders. */
    private final List<Class<?>> testClasses;

    private final Map<List<Object>, Optional<Fixture>> known = new LinkedHashMap<>();
    private final Map<Kind, List<Property>> properties = new HashMap<>();
    private final Map<Property, Op> injections = new HashMap<>();
    private final Set<Class<?>> underWay = new HashSet<>();

    Fixtures(RealisticValues values, List<Class<?>> testClasses) {
        this.values = values;
        this.view = values.view;
        this.testClasses = testClasses;
    }

    List<Property> properties(Kind kind) {
        return properties.computeIfAbsent(kind.with(Kind.Nulls.UNKNOWN), key -> Property.all(view, key));
    }

    boolean isData(Kind kind) {
        Class<?> type = kind.raw();
        return view.classes.isOwn(type)
                && view.sees(type)
                && !type.isEnum()
                && !java.lang.reflect.Modifier.isAbstract(type.getModifiers())
                && !kind.is(Throwable.class)
                && !Stereotypes.isComponent(type)
                && !properties(kind).isEmpty()
                && properties(kind).stream()
                        .noneMatch(it -> isCollaborator(it.kind().raw()));
    }

    private boolean isCollaborator(Class<?> type) {
        return values.makers.isCollaborator(type)
                || type.isInterface() && view.classes.isOwn(type) && !view.isSealed(type);
    }

    /** Null if the project has none, or leaves the id open. */
    Object idOfProjectsFixture(Kind kind) {
        Value value = ofProject(kind);
        return value == null ? null : idOf(kind).map(id -> read(value, id)).orElse(null);
    }

    Object read(Value value, Property property) {
        Object object = evaluate(value);
        return object == null ? null : property.read(object);
    }

    /** The property that the database fills. Empty for what is no entity. */
    Optional<Property> idOf(Kind kind) {
        return (isData(kind) ? properties(kind) : List.<Property>of())
                .stream()
                        .filter(it ->
                                it.marks().has("Id") || it.name().equals("id") && Stereotypes.isEntity(kind.raw()))
                        .findFirst();
    }

    /** Null if none can be made. */
    Value of(Kind kind, Role role) {
        List<Object> key = List.of(kind.with(Kind.Nulls.UNKNOWN), role);
        if (!known.containsKey(key)) {
            if (underWay.size() == MAX_NESTING || !underWay.add(kind.raw())) {
                return null;
            }
            String adjective = role == Role.SAVED && idOf(kind).isEmpty() ? "sample" : role.name();
            String name = Words.camel(adjective + " " + kind.raw().getSimpleName());
            known.put(key, Optional.ofNullable(build(kind, role)).map(value -> new Fixture(name, value)));
            underWay.remove(kind.raw());
        }
        return known.get(key).map(fixture -> fixture.value().copy()).orElse(null);
    }

    private Value build(Kind kind, Role role) {
        Optional<Property> id = idOf(kind);
        Value ofProject = role == Role.OTHER ? null : ofProject(kind);
        Object object = ofProject == null ? null : evaluate(ofProject);
        boolean suits = object != null
                && (role == Role.SAVED || id.isEmpty() || id.get().isUnsetIn(object));
        Value value = suits ? ofProject : constructed(kind, role);
        object = value == null ? null : evaluate(value);
        if (object == null || value.has(part -> part.form() == Form.MOCK)) {
            return null;
        }
        for (Property property : properties(kind)) {
            boolean isId = id.equals(Optional.of(property));
            boolean isWanted =
                    isId || property.isTimestamp() ? role != Role.NEW : !suits && isWanted(property, kind, role);
            Value step =
                    isWanted && property.isUnsetIn(object) ? step(kind, property, sample(kind, property, role)) : null;
            if (step != null && !step.has(part -> part.form() == Form.MOCK) && evaluate(value.then(step)) != null) {
                value = value.then(step);
            }
        }
        return value;
    }

    /** Children and flags are left to the tests that are about them. */
    private boolean isWanted(Property property, Kind owner, Role role) {
        if (property.marks().isRequired() || property.marks().has("AssertTrue")) {
            return true;
        }
        if (property.kind().boxed() == Boolean.class) {
            return property.name().matches("(?i)(is)?(active|enabled|available|first|last(Page)?)");
        }
        return !property.isManaged()
                && !(role == Role.NEW
                        && (property.isId() || Words.of(property.name()).matches("(created|updated|modified) .*")))
                && !(ValueGenerator.isGroup(property.kind().raw())
                        && property.kind().raw() != byte[].class
                        && hasId(owner));
    }

    /** What has an id stands for a thing of its own, whose children come and go. */
    boolean hasId(Kind kind) {
        return properties(kind).stream().anyMatch(Property::isId);
    }

    /** A static method of the project's tests that gives one, or that gives a builder of one. */
    private Value ofProject(Kind kind) {
        for (Class<?> source : testClasses) {
            for (Op op : view.ops(Kind.of(source))) {
                if (op.style == Op.Style.STATIC && op.arity() == 0 && op.gives.raw() == kind.raw()) {
                    return Value.call(op);
                }
            }
        }
        for (Class<?> source : testClasses) {
            for (Op op : view.ops(Kind.of(source))) {
                boolean isStart = (op.style == Op.Style.STATIC || op.style == Op.Style.CONSTRUCTOR) && op.arity() == 0;
                Optional<Op> build = isStart ? buildOf(op.gives, kind) : Optional.empty();
                if (build.isPresent()) {
                    return Value.call(build.get(), Value.call(op));
                }
            }
        }
        return null;
    }

    private Optional<Op> buildOf(Kind builder, Kind built) {
        return view.ops(builder).stream()
                .filter(op ->
                        op.name.equals("build") && op.hasReceiver() && op.arity() == 0 && op.gives.is(built.raw()))
                .findFirst();
    }

    private Value constructed(Kind kind, Role role) {
        List<Op> makers = new ArrayList<>(view.ops(kind));
        makers.removeIf(op -> op.hasReceiver() || op.style == Op.Style.CONSTANT || op.isDeprecated());
        long settable =
                properties(kind).stream().filter(it -> it.setter() != null).count();
        boolean isBean = settable * 2 >= properties(kind).size();
        makers.sort(Comparator.comparing((Op op) -> !op.isPublic())
                .thenComparing(op -> !(isBean && op.style == Op.Style.CONSTRUCTOR && op.arity() == 0))
                .thenComparing(op -> op.gives.raw() == kind.raw())
                .thenComparing(op -> op.style != Op.Style.CONSTRUCTOR)
                .thenComparing(op -> -op.arity()));
        for (Op op : makers) {
            Value value = op.gives.raw() == kind.raw() ? called(op, kind, role) : built(op, kind, role);
            if (value != null && evaluate(value) != null) {
                return value;
            }
        }
        return null;
    }

    private Value called(Op op, Kind kind, Role role) {
        List<Value> parts = new ArrayList<>();
        for (int place = 0; place < op.arity(); place++) {
            Kind taken = op.takes.get(place);
            String name = op.names.get(place);
            Optional<Property> property = properties(kind).stream()
                    .filter(it -> it.name().equals(name))
                    .findFirst();
            boolean isUnsavedId = role == Role.NEW && property.isPresent() && property.equals(idOf(kind));
            Value part = isUnsavedId && !taken.raw().isPrimitive()
                    ? Value.literal(taken, null)
                    : values.member(
                            taken,
                            name,
                            kind,
                            role,
                            property.map(Property::marks).orElse(Marks.NONE));
            if (part == null) {
                return null;
            }
            parts.add(part);
        }
        return new Value(Form.CALL, op.gives, op, parts);
    }

    private Value built(Op start, Kind kind, Role role) {
        Optional<Op> build = start.arity() == 0 ? buildOf(start.gives, kind) : Optional.empty();
        if (build.isEmpty()) {
            return null;
        }
        Value builder = Value.call(start);
        for (Property property : properties(kind)) {
            Optional<Op> link = view.ops(start.gives).stream()
                    .filter(op -> op.isFluent() && op.arity() == 1)
                    .filter(op -> op.name.matches("(?i)(with|set)?\\Q" + property.name() + "\\E"))
                    .findFirst();
            boolean isWanted =
                    idOf(kind).equals(Optional.of(property)) ? role != Role.NEW : isWanted(property, kind, role);
            Value part = link.isPresent() && isWanted ? sample(kind, property, role) : null;
            builder = part == null || part.isNull() ? builder : Value.call(link.get(), builder, part);
        }
        return Value.call(build.get(), builder);
    }

    Value sample(Kind owner, Property property, Role role) {
        return values.member(property.kind(), property.name(), owner, role, property.marks());
    }

    /** The call that sets it. Null if there is none. Reflection sets only what the database would. */
    Value step(Kind owner, Property property, Value content) {
        Op setter = property.setter();
        if (setter == null
                && (property.isId() || property.isTimestamp())
                && values.canInject
                && !owner.raw().isRecord()) {
            setter = injections.computeIfAbsent(
                    property, key -> new Op(key.field(), Op.Style.INJECTION, key.name(), owner, Kind.of(void.class))
                            .take(key.kind(), key.name()));
        }
        boolean fits = setter != null
                && content != null
                && !content.isNull()
                && setter.takes.get(1).boxed().isAssignableFrom(content.kind().boxed());
        return fits ? Value.call(setter, self(owner), content) : null;
    }

    static Value self(Kind kind) {
        return Value.of(Form.SELF, kind.with(Kind.Nulls.UNKNOWN), null);
    }

    /** A mock that is asked while it is made has yet to be given its answer. */
    boolean canMake(Value value) {
        return value.has(it -> it.form() == Form.MOCK) || evaluate(value) != null;
    }

    /** Null if it cannot be made. */
    Object evaluate(Value value) {
        Run run = new Run(null, view);
        Object[] object = new Object[1];
        return run.attempt(() -> object[0] = run.evaluate(value)) == null && run.obstacle == null ? object[0] : null;
    }

    /** The calls in a value that its fixture's helper makes. */
    List<Value> standardParts(Value value) {
        return match(value, part -> false).stream()
                .flatMap(it -> Stream.concat(
                        Stream.of(value.base()),
                        value.steps().stream().filter(step -> !it.extraSteps().contains(step))))
                .toList();
    }

    /** The fixture that leaves the fewest calls to write. A part that the test names cannot come from a helper. */
    Optional<Match> match(Value value, Predicate<Value> isNamed) {
        if (value.form() != Form.CALL && value.form() != Form.PREPARED
                || value.base().parts().stream().anyMatch(part -> part.has(isNamed))) {
            return Optional.empty();
        }
        List<Object> ops = value.steps().stream().map(Value::data).toList();
        return known.values().stream()
                .flatMap(Optional::stream)
                .filter(it -> it.value().base().equals(value.base()) && deservesHelper(it.value()))
                .filter(it -> it.value().steps().stream().allMatch(step -> ops.contains(step.data())))
                .map(it -> new Match(
                        it,
                        value.steps().stream()
                                .filter(step -> !it.value().steps().contains(step) || step.has(isNamed))
                                .toList()))
                .min(Comparator.comparing(it -> it.extraSteps().size()));
    }

    private static boolean deservesHelper(Value value) {
        return value.form() == Form.PREPARED || value.slots().size() >= LEAST_ARGUMENTS;
    }
}
