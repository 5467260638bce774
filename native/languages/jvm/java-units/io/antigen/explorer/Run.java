package io.antigen.explorer;

import io.antigen.explorer.Value.Form;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.mockito.Mockito;

/** One run of a call: first what it takes is made, and then it is done. */
final class Run {
    /** One call that a mock received, and which of its stub's answers is for that. */
    record Received(Value mock, Op op, List<Object> arguments, boolean isInAct, int answer, boolean hasRandomKey) {}

    private static final int MAX_MOCK_CALLS = 200;
    private static final Pattern NULL = Pattern.compile("(?<![A-Za-z])null(?![A-Za-z])");

    /** The op that is under way, for the watchdog to blame. */
    static volatile Op current;

    static volatile long startedAt;

    final Value call;
    final Map<Value, Object> objects = new IdentityHashMap<>();
    final List<Received> received = new ArrayList<>();
    /** The first call that a mock had no answer to. */
    Received unanswered;
    /** All that was reached, and what the call itself reached. */
    final BitSet everything = new BitSet();

    final BitSet reached = new BitSet();
    /** The pairs of values that the call compared, and found to differ. */
    List<List<Object>> mismatches = List.of();

    boolean isArranged;
    Throwable thrown;
    boolean isThrownByTheCode;
    /** Why no test may do this, as in "it …". */
    String obstacle;

    private final View view;
    private final List<Object> taken = new ArrayList<>();
    private Object self;
    private boolean hasCaughtAccident;
    /** Whether its exception left an application's code without being caught on the way. */
    private boolean hasPassedThrough;

    Run(Value call, View view) {
        this.call = call;
        this.view = view;
    }

    /** Makes what the call takes, and then does it. */
    static Run of(Value call, View view) {
        return new Run(call, view).arrange().act();
    }

    Run arrange() {
        Trace.HITS.clear();
        Trace.isUnsteady = false;
        isArranged = attempt(() -> {
                    view.beforeEach.run();
                    for (Value part : call.parts()) {
                        taken.add(evaluate(part));
                    }
                })
                == null;
        everything.or(Trace.HITS);
        return this;
    }

    private Run act() {
        if (isArranged && obstacle == null) {
            Trace.HITS.clear();
            Trace.MISMATCHES.clear();
            Trace.hasCaughtAccident = false;
            thrown = attempt(() -> objects.put(call, invoke(call.op(), taken)));
            isThrownByTheCode = thrown != null && isOfTheCode(thrown);
            hasCaughtAccident = Trace.hasCaughtAccident;
            hasPassedThrough = view.isApplication && thrown != null && thrown != Trace.caught;
            mismatches = List.copyOf(Trace.MISMATCHES);
            reached.or(Trace.HITS);
            everything.or(Trace.HITS);
            if (thrown != null) {
                objects.put(call, thrown);
            } else if (objects.get(call) instanceof Enum<?> result
                    && result.name().equals("COROUTINE_SUSPENDED")) {
                obstacle = "suspends";
            }
        }
        return this;
    }

    /** Null if the call is no request, or got no answer. */
    Exchange exchange() {
        return objects.get(call) instanceof Exchange exchange ? exchange : null;
    }

    /** The status of its answer to a request, or of the response that it returned. Zero if there is neither. */
    int status() {
        return exchange() != null ? exchange().status : SpringValues.statusOf(objects.get(call));
    }

    /** What the code threw, also where an exception handler answered for it. */
    Throwable failure() {
        return exchange() == null ? thrown : exchange().handled;
    }

    /** Whether a test could pin its outcome. An exception counts only if someone meant it. */
    boolean isFit() {
        if (!isArranged || obstacle != null || unanswered != null || view.isApplication && hasCaughtAccident) {
            return false;
        }
        if (thrown != null) {
            return isMeant(thrown) && !(view.isApplication && showsUnsetValue(thrown.getMessage()));
        }
        Exchange exchange = exchange();
        if (exchange == null) {
            return !showsUnsetValue(objects.get(call));
        }
        Throwable handled = exchange.handled;
        boolean isRefusedBySpring = handled != null
                && exchange.status < 500
                && handled.getClass().getName().startsWith("org.springframework.");
        return (handled == null || isRefusedBySpring || isMeant(handled) && !showsUnsetValue(handled.getMessage()))
                && exchange.texts().noneMatch(this::showsUnsetValue);
    }

    /** Also where a library throws it for the code, as {@code orElseThrow} and {@code Assert.notNull} do. */
    private boolean isOfTheCode(Throwable exception) {
        // A library's search throws millions, and reading a stack trace takes longer than the call.
        StackTraceElement[] frames = view.isApplication ? exception.getStackTrace() : new StackTraceElement[0];
        if (exception == Trace.thrown || frames.length < 2) {
            return exception == Trace.thrown;
        }
        boolean isByAssertion = frames[0].getClassName().matches(".*\\.(Assert|Preconditions|Validate)");
        return isByAssertion
                ? view.classes.isOwn(frames[1].getClassName())
                : view.classes.isOwn(frames[0].getClassName())
                        && Arrays.stream(frames)
                                .anyMatch(it -> it.getMethodName().equals("orElseThrow"))
                        && !(exception instanceof NullPointerException);
    }

    /** Whether it is a text with a "null" in it that neither the test gave nor the code spells out. */
    boolean showsUnsetValue(Object result) {
        if (!(result instanceof String text) || !NULL.matcher(text).find()) {
            return false;
        }
        String rest = view.classes
                .texts()
                .filter(it -> it.contains("null"))
                .reduce(text, (left, known) -> left.replace(known, ""));
        return NULL.matcher(rest).find()
                && (view.isApplication
                        || !call.has(it -> it.isNull() || it.data() instanceof String given && given.contains("null")));
    }

    private boolean isMeant(Throwable exception) {
        if (exception == thrown
                ? isThrownByTheCode
                : isOfTheCode(exception) || view.classes.isOwn(exception.getClass())) {
            return !(exception instanceof Error);
        }
        if (objects.entrySet().stream().anyMatch(it -> it.getValue() == exception && it.getKey() != call)) {
            return !(exception instanceof Error) && !hasPassedThrough;
        }
        StackTraceElement[] frames = exception.getStackTrace();
        if (view.isApplication) {
            return frames.length > 1
                    && frames[0].getMethodName().equals("orElseThrow")
                    && view.classes.isOwn(frames[1].getClassName());
        }
        return frames.length > 1
                        && frames[0].getMethodName().equals("requireNonNull")
                        && !frames[1].getClassName().startsWith("java.")
                || thrown instanceof IllegalArgumentException
                        && frames.length > 0
                        && !frames[0].getClassName().contains("reflect")
                || thrown instanceof NoSuchElementException;
    }

    interface Work {
        void run() throws Throwable;
    }

    /** Returns what the work threw. */
    Throwable attempt(Work work) {
        Trace.refuel(1);
        Trace.hasChangedStatics = false;
        System.clearProperty("antigen.fence.breach");
        Throwable failure = null;
        startedAt = System.nanoTime();
        try {
            work.run();
        } catch (Throwable any) {
            failure = any;
        }
        startedAt = 0;
        String breach = System.getProperty("antigen.fence.breach");
        if (Thread.interrupted() || failure instanceof InterruptedException || current != null && current.isBanned) {
            obstacle = "waits too long";
        } else if (breach != null) {
            obstacle = "tries to " + breach;
        } else if (Trace.isOutOfFuel() || failure instanceof VirtualMachineError) {
            obstacle = "does not come to an end";
        } else if (Trace.hasChangedStatics) {
            obstacle = "changes static state";
        }
        return failure;
    }

    Object evaluate(Value value) throws Throwable {
        Object object =
                switch (value.form()) {
                    case LITERAL -> value.data();
                    case CALL -> invoke(value.op(), evaluateParts(value));
                    case PREPARED -> prepare(value);
                    case SELF -> self;
                    case GROUP -> group(value, evaluateParts(value));
                    case MOCK -> mock(value);
                    case STUB, THROW -> evaluateParts(value).get(0);
                    case ECHO, PRESENT -> null;
                    case LAMBDA -> lambda(value);
                    case ARGUMENT -> taken.get((Integer) value.data());
                    case SAME -> objects.get((Value) value.data());
                    case CAPTURED -> captured(value);
                };
        objects.put(value, object);
        return object;
    }

    /** Null if no such call was made. */
    Object captured(Value value) {
        List<?> numbers = (List<?>) value.data();
        int call = (Integer) numbers.get(0);
        return call < received.size() ? received.get(call).arguments().get((Integer) numbers.get(1)) : null;
    }

    private List<Object> evaluateParts(Value value) throws Throwable {
        List<Object> parts = new ArrayList<>();
        for (Value part : value.parts()) {
            parts.add(evaluate(part));
        }
        return parts;
    }

    private Object invoke(Op op, List<Object> values) throws Throwable {
        current = op;
        try {
            return op.invoke(values);
        } catch (InvocationTargetException wrapped) {
            throw wrapped.getCause();
        } catch (IllegalArgumentException | NullPointerException | ReflectiveOperationException misfit) {
            isArranged = false;
            throw misfit;
        }
    }

    private Object prepare(Value value) throws Throwable {
        Object object = evaluate(value.parts().get(0));
        for (Value step : value.parts().subList(1, value.parts().size())) {
            self = object;
            evaluate(step);
        }
        return object;
    }

    private static Object group(Value group, List<Object> items) {
        Kind kind = group.kind();
        if (kind.raw().isArray()) {
            Object array = Array.newInstance(kind.raw().getComponentType(), items.size());
            for (int place = 0; place < items.size(); place++) {
                Array.set(array, place, items.get(place));
            }
            return array;
        }
        if (kind.is(Optional.class)) {
            return items.stream().findFirst();
        }
        if (kind.is(Map.class)) {
            Map<Object, Object> map = items.isEmpty() ? Map.of() : Map.of(items.get(0), items.get(1));
            return group.isMutable() ? new HashMap<>(map) : map;
        }
        if (kind.is(Set.class)) {
            return group.isMutable() ? new HashSet<>(items) : Set.copyOf(items);
        }
        return group.isMutable() ? new ArrayList<>(items) : List.copyOf(items);
    }

    private Object lambda(Value value) throws Throwable {
        Object result = value.parts().isEmpty() ? null : evaluate(value.parts().get(0));
        return Proxy.newProxyInstance(view.classes, new Class<?>[] {value.kind().raw()}, (proxy, method, arguments) -> {
            if (method.getDeclaringClass() == Object.class) {
                return identity(proxy, method, arguments);
            }
            return method.isDefault()
                    ? java.lang.reflect.InvocationHandler.invokeDefault(proxy, method, arguments)
                    : result;
        });
    }

    private Object mock(Value value) throws Throwable {
        evaluateParts(value);
        Class<?> type = value.kind().raw();
        if (type.isInterface()) {
            return Proxy.newProxyInstance(
                    view.classes,
                    new Class<?>[] {type},
                    (proxy, method, arguments) -> answer(value, proxy, method, arguments));
        }
        return Mocks.of(type, call -> answer(value, call.getMock(), call.getMethod(), call.getRawArguments()));
    }

    private Object answer(Value mock, Object proxy, Method method, Object[] given) throws Throwable {
        if (method.getName().matches("toString|hashCode|equals")) {
            return identity(proxy, method, given);
        }
        // A loop may ask a mock that always says yes, and each answer takes far longer than a step of the code.
        if (received.size() == MAX_MOCK_CALLS) {
            obstacle = "does not come to an end";
            throw new Trace.OutOfFuel();
        }
        Op op = view.ops(mock.kind()).stream()
                .filter(it -> it.member instanceof Method own
                        && own.getName().equals(method.getName())
                        && Arrays.equals(own.getParameterTypes(), method.getParameterTypes()))
                .findFirst()
                .orElse(null);
        if (op == null) {
            obstacle = "calls a mock in a way that a test cannot spell";
            throw new UnsupportedOperationException(method.getName());
        }
        List<Object> arguments =
                given == null ? List.of() : Arrays.asList(given).subList(0, op.arity());
        Value stub = mock.stubOf(op);
        boolean hasRandomKey = hasRandomKey(arguments);
        int number = stub == null || hasRandomKey ? 0 : answerFor(mock, stub, arguments);
        Received call = new Received(mock, op, arguments, isArranged, number, hasRandomKey);
        received.add(call);
        Value answer = stub == null || call.answer >= stub.parts().size()
                ? null
                : stub.parts().get(call.answer);
        if (answer == null && !op.isVoid()) {
            unanswered = unanswered == null ? call : unanswered;
            throw new UnsupportedOperationException(method.getName());
        }
        if (answer != null && answer.form() == Form.THROW) {
            throw (Throwable) objects.get(answer);
        }
        if (answer != null && answer.form() == Form.ECHO && answer.data() instanceof Value step) {
            self = arguments.get(0);
            evaluate(step);
        }
        if (answer != null && answer.form() == Form.SELF) {
            return proxy;
        }
        return answer == null || op.isVoid()
                ? null
                : answer.form() == Form.ECHO ? arguments.get(0) : objects.get(answer);
    }

    private boolean hasRandomKey(List<Object> arguments) {
        return view.isApplication
                && Trace.isUnsteady
                && call != null
                && arguments.stream()
                        .anyMatch(key -> (key instanceof String || key instanceof UUID)
                                && !call.has(it -> key.equals(it.data())));
    }

    /** In an application, another id finds another entity. */
    private int answerFor(Value mock, Value stub, List<Object> arguments) {
        Form form = stub.parts().get(0).form();
        if (!view.isApplication
                || form == Form.ECHO
                || form == Form.THROW
                || form == Form.SELF
                || !arguments.stream().allMatch(Literals::canSpell)) {
            return 0;
        }
        List<List<Object>> asked = Stream.concat(
                        received.stream()
                                .filter(it -> it.mock == mock && it.op == stub.op())
                                .map(Received::arguments),
                        Stream.of(arguments))
                .distinct()
                .toList();
        return asked.indexOf(arguments);
    }

    /** Loading a framework may take longer than the code is given. */
    static <T> T untimed(Supplier<T> work) {
        long started = startedAt;
        startedAt = 0;
        try {
            return work.get();
        } finally {
            startedAt = started == 0 ? 0 : System.nanoTime();
        }
    }

    static Object identity(Object proxy, Method method, Object[] arguments) {
        return switch (method.getName()) {
            case "equals" -> proxy == arguments[0];
            case "hashCode" -> System.identityHashCode(proxy);
            default -> "mock@" + Integer.toHexString(System.identityHashCode(proxy));
        };
    }

    /** Mocks of classes. Mockito is loaded only when one is needed, since that takes a second. */
    private static final class Mocks {
        private static int made;

        static Object of(Class<?> type, org.mockito.stubbing.Answer<Object> answer) {
            // Each holds on to its run, and its run to it, so Mockito would never let go of them.
            if (++made % 20_000 == 0) {
                Mockito.framework().clearInlineMocks();
            }
            return untimed(
                    () -> Mockito.mock(type, Mockito.withSettings().stubOnly().defaultAnswer(answer)));
        }
    }
}
