package io.antigen.explorer;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;

/** Something that a test can do in one expression. Two are the same only if they are one object. */
class Op {
    enum Style {
        CONSTRUCTOR,
        /** A static method, or one of a Kotlin object. */
        STATIC,
        /** A static field, or a Kotlin object or its property. */
        CONSTANT,
        METHOD,
        PROPERTY,
        ASSIGNMENT,
        /** Sets a private field that a framework would fill. */
        INJECTION,
        /** At the top of a Kotlin file. */
        FUNCTION,
        EXTENSION
    }

    final Member member;
    final Style style;
    /** As the test's language spells it. Empty for a Kotlin object itself. */
    final String name;
    /** The type that a test names, or calls it on. */
    final Kind owner;
    /** The receiver comes first, if there is one. */
    final List<Kind> takes = new ArrayList<>();

    final List<String> names = new ArrayList<>();
    Kind gives;
    /** The Kotlin object that it is called on. */
    Field holder;

    boolean isSuspending;
    boolean isVariadic;
    /** It hangs, or it changes what it is asked about. */
    boolean isBanned;

    boolean isImpure;

    Op(Member member, Style style, String name, Kind owner, Kind gives) {
        this.member = member;
        this.style = style;
        this.name = name;
        this.owner = owner;
        this.gives = gives;
        ((AccessibleObject) member).trySetAccessible();
        if (hasReceiver() && style != Style.EXTENSION) {
            take(owner.with(Kind.Nulls.REFUSED), "");
        }
    }

    final Op take(Kind kind, String parameter) {
        takes.add(kind);
        names.add(parameter);
        return this;
    }

    final boolean hasReceiver() {
        return !List.of(Style.CONSTRUCTOR, Style.STATIC, Style.CONSTANT, Style.FUNCTION)
                .contains(style);
    }

    int arity() {
        return takes.size() - (hasReceiver() ? 1 : 0);
    }

    boolean isVoid() {
        return gives.raw() == void.class || gives.raw().getName().equals("kotlin.Unit");
    }

    boolean isPublic() {
        return Modifier.isPublic(member.getModifiers());
    }

    boolean isDeprecated() {
        return ((AccessibleObject) member).isAnnotationPresent(Deprecated.class)
                || member.getDeclaringClass().isAnnotationPresent(Deprecated.class);
    }

    /** Whether it gives what it is called on, or another of its type. */
    boolean isFluent() {
        return hasReceiver() && gives.raw() == takes.get(0).raw();
    }

    List<Class<?>> thrown() {
        return member instanceof Executable code ? List.of(code.getExceptionTypes()) : List.of();
    }

    String label() {
        return member.getDeclaringClass().getSimpleName() + "." + (style == Style.CONSTRUCTOR ? "new" : name);
    }

    Object invoke(List<Object> values) throws ReflectiveOperationException {
        List<Object> arguments = new ArrayList<>(values);
        boolean isBound = !Modifier.isStatic(member.getModifiers()) && style != Style.CONSTRUCTOR;
        Object receiver = holder != null ? holder.get(null) : isBound ? arguments.remove(0) : null;
        if (member instanceof Field field) {
            if (arguments.isEmpty()) {
                return field.get(receiver);
            }
            field.set(receiver, arguments.get(0));
            return null;
        }
        if (isSuspending) {
            arguments.add(continuation());
        }
        if (member instanceof Constructor<?> constructor) {
            return constructor.newInstance(arguments.toArray());
        }
        return ((Method) member).invoke(receiver, arguments.toArray());
    }

    /** One that is never resumed: a call that really suspends is not recorded. */
    private Object continuation() throws ReflectiveOperationException {
        ClassLoader loader = member.getDeclaringClass().getClassLoader();
        Object context = loader.loadClass("kotlin.coroutines.EmptyCoroutineContext")
                .getField("INSTANCE")
                .get(null);
        Class<?>[] types = {loader.loadClass("kotlin.coroutines.Continuation")};
        return Proxy.newProxyInstance(
                loader, types, (self, method, arguments) -> method.getName().equals("getContext") ? context : null);
    }
}
