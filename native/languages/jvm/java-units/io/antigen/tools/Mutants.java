package io.antigen.tools;

import io.antigen.worker.Channel;
import java.io.IOException;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.pitest.classinfo.ClassName;
import org.pitest.classpath.ClassloaderByteArraySource;
import org.pitest.mutationtest.engine.MutationDetails;
import org.pitest.mutationtest.engine.MutationIdentifier;
import org.pitest.mutationtest.engine.gregor.GregorMutater;
import org.pitest.mutationtest.engine.gregor.config.Mutator;

/** What it takes to try one of PIT's mutants in a JVM of its own. */
final class Mutants {
    private Mutants() {}

    /** Arguments: a class path, a folder, and the mutant's class, method, descriptor, index and mutator. */
    static void write(List<String> arguments, Channel channel) throws IOException {
        try (URLClassLoader loader = new URLClassLoader(ClassFiles.urls(arguments.get(0)))) {
            var mutator = Mutator.all().stream()
                    .filter(it -> it.getGloballyUniqueId().equals(arguments.get(6)))
                    .toList();
            GregorMutater mutater = new GregorMutater(new ClassloaderByteArraySource(loader), method -> true, mutator);
            for (MutationDetails mutation : mutater.findMutations(ClassName.fromString(arguments.get(2)))) {
                MutationIdentifier id = mutation.getId();
                if (id.getLocation().getMethodName().equals(arguments.get(3))
                        && id.getLocation().getMethodDesc().equals(arguments.get(4))
                        && id.getFirstIndex() == Integer.parseInt(arguments.get(5))) {
                    Path file = Path.of(arguments.get(1), arguments.get(2).replace('.', '/') + ".class");
                    Files.createDirectories(file.getParent());
                    Files.write(file, mutater.getMutation(id).getBytes());
                    channel.note("written");
                }
            }
        }
    }

    /** Arguments: folders of classes. Sends each method that static initializers call, and that no other code does. */
    static void findInitializing(List<String> folders, Channel channel) throws IOException {
        Map<String, Set<String>> calls = new HashMap<>();
        for (String folder : folders) {
            try (var files = Files.walk(Path.of(folder))) {
                for (Path file : files.filter(it -> it.toString().endsWith(".class")).toList()) {
                    noteCalls(ClassFiles.read(file, ClassReader.SKIP_FRAMES), calls);
                }
            }
        }
        List<String> initializers =
                calls.keySet().stream().filter(it -> it.contains(" <clinit>")).toList();
        Set<String> initializing = reached(initializers, calls);
        List<String> others =
                calls.keySet().stream().filter(it -> !initializing.contains(it)).toList();
        Set<String> alsoCalled = reached(others, calls);
        initializing.stream().filter(it -> !alsoCalled.contains(it)).forEach(channel::note);
    }

    private static void noteCalls(ClassNode type, Map<String, Set<String>> calls) {
        for (MethodNode method : type.methods) {
            Set<String> called =
                    calls.computeIfAbsent(key(type.name, method.name, method.desc), key -> new HashSet<>());
            method.instructions.forEach(instruction -> {
                if (instruction instanceof MethodInsnNode call) {
                    called.add(key(call.owner, call.name, call.desc));
                }
            });
        }
    }

    private static String key(String owner, String name, String descriptor) {
        return owner.replace('/', '.') + " " + name + descriptor;
    }

    private static Set<String> reached(List<String> starts, Map<String, Set<String>> calls) {
        Set<String> reached = new HashSet<>(starts);
        for (Deque<String> waiting = new ArrayDeque<>(starts); !waiting.isEmpty(); ) {
            for (String called : calls.get(waiting.pop())) {
                if (calls.containsKey(called) && reached.add(called)) {
                    waiting.push(called);
                }
            }
        }
        return reached;
    }
}
