package io.antigen.tools;

import io.antigen.worker.Channel;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jacoco.core.internal.analysis.filter.Filters;
import org.jacoco.core.internal.analysis.filter.IFilter;
import org.jacoco.core.internal.analysis.filter.IFilterContext;
import org.jacoco.core.internal.analysis.filter.IFilterOutput;
import org.jacoco.core.internal.analysis.filter.KotlinSMAP;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Finds the instructions that Kotlin's compiler made up. JaCoCo knows most of them, and so both tools agree. */
final class CompilerMade {
    private static final Set<String> HELPERS =
            Set.of("kotlin/jvm/internal/Intrinsics", "kotlin/ResultKt", "kotlin/jvm/internal/InlineMarker");

    private CompilerMade() {}

    /** For each method in these class files: its class, its name and descriptor, and the places, counted as PIT does. */
    static void find(List<String> files, Channel channel) throws IOException {
        for (String file : files) {
            ClassNode type = ClassFiles.read(Path.of(file), ClassReader.EXPAND_FRAMES);
            IFilter filters = Filters.all();
            for (MethodNode method : type.methods) {
                Set<Integer> made = new TreeSet<>();
                filters.filter(method, context(type), output(method, made));
                AbstractInsnNode[] all = method.instructions.toArray();
                List<AbstractInsnNode> real =
                        Arrays.stream(all).filter(it -> it.getOpcode() >= 0).toList();
                boolean isUnwritten =
                        Arrays.stream(all).noneMatch(LineNumberNode.class::isInstance) || isPlainGetter(method, real);
                for (int place = 0; place < real.size(); place++) {
                    if (isUnwritten || isHelperCall(real.get(place)) || place > 0 && isUnit(real.get(place - 1))) {
                        made.add(method.instructions.indexOf(real.get(place)));
                    }
                }
                String places =
                        made.stream().map(place -> Integer.toString(place + 1)).collect(Collectors.joining(" "));
                channel.note(type.name.replace('/', '.'), method.name + method.desc, places);
            }
        }
    }

    private static boolean isPlainGetter(MethodNode method, List<AbstractInsnNode> code) {
        return method.name.matches("(get|is).+")
                && code.size() <= 3
                && code.size() >= 2
                && code.get(code.size() - 2) instanceof FieldInsnNode field
                && method.name.toLowerCase(Locale.ROOT).contains(field.name.toLowerCase(Locale.ROOT));
    }

    private static boolean isHelperCall(AbstractInsnNode instruction) {
        return instruction instanceof MethodInsnNode call && HELPERS.contains(call.owner) && call.desc.endsWith("V");
    }

    private static boolean isUnit(AbstractInsnNode instruction) {
        return instruction.getOpcode() == Opcodes.GETSTATIC
                && ((FieldInsnNode) instruction).owner.equals("kotlin/Unit");
    }

    private static IFilterContext context(ClassNode type) {
        Set<String> annotations = Stream.of(type.visibleAnnotations, type.invisibleAnnotations)
                .flatMap(list -> list == null ? Stream.empty() : list.stream())
                .map(annotation -> annotation.desc)
                .collect(Collectors.toSet());
        return proxy(IFilterContext.class, (self, question, arguments) -> switch (question.getName()) {
            case "getClassName" -> type.name;
            case "getSuperClassName" -> type.superName;
            case "getClassAnnotations" -> annotations;
            case "getSourceFileName" -> type.sourceFile;
            case "getClassAccess" -> type.access;
            case "getKotlinSMAP" -> type.sourceDebug == null ? null : new KotlinSMAP(type.sourceFile, type.sourceDebug);
            default -> Set.of();
        });
    }

    private static IFilterOutput output(MethodNode method, Set<Integer> made) {
        return proxy(IFilterOutput.class, (self, finding, range) -> {
            if (finding.getName().equals("ignore") && range[0] != null) {
                int last = method.instructions.indexOf((AbstractInsnNode) range[1]);
                for (int place = method.instructions.indexOf((AbstractInsnNode) range[0]); place <= last; place++) {
                    made.add(place);
                }
            }
            return null;
        });
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }
}
