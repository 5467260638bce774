package io.antigen.explorer;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** How to build an object. Exploring evaluates it and the renderer writes it, so both do the same. */
record Value(Form form, Kind kind, Object data, List<Value> parts) {
    /** The data of a list, a set or a map that the code may change. */
    private static final Object MUTABLE = new Object();

    enum Form {
        /** The data is the object, or null. */
        LITERAL,
        /** The data is an op, and the parts are what it takes. */
        CALL,
        /** An object, and then the calls that are made on it. Each takes SELF. */
        PREPARED,
        /** As an answer, it is the mock itself. */
        SELF,
        /** An array, a list, a set, an optional, or a map's keys and values in turn. */
        GROUP,
        /** The parts are stubs. */
        MOCK,
        /** The data is an op. The parts are its answers, to the first arguments that it is given and then to others. */
        STUB,
        /** An answer that hands back the first argument. The data is a call to make on that first, or null. */
        ECHO,
        /** An answer that throws its part. */
        THROW,
        /** It ignores its arguments, and gives its part if it has one. */
        LAMBDA,
        /** The data is another value, whose object this is. */
        SAME,
        /** The data is a list of two numbers: which call of a mock, and which of its arguments. */
        CAPTURED,
        /** The data is the place of an earlier argument of the call, whose object this is. */
        ARGUMENT,
        /** Any object but null. A test expects it of what differs in each run, such as the time. */
        PRESENT
    }

    static Value of(Form form, Kind kind, Object data, Value... parts) {
        return new Value(form, kind, data, List.of(parts));
    }

    static Value literal(Kind kind, Object data) {
        return of(Form.LITERAL, kind, data);
    }

    static Value call(Op op, Value... parts) {
        return of(Form.CALL, op.gives, op, parts);
    }

    static Value present(Kind kind) {
        return of(Form.PRESENT, kind, Form.PRESENT);
    }

    Value reference() {
        return of(Form.SAME, kind, this);
    }

    Op op() {
        return (Op) data;
    }

    boolean isNull() {
        return form == Form.LITERAL && data == null;
    }

    /** Whether it stands for an object that the test has a name for. */
    boolean isReference() {
        return form == Form.SAME || form == Form.CAPTURED;
    }

    boolean isCollection() {
        return form == Form.GROUP && (kind.is(Iterable.class) || kind.is(Map.class));
    }

    boolean isMutable() {
        return data == MUTABLE || form == Form.GROUP && kind.is(ArrayList.class);
    }

    Value mutable() {
        return new Value(form, kind, MUTABLE, parts);
    }

    Value with(List<Value> others) {
        return new Value(form, kind, data, others);
    }

    Value plus(Value part) {
        List<Value> more = new ArrayList<>(parts);
        more.add(part);
        return with(more);
    }

    /** The object, before any call is made on it. */
    Value base() {
        return form == Form.PREPARED ? parts.get(0) : this;
    }

    List<Value> steps() {
        return form == Form.PREPARED ? parts.subList(1, parts.size()) : List.of();
    }

    Value plusStep(Value step) {
        return form == Form.PREPARED ? plus(step) : of(Form.PREPARED, kind, null, this, step);
    }

    /** With a call of a setter, in the place of an earlier one. */
    Value then(Value step) {
        return steps().stream()
                .filter(it -> it.op() == step.op())
                .findFirst()
                .map(it -> replace(it, step))
                .orElseGet(() -> plusStep(step));
    }

    /** Null if this mock has none. */
    Value stubOf(Op op) {
        return parts.stream().filter(stub -> stub.op() == op).findFirst().orElse(null);
    }

    Value minus(int place, int count) {
        List<Value> fewer = new ArrayList<>(parts);
        fewer.subList(place, place + count).clear();
        return with(fewer);
    }

    /** Objects are known by the identity of their values, so none may stand in two places. */
    Value copy() {
        List<Value> copies = new ArrayList<>(parts.size());
        parts.forEach(part -> copies.add(part.copy()));
        return with(copies);
    }

    Value replace(Value old, Value other) {
        if (this == old) {
            return other;
        }
        for (int place = 0; place < parts.size(); place++) {
            Value part = parts.get(place).replace(old, other);
            if (part != parts.get(place)) {
                List<Value> changed = new ArrayList<>(parts);
                changed.set(place, part);
                return with(changed);
            }
        }
        return this;
    }

    /** A place in a value that another can take. */
    record Slot(Value value, Kind kind, String name, Value parent) {}

    List<Slot> slots() {
        List<Slot> slots = new ArrayList<>();
        gather(slots, "");
        return slots;
    }

    private void gather(List<Slot> slots, String name) {
        for (int place = 0; place < parts.size(); place++) {
            Value part = parts.get(place);
            String own = form == Form.CALL ? op().names.get(place) : form == Form.STUB ? op().name : name;
            Kind wanted =
                    switch (form) {
                        case CALL -> op().takes.get(place);
                        case STUB -> op().gives;
                        case GROUP -> kind.argument(kind.is(Map.class) ? place % 2 : 0)
                                .with(Kind.Nulls.REFUSED);
                        default -> part.kind.with(Kind.Nulls.REFUSED);
                    };
            if (part.form != Form.SELF
                    && part.form != Form.STUB
                    && form != Form.THROW
                    && !(form == Form.PREPARED && place > 0)) {
                slots.add(new Slot(part, wanted, own, this));
            }
            part.gather(slots, own);
        }
    }

    boolean has(Predicate<Value> test) {
        return test.test(this) || parts.stream().anyMatch(part -> part.has(test));
    }

    /** How much it asks of a reader. */
    int cost() {
        int cost =
                switch (form) {
                    case LITERAL -> data instanceof String text
                            ? 2 + text.length() / 4 + (text.matches("[ -~]*") ? 0 : 2)
                            : data == null ? 5 : 2;
                    case CALL -> (op().isPublic() ? 4 : 8) + (op().isDeprecated() ? 6 : 0);
                    case MOCK, THROW -> 10;
                    default -> 2;
                };
        for (Value part : parts) {
            cost += part.cost();
        }
        return cost;
    }
}
