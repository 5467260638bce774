package io.antigen.explorer;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;

/** Calls the project's libraries by name, since the explorer is compiled without them. */
final class Reflect {
    /** Its cause is what the library threw. It has none if the library lacks the method. */
    static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Failure(String name, Throwable cause) {
            super(name, cause);
        }
    }

    private Reflect() {}

    static Object call(Object target, String name, Object... arguments) {
        return invoke(target.getClass().getMethods(), target, name, arguments);
    }

    static Object callStatic(Class<?> type, String name, Object... arguments) {
        return invoke(type.getMethods(), null, name, arguments);
    }

    static Object make(Class<?> type, Object... arguments) {
        return invoke(type.getConstructors(), null, type.getName(), arguments);
    }

    private static Object invoke(Executable[] all, Object target, String name, Object[] arguments) {
        Executable code = Arrays.stream(all)
                .filter(it -> it.getName().equals(name) && takes(it, arguments))
                .min(Comparator.comparing(Executable::isVarArgs).thenComparing(Reflect::bySpecificity))
                .orElseThrow(() -> new Failure(name, null));
        Object[] given = code.isVarArgs() ? packed(code, arguments) : arguments;
        try {
            code.trySetAccessible();
            return code instanceof Constructor<?> constructor
                    ? constructor.newInstance(given)
                    : ((Method) code).invoke(target, given);
        } catch (InvocationTargetException wrapped) {
            throw new Failure(name, wrapped.getCause());
        } catch (ReflectiveOperationException hidden) {
            throw new Failure(name, null);
        }
    }

    /** As the compiler chooses among overloads. Reflection lists them in no fixed order. */
    private static int bySpecificity(Executable one, Executable other) {
        return Boolean.compare(isAsSpecific(other, one), isAsSpecific(one, other));
    }

    private static boolean isAsSpecific(Executable one, Executable other) {
        return one.getParameterCount() == other.getParameterCount()
                && IntStream.range(0, one.getParameterCount())
                        .allMatch(it -> other.getParameterTypes()[it].isAssignableFrom(one.getParameterTypes()[it]));
    }

    private static boolean takes(Executable code, Object[] arguments) {
        Class<?>[] types = code.getParameterTypes();
        int fixed = types.length - (code.isVarArgs() ? 1 : 0);
        return (code.isVarArgs() ? arguments.length >= fixed : arguments.length == fixed)
                && IntStream.range(0, arguments.length).allMatch(place -> {
                    Class<?> type = place < fixed ? types[place] : types[fixed].getComponentType();
                    return Kind.of(type).boxed().isInstance(arguments[place]);
                });
    }

    private static Object[] packed(Executable code, Object[] arguments) {
        int fixed = code.getParameterCount() - 1;
        Object rest = Array.newInstance(code.getParameterTypes()[fixed].getComponentType(), arguments.length - fixed);
        IntStream.range(fixed, arguments.length).forEach(place -> Array.set(rest, place - fixed, arguments[place]));
        Object[] packed = Arrays.copyOf(arguments, fixed + 1);
        packed[fixed] = rest;
        return packed;
    }
}
