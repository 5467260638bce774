import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The floor. Arguments: how many calls, then the test classes. Prints their CPU time and wall time, in seconds. */
final class BareLoop {
    /** Before it injects, Antigen has run each test four times. */
    private static final int WARM_UP_ROUNDS = 4;

    private BareLoop() {}

    public static void main(String[] arguments) throws ReflectiveOperationException {
        List<Method> tests = new ArrayList<>();
        for (String name : List.of(arguments).subList(1, arguments.length)) {
            tests.addAll(List.of(Class.forName(name).getDeclaredMethods()));
        }
        call(tests, WARM_UP_ROUNDS * tests.size());
        Duration before = cpuTime();
        long start = System.nanoTime();
        call(tests, Integer.parseInt(arguments[0]));
        System.out.println(cpuTime().minus(before).toMillis() / 1e3 + " " + (System.nanoTime() - start) / 1e9);
    }

    private static void call(List<Method> tests, int count) throws ReflectiveOperationException {
        for (int call = 0; call < count; call++) {
            Method test = tests.get(call % tests.size());
            test.invoke(test.getDeclaringClass().getDeclaredConstructor().newInstance());
        }
    }

    private static Duration cpuTime() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
    }
}
