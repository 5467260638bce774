package io.antigen.explorer;

import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Holds tests to the exceptions that the unit's doc comments promise. */
final class Promises {
    private final List<Promise> all;
    private final Set<Promise> broken = new HashSet<>();
    private final View view;
    private final List<Class<?>> project;

    Promises(Order order, View view, List<Class<?>> project) {
        all = order.all("promise").stream().map(Promise::parse).toList();
        this.view = view;
        this.project = project;
    }

    boolean appliesTo(Value call) {
        return !(call.op() instanceof Request) && all.stream().anyMatch(it -> it.appliesTo(call));
    }

    /**
     * One test shows that the code breaks its promise, and no test pins what it does instead. Returns false if the test
     * must go.
     */
    boolean check(RegressionCase test) {
        if (test.thrown != null || !appliesTo(test.call)) {
            return true;
        }
        Promise promise =
                all.stream().filter(it -> it.appliesTo(test.call)).findFirst().orElseThrow();
        Class<?> exception = promise.exceptionType(project);
        if (exception == null || !view.sees(exception) || !broken.add(promise)) {
            return false;
        }
        test.expect(exception, promise.sentence());
        return true;
    }
}
