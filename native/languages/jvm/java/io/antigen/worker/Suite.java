package io.antigen.worker;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Antigen's description of a compiled suite: on each line a key, a tab and a value. */
public record Suite(String file, Map<String, List<String>> entries) {
    public static Suite read(String file) throws IOException {
        Map<String, List<String>> entries = new HashMap<>();
        for (String line : Files.readAllLines(Path.of(file))) {
            String[] keyAndValue = line.split("\t", 2);
            entries.computeIfAbsent(keyAndValue[0], key -> new ArrayList<>()).add(keyAndValue[1]);
        }
        return new Suite(file, entries);
    }

    public List<String> all(String key) {
        return entries.getOrDefault(key, List.of());
    }

    /** Whether its classes must stay loaded, because a framework keeps a running application made of them. */
    boolean staysLoaded() {
        return entries.containsKey("staysLoaded");
    }
}
