package io.antigen.explorer;

import io.antigen.tools.ClassFiles;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Loads the project apart from Antigen's own libraries, with probes in its classes. */
final class ProbedClasses extends URLClassLoader {
    private final Set<String> own;
    private final Probes probes = new Probes();
    private final Map<String, BitSet> probesOf = new HashMap<>();
    /** The names of the methods that each class or method calls. A class has them with their owners too. */
    private final Map<String, Set<String>> calledBy = new HashMap<>();

    private final Set<String> texts = new LinkedHashSet<>();
    private final Map<String, Set<Object>> constantsOf = new HashMap<>();
    private final Map<String, Set<String>> usedBy = new HashMap<>();
    private final Map<String, Set<String>> caughtBy = new HashMap<>();
    private final Map<String, Optional<Class<?>>> found = new HashMap<>();
    private final Map<String, List<String>> parameterNames = new HashMap<>();

    ProbedClasses(String classPath, Set<String> own, ClassLoader parent) throws IOException {
        super(ClassFiles.urls(classPath), parent);
        this.own = own;
        // The first is for jumps, which only use up fuel.
        probes.next = 1;
    }

    boolean isOwn(Class<?> type) {
        return isOwn(type.getName());
    }

    boolean isOwn(String name) {
        return own.contains(name);
    }

    Optional<Class<?>> find(String name) {
        Optional<Class<?>> type = found.get(name);
        if (type == null) {
            try {
                type = Optional.of(Class.forName(name, false, this));
            } catch (ClassNotFoundException | LinkageError lacksALibrary) {
                type = Optional.empty();
            }
            found.put(name, type);
        }
        return type;
    }

    /** The probes of all decisions in the code that has been loaded. */
    BitSet decisions() {
        BitSet all = new BitSet();
        probes.decisions.forEach((first, outcomes) -> all.set(first, first + outcomes));
        return all;
    }

    /** Whether a run passes one of these probes' decisions that has an outcome which is not yet shown. */
    boolean passesOpenDecision(BitSet run, BitSet shown, BitSet among) {
        return probes.decisions.entrySet().stream().anyMatch(it -> {
            int first = it.getKey();
            return among.get(first)
                    && !run.get(first, first + it.getValue()).isEmpty()
                    && shown.nextClearBit(first) < first + it.getValue();
        });
    }

    /** Whether it calls a method of this name, itself or through a helper that no mock stands for. */
    boolean calls(Class<?> type, String method) {
        Stream<Class<?>> helpers = List.copyOf(usedBy(type)).stream()
                .flatMap(name -> find(name).stream())
                .filter(it -> !Stereotypes.isComponent(it));
        return Stream.concat(Stream.of(type), helpers)
                .anyMatch(it -> calledBy.getOrDefault(it.getName(), Set.of()).contains(method));
    }

    /** Whether its own code fills this property: with a setter, a builder, or a constructor of several values. */
    boolean fills(Class<?> type, Class<?> owner, String property) {
        String pattern =
                "(?i)\\Q%s\\E(\\.<init>|(\\$\\w+)?\\.(set|with)?\\Q%s\\E)".formatted(owner.getName(), property);
        return calledBy.getOrDefault(type.getName(), Set.of()).stream()
                .anyMatch(Pattern.compile(pattern).asMatchPredicate());
    }

    boolean sorts(Op op) {
        Set<String> called = calledBy.getOrDefault(op.member.getDeclaringClass().getName() + "." + op.name, Set.of());
        return called.contains("sorted") || called.contains("sort");
    }

    /** The names of the exceptions that its code catches. */
    Set<String> caughtBy(Class<?> type) {
        return caughtBy.getOrDefault(type.getName(), Set.of());
    }

    BitSet probesOf(Class<?> type) {
        return probesOf.getOrDefault(type.getName(), new BitSet());
    }

    Set<Object> constantsOf(Class<?> type) {
        return constantsOf.getOrDefault(type.getName(), Set.of());
    }

    /** The texts that the code which has been loaded spells out, also as parts of a concatenation. */
    Stream<String> texts() {
        return texts.stream();
    }

    /** The names of the project's classes that its code refers to. */
    Set<String> usedBy(Class<?> type) {
        return usedBy.getOrDefault(type.getName(), Set.of());
    }

    String parameterName(Executable code, int place) {
        String key = code instanceof Method method
                ? method.getName() + Type.getMethodDescriptor(method)
                : "<init>" + Type.getConstructorDescriptor((Constructor<?>) code);
        List<String> names =
                parameterNames.getOrDefault(code.getDeclaringClass().getName() + key, List.of());
        if (code.getParameters()[place].isNamePresent()) {
            return code.getParameters()[place].getName();
        }
        return place < names.size() ? names.get(place) : "";
    }

    /** A jar that is shared with other units may hold a copy of one of the project's classes. */
    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        synchronized (getClassLoadingLock(name)) {
            if (!own.contains(name)) {
                return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            return loaded == null ? findClass(name) : loaded;
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        if (name.equals(Trace.class.getName())) {
            return Trace.class;
        }
        if (!own.contains(name)) {
            return super.findClass(name);
        }
        try (InputStream file = findResource(name.replace('.', '/') + ".class").openStream()) {
            byte[] bytes = probed(name, file.readAllBytes());
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException unreadable) {
            throw new ClassNotFoundException(name, unreadable);
        }
    }

    private byte[] probed(String name, byte[] original) {
        ClassNode type = new ClassNode();
        new ClassReader(original).accept(type, 0);
        BitSet numbers = probesOf.computeIfAbsent(name, key -> new BitSet());
        for (MethodNode method : type.methods) {
            int first = probes.next;
            method.instructions.forEach(instruction -> note(name, instruction));
            method.instructions.forEach(instruction -> {
                if (instruction instanceof org.objectweb.asm.tree.MethodInsnNode call) {
                    Stream.of(name, name + "." + method.name)
                            .forEach(key -> calledBy.computeIfAbsent(key, it -> new HashSet<>())
                                    .add(call.name));
                    if (!call.name.equals("<init>") || Type.getArgumentCount(call.desc) > 1) {
                        calledBy.get(name).add(call.owner.replace('/', '.') + "." + call.name);
                    }
                }
            });
            parameterNames.put(name + method.name + method.desc, parameters(method));
            method.tryCatchBlocks.stream().filter(it -> it.type != null).forEach(it -> caughtBy.computeIfAbsent(
                            name, key -> new LinkedHashSet<>())
                    .add(it.type.replace('/', '.')));
            probes.add(method);
            numbers.set(first, probes.next, !method.name.equals("<clinit>"));
        }
        try {
            ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
            type.accept(writer);
            return writer.toByteArray();
        } catch (IndexOutOfBoundsException tooLarge) {
            return original;
        }
    }

    private void note(String name, AbstractInsnNode instruction) {
        Set<Object> constants = constantsOf.computeIfAbsent(name, key -> new LinkedHashSet<>());
        String owner = "";
        if (instruction instanceof LdcInsnNode constant) {
            constants.add(constant.cst);
            texts.addAll(constant.cst instanceof String text ? List.of(text) : List.of());
        } else if (instruction instanceof InvokeDynamicInsnNode joined
                && joined.name.equals("makeConcatWithConstants")) {
            // The compiler marks each value of the concatenation with one of these two characters.
            texts.addAll(List.of(((String) joined.bsmArgs[0]).split("[\u0001\u0002]")));
        } else if (instruction instanceof IntInsnNode number && number.getOpcode() != Opcodes.NEWARRAY) {
            constants.add(number.operand);
        } else if (instruction instanceof LookupSwitchInsnNode choice) {
            constants.addAll(choice.keys);
        } else if (instruction instanceof org.objectweb.asm.tree.MethodInsnNode call) {
            owner = call.owner.replace('/', '.');
        } else if (instruction instanceof org.objectweb.asm.tree.FieldInsnNode field) {
            owner = field.owner.replace('/', '.');
        }
        if (own.contains(owner)) {
            usedBy.computeIfAbsent(name, key -> new LinkedHashSet<>()).add(owner);
        }
    }

    private static List<String> parameters(MethodNode method) {
        List<String> names = new ArrayList<>();
        int slot = (method.access & Opcodes.ACC_STATIC) == 0 ? 1 : 0;
        for (Type parameter : Type.getArgumentTypes(method.desc)) {
            int wanted = slot;
            var locals = method.localVariables == null
                    ? List.<org.objectweb.asm.tree.LocalVariableNode>of()
                    : method.localVariables;
            names.add(locals.stream()
                    .filter(local -> local.index == wanted)
                    .map(local -> local.name)
                    .findFirst()
                    .orElse(""));
            slot += parameter.getSize();
        }
        return names;
    }
}
