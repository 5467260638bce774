package io.antigen.explorer;

import java.util.List;

/** What Antigen asks for one unit. Each entry is a key, a tab and a value, and a key may come many times. */
record Order(List<String> entries) {
    List<String> all(String key) {
        return entries.stream()
                .filter(entry -> entry.startsWith(key + "\t"))
                .map(entry -> entry.substring(key.length() + 1))
                .toList();
    }

    /** Empty if there is none. */
    String one(String key) {
        return all(key).stream().findFirst().orElse("");
    }

    boolean has(String key) {
        return !all(key).isEmpty();
    }
}
