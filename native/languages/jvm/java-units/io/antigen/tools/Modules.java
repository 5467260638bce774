package io.antigen.tools;

import io.antigen.worker.Channel;
import java.io.File;
import java.lang.module.FindException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReference;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Tells which entries of a class path a module needs on the module path. */
final class Modules {
    private record Entry(String path, ModuleDescriptor descriptor) {}

    private Modules() {}

    /** The argument is a class path that starts with the module. Sends each needed module, and the services in it. */
    static void resolve(List<String> arguments, Channel channel) {
        Map<String, Entry> entries = new LinkedHashMap<>();
        for (String path : arguments.get(0).split(File.pathSeparator)) {
            try {
                for (ModuleReference found : ModuleFinder.of(Path.of(path)).findAll()) {
                    entries.putIfAbsent(found.descriptor().name(), new Entry(path, found.descriptor()));
                }
            } catch (FindException isNoModule) {
                continue;
            }
        }
        Set<String> needed = new HashSet<>();
        Deque<String> waiting = new ArrayDeque<>(entries.keySet().stream().limit(1).toList());
        while (!waiting.isEmpty()) {
            String name = waiting.pop();
            if (!entries.containsKey(name) || !needed.add(name)) {
                continue;
            }
            ModuleDescriptor module = entries.get(name).descriptor();
            channel.note("module", name, entries.get(name).path());
            module.provides().stream()
                    .filter(it -> !module.isAutomatic())
                    .forEach(it -> channel.note("service", it.service(), String.join("\n", it.providers())));
            module.requires().forEach(required -> waiting.add(required.name()));
            entries.forEach((other, entry) -> {
                boolean serves = entry.descriptor().provides().stream()
                        .anyMatch(it -> module.uses().contains(it.service()));
                // JUnit's modules export their inner packages only to each other.
                if (serves || name.startsWith("org.junit.") && other.startsWith("org.junit.")) {
                    waiting.add(other);
                }
            });
        }
    }
}
