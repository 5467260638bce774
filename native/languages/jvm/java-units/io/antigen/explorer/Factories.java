package io.antigen.explorer;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.Writer;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/** Knows the ways to come by an object of each type, and when to mock it instead. */
final class Factories {
    private static final List<String> COMPONENTS =
            List.of("Service", "Component", "Repository", "Stateless", "ApplicationScoped");
    private static final String ROLES =
            ".*(Repository|Service|Client|Gateway|Template|Publisher|Dao|EntityManager|DataSource)";

    private final View view;
    private final List<Class<?>> project;
    private final List<Op> ofJdk = new ArrayList<>();
    private final Map<Kind, List<Op>> known = new HashMap<>();

    Factories(View view, List<Class<?>> project) throws NoSuchMethodException {
        this.view = view;
        this.project = project;
        for (Executable code : List.of(
                StringReader.class.getConstructor(String.class),
                StringWriter.class.getConstructor(),
                StringBuilder.class.getConstructor(),
                StringBuffer.class.getConstructor(),
                PrintWriter.class.getConstructor(Writer.class),
                ByteArrayInputStream.class.getConstructor(byte[].class),
                ByteArrayOutputStream.class.getConstructor(),
                Properties.class.getConstructor(),
                Date.class.getConstructor(long.class),
                RuntimeException.class.getConstructor(String.class),
                IOException.class.getConstructor(String.class),
                Clock.class.getMethod("fixed", Instant.class, ZoneId.class))) {
            Kind owner = Kind.of(code.getDeclaringClass());
            Op op = view.taking(
                    new Op(
                            code,
                            code instanceof Method ? Op.Style.STATIC : Op.Style.CONSTRUCTOR,
                            code.getName(),
                            owner,
                            owner),
                    code);
            op.takes.replaceAll(kind -> kind.with(Kind.Nulls.REFUSED));
            ofJdk.add(op);
        }
    }

    /** The plainest first. Some give a list, whose first item is the object. */
    List<Op> of(Kind kind) {
        return known.computeIfAbsent(kind.with(Kind.Nulls.UNKNOWN), this::find);
    }

    private List<Op> find(Kind kind) {
        Class<?> wanted = kind.raw();
        List<Op> ops =
                new ArrayList<>(ofJdk.stream().filter(op -> op.gives.is(wanted)).toList());
        if (isJdks(wanted)) {
            return ops;
        }
        List<Op> indirect = new ArrayList<>();
        List<Class<?>> sources = new ArrayList<>(project);
        // What a configuration makes is for the running application.
        sources.removeIf(Stereotypes::isConfiguration);
        if (!view.classes.isOwn(wanted)) {
            sources.add(0, wanted);
        }
        for (Class<?> source : sources) {
            boolean isKin = source.getNestHost() == wanted.getNestHost()
                    || wanted.isAssignableFrom(source)
                    || source.getName().endsWith("Builder");
            for (Op op : view.ops(source == wanted ? kind : Kind.of(source))) {
                boolean isSelfMade = op.takes.stream().anyMatch(taken -> taken.raw() == wanted);
                if (op.gives.is(wanted) && !op.isSuspending && view.sees(op.gives.raw())) {
                    (isKin || !op.hasReceiver() && !isSelfMade || op.style == Op.Style.EXTENSION ? ops : indirect)
                            .add(op);
                } else if (op.gives.raw() == List.class && op.gives.argument(0).is(wanted) && !op.isSuspending) {
                    indirect.add(op);
                }
            }
        }
        if (ops.stream().noneMatch(op -> op.isPublic() && !op.isFluent())) {
            indirect.removeIf(op -> op.hasReceiver() && isCollaborator(op.owner.raw()));
            ops.addAll(indirect);
        }
        // A library's stream or iterator that is made from a function has no end.
        ops.removeIf(op -> !view.classes.isOwn(op.owner.raw()) && op.name.matches("generate|iterate"));
        ops.sort(Comparator.comparing((Op op) -> op.takes.stream().anyMatch(taken -> taken.is(wanted)))
                .thenComparing(op -> !op.isPublic() || op.isDeprecated())
                .thenComparing(op -> op.takes.isEmpty())
                .thenComparing(op -> op.style != Op.Style.CONSTRUCTOR)
                .thenComparing(op -> op.takes.size()));
        return ops;
    }

    static boolean isJdks(Class<?> type) {
        return type.getClassLoader() == null
                || type.getClassLoader() == ClassLoader.getPlatformClassLoader()
                || type.getName().startsWith("kotlin.");
    }

    boolean isCollaborator(Class<?> type) {
        return canMock(type)
                && (View.isMarked(type, COMPONENTS) || type.getSimpleName().matches(ROLES));
    }

    boolean canMock(Class<?> type) {
        return !type.isEnum()
                && !type.isRecord()
                && !view.isSealed(type)
                && view.sees(type)
                && (!isJdks(type)
                        || type.isInterface()
                                && type.getPackageName().matches("javax?\\.sql|java\\.util\\.concurrent"));
    }

    /** Whether a mock is the usual thing to give for it. */
    boolean prefersMock(Kind kind) {
        Class<?> type = kind.raw();
        // That some method returns a library's interface does not make it the way to get one.
        return isCollaborator(type)
                || canMock(type)
                        && Modifier.isAbstract(type.getModifiers())
                        && of(kind).stream().allMatch(op -> op.hasReceiver() && !view.classes.isOwn(type));
    }
}
