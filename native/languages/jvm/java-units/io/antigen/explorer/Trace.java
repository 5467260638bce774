package io.antigen.explorer;

import java.lang.reflect.Field;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneId;
import java.util.BitSet;
import java.util.Calendar;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;

/** What the project's code reports as it runs. The calls to it are put in by Probes. */
public final class Trace {
    /** Far more steps than a unit test takes, and gone in a few milliseconds. */
    private static final int FUEL = 300_000;

    private static final int MAX_MISMATCHES = 20;

    static final BitSet HITS = new BitSet();
    /** The pairs of plain values that the code has compared, and that were not equal. */
    static final Set<List<Object>> MISMATCHES = new LinkedHashSet<>();

    static boolean hasChangedStatics;
    static boolean isUnsteady;
    /** Whether the code caught an exception that only a half-built object causes. */
    static boolean hasCaughtAccident;
    /** The last exception that the code caught. */
    static Object caught;
    /** The last exception that the code made itself. */
    static Object thrown;

    /** The last object that the code cast, and the name of the class that it cast it to. */
    static Object castObject;

    static String castClass;

    static Duration shift = Duration.ZERO;
    private static int fuel;
    private static boolean isOtherSystem;

    /** Ends code that loops for ever. */
    static final class OutOfFuel extends Error {
        private static final long serialVersionUID = 1L;

        OutOfFuel() {
            super("out of fuel", null, false, false);
        }
    }

    private Trace() {}

    static void refuel(int times) {
        fuel = FUEL * times;
    }

    static boolean isOutOfFuel() {
        return fuel < 0;
    }

    public static void hit(int probe) {
        HITS.set(probe);
        if (--fuel < 0) {
            throw new OutOfFuel();
        }
    }

    /** Equality is an outcome of its own, since only it tells {@code <} from {@code <=}. */
    public static void order(int one, int other, int probe) {
        hit(probe + 1 + Integer.signum(Integer.compare(one, other)));
    }

    public static void same(int one, int other, int probe) {
        hit(one == other ? probe : probe + 1);
    }

    public static void same(Object one, Object other, int probe) {
        hit(one == other ? probe : probe + 1);
    }

    public static void comparing(Object one, Object other) {
        boolean isPlain = one instanceof String || one instanceof Long || one instanceof Integer || one instanceof UUID;
        if (isPlain && MISMATCHES.size() < MAX_MISMATCHES && one.getClass().isInstance(other) && !one.equals(other)) {
            MISMATCHES.add(List.of(one, other));
        }
    }

    public static void throwing(Object exception) {
        thrown = exception;
    }

    public static void catching(Object exception) {
        caught = exception;
        hasCaughtAccident |= exception instanceof NullPointerException || exception instanceof ClassCastException;
    }

    public static void casting(Object object, String type) {
        castObject = object;
        castClass = type;
    }

    public static void changeStatic() {
        hasChangedStatics = true;
    }

    public static void unsteady() {
        isUnsteady = true;
    }

    /** The JDK reads the line separator from this field alone, for {@code %n} and {@code println} too. */
    static void setOtherSystem(boolean isOther) {
        if (isOther == isOtherSystem) {
            return;
        }
        isOtherSystem = isOther;
        String separator = System.lineSeparator().equals("\n") ? "\r\n" : "\n";
        System.setProperty("line.separator", separator);
        try {
            Field field = System.class.getDeclaredField("lineSeparator");
            field.setAccessible(true);
            field.set(null, separator);
        } catch (ReflectiveOperationException changedJdk) {
            throw new IllegalStateException("This JDK keeps its line separator elsewhere.", changedJdk);
        }
    }

    /** Takes a separator of {@code java.io.File}. */
    public static char separator(char own) {
        return isOtherSystem ? "\\/;:".charAt("/\\:;".indexOf(own)) : own;
    }

    public static String separator(String own) {
        return String.valueOf(separator(own.charAt(0)));
    }

    public static Clock clock() {
        return clock(ZoneId.systemDefault());
    }

    public static Clock clock(ZoneId zone) {
        return shifted(Clock.system(zone));
    }

    public static Clock shifted(Clock clock) {
        isUnsteady = true;
        return Clock.offset(clock, shift);
    }

    public static long millis() {
        return clock().millis();
    }

    public static Calendar shifted(Calendar calendar) {
        calendar.setTimeInMillis(millis());
        return calendar;
    }
}
