package io.antigen.explorer;

import io.antigen.explorer.Value.Form;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Takes out of a call the stubs that it can do without, and makes the others plainer. */
final class Stubs {
    private final View view;
    /** The part of a run's coverage that must stay the same. */
    private final Function<Run, BitSet> reach;

    Stubs(View view, Function<Run, BitSet> reach) {
        this.view = view;
        this.reach = reach;
    }

    /** What {@code save} returns, and the id that it gives, need no stub where nothing comes of them. */
    Run fewest(Run first) {
        Run run = first;
        for (Value.Slot slot : first.call.slots()) {
            Value answer = slot.value();
            if (SpringValues.isPage(answer)) {
                Run tried = Run.of(run.call.replace(answer, SpringValues.plainPage(answer, view)), view);
                run = showsTheSame(tried, run) ? tried : run;
            }
            if (slot.parent().form() != Form.STUB
                    || answer.form() == Form.THROW
                    || !RegressionCase.isCommand(slot.parent().op())) {
                continue;
            }
            Value none = Value.literal(answer.kind(), null);
            List<Value> plainer = answer.form() == Form.ECHO
                    ? List.of(none, Value.of(Form.ECHO, answer.kind(), null))
                    : List.of(none);
            for (Value other :
                    slot.kind().raw().isPrimitive() && !slot.parent().op().isVoid() ? List.<Value>of() : plainer) {
                Run tried = Run.of(run.call.replace(answer, other), view);
                if (showsTheSame(tried, run)) {
                    run = tried;
                    break;
                }
            }
        }
        return run;
    }

    private boolean showsTheSame(Run tried, Run run) {
        return tried.isFit()
                && reach.apply(tried).equals(reach.apply(run))
                && summary(tried).equals(summary(run));
    }

    private List<Object> summary(Run run) {
        if (run.exchange() != null || run.thrown != null) {
            return run.thrown == null
                    ? run.exchange().summary()
                    : Arrays.asList(run.thrown.getClass(), run.thrown.getMessage());
        }
        Stream<Value> found = run.call.slots().stream()
                .filter(it -> it.parent().form() == Form.STUB || it.parent().form() == Form.GROUP)
                .map(Value.Slot::value)
                .filter(it -> it.form() == Form.PREPARED && run.objects.containsKey(it));
        List<Fact> facts = Stream.concat(
                        Stream.of(run.call).filter(it -> !it.op().isVoid()), found)
                .flatMap(it -> new Observer(view, run).facts(it.reference()).stream())
                .toList();
        Stream<Object> handedOn = run.received.stream()
                .filter(it -> !it.hasRandomKey())
                .flatMap(it -> it.arguments().stream())
                .filter(Literals::canSpell);
        return Stream.concat(
                        facts.stream()
                                .map(it -> List.of(
                                        it.path(), String.valueOf(it.expected().data()))),
                        handedOn)
                .toList();
    }
}
