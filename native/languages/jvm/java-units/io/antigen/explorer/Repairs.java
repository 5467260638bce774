package io.antigen.explorer;

import io.antigen.explorer.Value.Form;
import java.util.List;

/** Runs a call, and changes its arguments for as long as the way in which it fails shows what the code needs. */
final class Repairs {
    private static final int MAX_REPAIRS = 24;

    private final ValueGenerator generator;

    Repairs(ValueGenerator generator) {
        this.generator = generator;
    }

    Run run(Value call, boolean isUsual) {
        Run run = Run.of(call, generator.view);
        for (int repairs = 0; repairs < MAX_REPAIRS; repairs++) {
            Value repaired = repaired(run, isUsual);
            if (repaired == null) {
                break;
            }
            run = Run.of(repaired, generator.view);
        }
        return run;
    }

    /** Null if nothing is known to help. */
    private Value repaired(Run run, boolean isUsual) {
        if (run.unanswered != null) {
            return withStub(run, isUsual);
        }
        Value completed = generator.completed(run);
        if (completed != null || run.isThrownByTheCode) {
            return completed;
        }
        if (run.thrown instanceof UnsupportedOperationException) {
            return withMutableCollection(run.call);
        }
        return run.thrown instanceof ClassCastException ? withCastType(run, isUsual) : null;
    }

    private Value withStub(Run run, boolean isUsual) {
        Op op = run.unanswered.op();
        Value mock = run.unanswered.mock();
        Value answer = generator.answer(run.unanswered, isUsual);
        Value stub = mock.stubOf(op);
        if (answer == null) {
            return null;
        }
        return stub == null
                ? run.call.replace(mock, mock.plus(Value.of(Form.STUB, op.gives, op, answer)))
                : run.call.replace(stub, stub.plus(answer));
    }

    /** Takes the one collection that is enough. Where none is, the code may change several, so it takes the first. */
    private Value withMutableCollection(Value call) {
        List<Value> tries = call.slots().stream()
                .map(Value.Slot::value)
                .filter(it -> it.isCollection() && !it.isMutable())
                .map(it -> call.replace(it, it.mutable()))
                .toList();
        return tries.stream()
                .filter(it -> !(Run.of(it, generator.view).thrown instanceof UnsupportedOperationException))
                .findFirst()
                .orElse(tries.isEmpty() ? null : tries.get(0));
    }

    /** A parameter may be declared as an Object, say, and then be cast. */
    private Value withCastType(Run run, boolean isUsual) {
        Object object = Trace.castObject;
        Class<?> type;
        try {
            type = Class.forName(String.valueOf(Trace.castClass), false, generator.view.classes);
        } catch (ClassNotFoundException | LinkageError unknown) {
            return null;
        }
        for (Value.Slot slot : run.call.slots()) {
            if (object != null
                    && run.objects.get(slot.value()) == object
                    && !type.isInstance(object)
                    && slot.kind().raw().isAssignableFrom(type)
                    && generator.view.sees(type)) {
                Value other = generator.value(Kind.of(type).with(Kind.Nulls.REFUSED), slot.name(), 1, isUsual);
                return other == null ? null : generator.withArgument(run.call, slot.value(), other);
            }
        }
        return null;
    }
}
