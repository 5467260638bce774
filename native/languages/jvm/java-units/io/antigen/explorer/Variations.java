package io.antigen.explorer;

import io.antigen.explorer.Value.Form;
import io.antigen.explorer.Value.Slot;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** Changes a call: at random to find something new, to a listed case, or toward what is easier to read. */
final class Variations {
    private static final int MAX_CASE_LENGTH = 300;

    private final ValueGenerator generator;

    Variations(ValueGenerator generator) {
        this.generator = generator;
    }

    /** Null if this try came to nothing. */
    Value any(Value call) {
        List<Slot> slots = call.slots();
        if (slots.isEmpty()) {
            return null;
        }
        generator.scalars.nearby = slots.stream()
                .map(Slot::value)
                .filter(it -> it.form() == Form.LITERAL && !it.isNull())
                .map(Value::data)
                .toList();
        Slot slot = generator.scalars.pick(slots);
        Value other = changed(slot, slots);
        return other == null ? null : call.replace(slot.value(), other);
    }

    private Value changed(Slot slot, List<Slot> all) {
        Value value = slot.value();
        int choice = generator.random.nextInt(10);
        Value twin = generator.scalars.pick(all).value();
        if (choice == 0
                && twin != value
                && isObject(twin)
                && twin.kind().is(slot.kind().raw())) {
            return twin.copy();
        }
        if (slot.parent().form() == Form.STUB
                && (choice < 4 || value.form() == Form.THROW || value.form() == Form.ECHO)) {
            return generator.answer(slot.parent().op(), false);
        }
        if (value.data() instanceof String text && choice < 7) {
            return Value.literal(value.kind(), generator.scalars.changed(text));
        }
        if (value.form() == Form.GROUP && choice < 7) {
            return generator.grown(value, slot.name(), 2, false);
        }
        if (value.form() == Form.MOCK) {
            return failing(value);
        }
        if (isObject(value) && choice < 7) {
            return generator.prepared(value, 2);
        }
        return fresh(slot, false);
    }

    private Value failing(Value mock) {
        List<Op> ops = new ArrayList<>(generator.view.ops(mock.kind()));
        ops.removeIf(op -> !op.isVoid()
                || op.style != Op.Style.METHOD
                || mock.parts().stream().anyMatch(stub -> stub.op() == op));
        Op op = ops.isEmpty() ? null : generator.scalars.pick(ops);
        Value answer = op == null ? null : generator.answer(op, false);
        return answer == null ? null : mock.plus(Value.of(Form.STUB, op.gives, op, answer));
    }

    private Value fresh(Slot slot, boolean isUsual) {
        Value parent = slot.parent();
        boolean isReceiver = parent.parts().get(0) == slot.value()
                && (parent.form() == Form.PREPARED
                        || parent.form() == Form.CALL && parent.op().hasReceiver());
        return isReceiver
                ? generator.real(slot.kind(), slot.name(), 1, isUsual)
                : generator.value(slot.kind(), slot.name(), 1, isUsual);
    }

    private static boolean isObject(Value value) {
        return value.form() == Form.CALL || value.form() == Form.PREPARED;
    }

    /** With the parameter of this name as a case of the analysis spells it. Null if that cannot be done. */
    Value inCase(Value call, String parameter, String spelled) {
        List<Slot> named = call.slots().stream()
                .filter(slot -> slot.name().equals(parameter) && slot.parent().form() == Form.CALL)
                .toList();
        Slot slot = named.stream()
                .filter(it -> it.parent() == call)
                .findFirst()
                .orElse(named.isEmpty() ? null : named.get(0));
        Value value = slot == null ? null : spelled(slot, spelled);
        return value == null ? null : call.replace(slot.value(), value);
    }

    private Value spelled(Slot slot, String spelled) {
        Kind kind = slot.kind();
        if (spelled.equals("null")) {
            return kind.nulls() == Kind.Nulls.REFUSED ? null : Value.literal(kind, null);
        }
        if (spelled.matches("length \\d{1,3}") && Integer.parseInt(spelled.substring(7)) <= MAX_CASE_LENGTH) {
            int length = Integer.parseInt(spelled.substring(7));
            Value group = Value.of(Form.GROUP, kind, null);
            for (int left = ValueGenerator.isGroup(kind.raw()) ? length : 0; left > 0; left--) {
                group = generator.grown(group, slot.name(), 1, true);
            }
            return kind.raw() == String.class
                    ? Value.literal(kind, "a".repeat(length))
                    : ValueGenerator.isGroup(kind.raw()) ? group : null;
        }
        if (spelled.startsWith("\"")) {
            return kind.raw() == String.class ? Value.literal(kind, spelled.substring(1, spelled.length() - 1)) : null;
        }
        if (spelled.matches("-?\\d+(\\.\\d+)?")) {
            Object number = Literals.number(kind.boxed(), new BigDecimal(spelled));
            return number == null ? null : Value.literal(Kind.of(kind.boxed()), number);
        }
        for (Object constant : kind.raw().isEnum() ? kind.raw().getEnumConstants() : new Object[0]) {
            if (((Enum<?>) constant).name().equals(spelled)) {
                return Value.literal(kind, constant);
            }
        }
        return generator.makers.of(kind).stream()
                .filter(op -> op.gives.raw().getSimpleName().equals(spelled))
                .findFirst()
                .map(op -> generator.make(op, kind, 1, true))
                .orElse(null);
    }

    /** What could stand in this slot and ask less of a reader, the best first. */
    List<Value> plainer(Slot slot) {
        Value value = slot.value();
        List<Value> others = new ArrayList<>();
        if (value.form() != Form.MOCK
                && value.form() != Form.ECHO
                && !(slot.parent().form() == Form.STUB && slot.parent().op().isVoid())) {
            Value usual = fresh(slot, true);
            if (usual != null && usual.equals(value) && value.form() == Form.LITERAL) {
                return others;
            }
            if (usual != null && !usual.isNull() && (value.form() == Form.LITERAL || usual.cost() < value.cost())) {
                others.add(usual);
            }
        }
        if (isObject(value)) {
            value.slots().stream()
                    .map(Slot::value)
                    .filter(part -> isObject(part) && part.kind().is(slot.kind().raw()))
                    .forEach(others::add);
            generator.remembered(slot.kind()).stream()
                    .filter(other -> other.cost() < value.cost())
                    .sorted(Comparator.comparing(Value::cost))
                    .limit(3)
                    .forEach(other -> others.add(other.copy()));
        }
        int width = value.kind().is(Map.class) && value.form() == Form.GROUP ? 2 : 1;
        boolean isList = value.form() == Form.PREPARED && value.parts().size() > 2
                || value.form() == Form.MOCK
                || value.form() == Form.GROUP && value.parts().size() > width;
        for (int place = value.form() == Form.PREPARED ? 1 : 0;
                isList && place < value.parts().size();
                place += width) {
            if (value.form() != Form.PREPARED
                    || !View.isInjected(value.parts().get(place).op())) {
                others.add(value.minus(place, width));
            }
        }
        if (value.data() instanceof String text && text.length() > 3) {
            for (int length : new int[] {text.length() / 2, 2, 1}) {
                for (int start = text.length() - length; start >= 0; start -= length) {
                    others.add(Value.literal(value.kind(), text.substring(0, start) + text.substring(start + length)));
                }
            }
        }
        return others;
    }
}
