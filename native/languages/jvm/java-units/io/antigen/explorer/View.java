package io.antigen.explorer;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What a Java test in one package can see of each class. */
class View {
    private static final List<String> INJECTED =
            List.of("Autowired", "Inject", "Resource", "EJB", "PersistenceContext", "Value");

    final ProbedClasses classes;
    final String home;
    /** An application's tests are held to stricter rules than a library's, whose callers may hand it anything. */
    boolean isApplication;

    /** What a test's class does before each test. */
    Run.Work beforeEach = () -> {};

    private final Map<Kind, List<Op>> known = new HashMap<>();

    View(ProbedClasses classes, String home) {
        this.classes = classes;
        this.home = home;
    }

    boolean sees(Class<?> type) {
        if (type.isArray()) {
            return sees(type.getComponentType());
        }
        return type.getCanonicalName() != null
                && !type.isSynthetic()
                && sees(type.getModifiers(), type)
                && (type.getEnclosingClass() == null || sees(type.getEnclosingClass()));
    }

    boolean sees(int modifiers, Class<?> declaring) {
        return Modifier.isPublic(modifiers)
                || !Modifier.isPrivate(modifiers) && declaring.getPackageName().equals(home);
    }

    /** With those that it inherits, less Object's own. The order is the same in every run. */
    final List<Op> ops(Kind kind) {
        Kind key = kind.with(Kind.Nulls.UNKNOWN);
        List<Op> ops = known.get(key);
        if (ops == null) {
            ops = new ArrayList<>();
            try {
                Set<String> overridden = new HashSet<>();
                List<Kind> types = new ArrayList<>(sees(kind.raw()) ? List.of(key) : List.of());
                types.addAll(types.isEmpty() ? Set.of() : key.supertypes());
                for (Kind type : types) {
                    for (Op op : declared(type.raw(), key)) {
                        boolean isCallable = type == key || op.hasReceiver() && op.style != Op.Style.EXTENSION;
                        List<?> takes = op.takes.stream().map(Kind::raw).toList();
                        if (isCallable
                                && op.takes.stream().allMatch(it -> sees(it.raw()))
                                && overridden.add(op.style + op.name + takes)) {
                            ops.add(op);
                        }
                    }
                }
            } catch (LinkageError | TypeNotPresentException lacksALibrary) {
                ops.clear();
            }
            known.put(key, ops);
        }
        return ops;
    }

    /** Those that {@code type} itself declares, as they are called on {@code owner}. */
    List<Op> declared(Class<?> type, Kind owner) {
        List<Op> ops = new ArrayList<>();
        boolean isInner = type.isMemberClass() && !Modifier.isStatic(type.getModifiers());
        for (Member member : members(type)) {
            boolean isStatic = Modifier.isStatic(member.getModifiers());
            if (member instanceof Field field
                    && !isStatic
                    && !Modifier.isFinal(field.getModifiers())
                    && isMarked(field, INJECTED)) {
                Op.Style style = sees(field.getModifiers(), type) ? Op.Style.ASSIGNMENT : Op.Style.INJECTION;
                ops.add(new Op(field, style, field.getName(), owner, Kind.of(void.class))
                        .take(owner.resolve(field.getGenericType()).with(Kind.Nulls.REFUSED), field.getName()));
            } else if (member.isSynthetic() || !sees(member.getModifiers(), type)) {
                continue;
            } else if (member instanceof Field field && (!isStatic || Modifier.isFinal(field.getModifiers()))) {
                ops.add(new Op(
                        field,
                        isStatic ? Op.Style.CONSTANT : Op.Style.PROPERTY,
                        field.getName(),
                        owner,
                        owner.resolve(field.getGenericType())));
            } else if (member instanceof Method method) {
                Op.Style style = isStatic ? Op.Style.STATIC : Op.Style.METHOD;
                ops.add(taking(
                        new Op(method, style, method.getName(), owner, owner.resolve(method.getGenericReturnType())),
                        method));
            } else if (member instanceof Constructor<?> constructor
                    && !isInner
                    && !Modifier.isAbstract(type.getModifiers())) {
                ops.add(taking(
                        new Op(constructor, Op.Style.CONSTRUCTOR, type.getSimpleName(), owner, owner), constructor));
            }
        }
        return ops;
    }

    Op taking(Op op, Executable code) {
        for (int place = 0; place < code.getParameterCount(); place++) {
            java.lang.reflect.Parameter parameter = code.getParameters()[place];
            Kind kind = op.owner.resolve(parameter.getParameterizedType());
            List<AnnotatedElement> marked = List.of(parameter, parameter.getAnnotatedType());
            if (marked.stream().anyMatch(it -> isMarked(it, List.of("Nullable")))) {
                kind = kind.with(Kind.Nulls.ALLOWED);
            }
            op.take(kind, classes.parameterName(code, place));
        }
        op.isVariadic = code.isVarArgs();
        return op;
    }

    static List<Member> members(Class<?> type) {
        List<Member> members = new ArrayList<>(List.of(type.getDeclaredConstructors()));
        members.addAll(List.of(type.getDeclaredMethods()));
        members.sort(Comparator.comparing(Member::getName).thenComparing(Object::toString));
        members.addAll(List.of(type.getDeclaredFields()));
        return members;
    }

    static boolean isInjected(Op op) {
        return op.member instanceof Field && op.isVoid()
                || op.member instanceof Method method && isMarked(method, INJECTED);
    }

    static boolean isMarked(AnnotatedElement element, List<String> names) {
        return Arrays.stream(element.getAnnotations())
                .anyMatch(it -> names.contains(it.annotationType().getSimpleName()));
    }

    /** Whether all its subtypes are known. */
    boolean isSealed(Class<?> type) {
        return type.isSealed();
    }
}
