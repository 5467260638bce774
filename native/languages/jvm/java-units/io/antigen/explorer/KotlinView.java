package io.antigen.explorer;

import java.lang.annotation.Annotation;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import kotlin.metadata.Attributes;
import kotlin.metadata.ClassKind;
import kotlin.metadata.KmClass;
import kotlin.metadata.KmClassifier;
import kotlin.metadata.KmConstructor;
import kotlin.metadata.KmDeclarationContainer;
import kotlin.metadata.KmFunction;
import kotlin.metadata.KmProperty;
import kotlin.metadata.KmType;
import kotlin.metadata.KmValueParameter;
import kotlin.metadata.Modality;
import kotlin.metadata.Visibility;
import kotlin.metadata.jvm.JvmExtensionsKt;
import kotlin.metadata.jvm.JvmMetadataUtil;
import kotlin.metadata.jvm.JvmMethodSignature;
import kotlin.metadata.jvm.KotlinClassMetadata;

/** What a Kotlin test can see of each class: properties, objects, extensions and nullability too. */
final class KotlinView extends View {
    private final Map<Class<?>, Optional<KmDeclarationContainer>> metadata = new HashMap<>();

    KotlinView(ProbedClasses classes, String home) {
        super(classes, home);
    }

    @Override
    boolean sees(Class<?> type) {
        return super.sees(type)
                && !(metadataOf(type) instanceof KmClass own && !isVisible(Attributes.getVisibility(own), type));
    }

    @Override
    boolean isSealed(Class<?> type) {
        return type.isSealed()
                || metadataOf(type) instanceof KmClass own && Attributes.getModality(own) == Modality.SEALED;
    }

    private boolean isVisible(Visibility visibility, Class<?> type) {
        return visibility == Visibility.PUBLIC || visibility == Visibility.INTERNAL && classes.isOwn(type);
    }

    @Override
    List<Op> declared(Class<?> type, Kind owner) {
        KmDeclarationContainer container = metadataOf(type);
        if (container == null) {
            return super.declared(type, owner);
        }
        Declarations found = new Declarations(type, owner, container);
        if (container instanceof KmClass own) {
            found.addConstruction(own);
        }
        container.getFunctions().forEach(found::add);
        container.getProperties().forEach(found::add);
        // A value class is passed as what it wraps, under a name that Kotlin cannot spell.
        found.ops.removeIf(op -> op.isDeprecated() || op.member.getName().contains("-"));
        return found.ops;
    }

    /** The ops of one class or file. */
    private final class Declarations {
        final List<Op> ops = new ArrayList<>();
        final Map<String, Executable> bySignature = new HashMap<>();
        final Class<?> type;
        final Kind owner;
        final boolean isFile;
        Field holder;

        Declarations(Class<?> type, Kind owner, KmDeclarationContainer container) {
            this.type = type;
            isFile = !(container instanceof KmClass);
            for (Member member : members(type)) {
                if (member instanceof Method method) {
                    bySignature.put(method.getName() + org.objectweb.asm.Type.getMethodDescriptor(method), method);
                } else if (member instanceof Constructor<?> constructor) {
                    bySignature.put(
                            "<init>" + org.objectweb.asm.Type.getConstructorDescriptor(constructor), constructor);
                }
            }
            ClassKind kind = container instanceof KmClass own ? Attributes.getKind(own) : null;
            boolean isCompanion = kind == ClassKind.COMPANION_OBJECT;
            if (isCompanion || kind == ClassKind.OBJECT) {
                for (Field field : (isCompanion ? type.getEnclosingClass() : type).getDeclaredFields()) {
                    if (field.getName().equals(isCompanion ? type.getSimpleName() : "INSTANCE")
                            && field.trySetAccessible()) {
                        holder = field;
                    }
                }
            }
            this.owner = isCompanion ? Kind.of(type.getEnclosingClass()) : owner;
        }

        void addConstruction(KmClass own) {
            if (Attributes.getKind(own) == ClassKind.OBJECT && holder != null) {
                ops.add(new Op(holder, Op.Style.CONSTANT, "", owner, owner.with(Kind.Nulls.REFUSED)));
            }
            boolean canBeMade = Attributes.getKind(own) == ClassKind.CLASS
                    && !Modifier.isAbstract(type.getModifiers())
                    && !Attributes.isInner(own);
            for (KmConstructor constructor : canBeMade ? own.getConstructors() : List.<KmConstructor>of()) {
                Executable code =
                        find(JvmExtensionsKt.getSignature(constructor), Attributes.getVisibility(constructor));
                if (code != null) {
                    Op op = new Op(
                            code, Op.Style.CONSTRUCTOR, type.getSimpleName(), owner, owner.with(Kind.Nulls.REFUSED));
                    add(op, code, null, constructor.getValueParameters());
                }
            }
        }

        void add(KmFunction function) {
            KmType receiver = function.getReceiverParameterType();
            boolean isForCompiler = function.getName().matches("component\\d+|copy");
            Executable code = find(JvmExtensionsKt.getSignature(function), Attributes.getVisibility(function));
            if (!(code instanceof Method method) || isForCompiler || receiver != null && !isFile) {
                return;
            }
            Op.Style style = receiver != null
                    ? Op.Style.EXTENSION
                    : isFile ? Op.Style.FUNCTION : holder != null ? Op.Style.STATIC : Op.Style.METHOD;
            Type[] parameters = method.getGenericParameterTypes();
            Type result = Attributes.isSuspend(function)
                    ? ((ParameterizedType) parameters[parameters.length - 1]).getActualTypeArguments()[0]
                    : method.getGenericReturnType();
            Op op = new Op(method, style, function.getName(), owner, kindOf(result, function.getReturnType()));
            op.isSuspending = Attributes.isSuspend(function);
            add(op, method, receiver, function.getValueParameters());
        }

        void add(KmProperty property) {
            Executable code = find(JvmExtensionsKt.getGetterSignature(property), Attributes.getVisibility(property));
            if (!(code instanceof Method getter) || isFile || property.getReceiverParameterType() != null) {
                return;
            }
            Kind kind = kindOf(getter.getGenericReturnType(), property.getReturnType());
            add(
                    new Op(
                            getter,
                            holder != null ? Op.Style.CONSTANT : Op.Style.PROPERTY,
                            property.getName(),
                            owner,
                            kind),
                    getter,
                    null,
                    List.of());
            Executable setter = property.getSetter() == null || holder != null
                    ? null
                    : find(
                            JvmExtensionsKt.getSetterSignature(property),
                            Attributes.getVisibility(property.getSetter()));
            if (setter != null) {
                Member member = Attributes.isLateinit(property) ? fieldOr(setter, property.getName()) : setter;
                ops.add(new Op(member, Op.Style.ASSIGNMENT, property.getName(), owner, Kind.of(void.class))
                        .take(kind, property.getName()));
            }
        }

        /** An op that sets a field is done to every object of its class. */
        private Member fieldOr(Executable setter, String name) {
            return members(type).stream()
                    .filter(it -> it instanceof Field && it.getName().equals(name))
                    .findFirst()
                    .orElse(setter);
        }

        private void add(Op op, Executable code, KmType receiver, List<KmValueParameter> parameters) {
            op.holder = Modifier.isStatic(code.getModifiers()) ? null : holder;
            int place = 0;
            if (receiver != null) {
                op.take(kindOf(code.getGenericParameterTypes()[place++], receiver), "");
            }
            for (KmValueParameter parameter : parameters) {
                op.take(
                        kindOf(code.getParameters()[place++].getParameterizedType(), parameter.getType()),
                        parameter.getName());
                op.isVariadic = parameter.getVarargElementType() != null;
            }
            ops.add(op);
        }

        private Executable find(JvmMethodSignature signature, Visibility visibility) {
            Executable code =
                    signature == null ? null : bySignature.get(signature.getName() + signature.getDescriptor());
            return code != null && !code.isSynthetic() && isVisible(visibility, type) ? code : null;
        }

        private Kind kindOf(Type java, KmType kotlin) {
            Kind kind =
                    owner.resolve(java).with(Attributes.isNullable(kotlin) ? Kind.Nulls.ALLOWED : Kind.Nulls.REFUSED);
            String name = kotlin.getClassifier() instanceof KmClassifier.Class named ? named.getName() : "";
            return name.equals("kotlin/collections/MutableList")
                    ? new Kind(ArrayList.class, kind.arguments(), kind.nulls())
                    : kind;
        }
    }

    private KmDeclarationContainer metadataOf(Class<?> type) {
        return metadata.computeIfAbsent(type, KotlinView::read).orElse(null);
    }

    /** The annotation is of the project's own Kotlin, which is not the one that this class sees. */
    private static Optional<KmDeclarationContainer> read(Class<?> type) {
        for (Annotation annotation : type.getDeclaredAnnotations()) {
            if (annotation.annotationType().getName().equals("kotlin.Metadata")) {
                KotlinClassMetadata read = KotlinClassMetadata.readLenient(JvmMetadataUtil.Metadata(
                        (Integer) part(annotation, "k"),
                        (int[]) part(annotation, "mv"),
                        (String[]) part(annotation, "d1"),
                        (String[]) part(annotation, "d2"),
                        (String) part(annotation, "xs"),
                        (String) part(annotation, "pn"),
                        (Integer) part(annotation, "xi")));
                if (read instanceof KotlinClassMetadata.Class own) {
                    return Optional.of(own.getKmClass());
                }
                return Optional.of(
                        read instanceof KotlinClassMetadata.FileFacade file
                                ? file.getKmPackage()
                                : new kotlin.metadata.KmPackage());
            }
        }
        return Optional.empty();
    }

    private static Object part(Annotation annotation, String name) {
        try {
            return annotation.annotationType().getMethod(name).invoke(annotation);
        } catch (ReflectiveOperationException absent) {
            return null;
        }
    }
}
