package io.antigen.explorer;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Takes names apart and puts them together. */
final class Words {
    private Words() {}

    /** In lower case, with single spaces. */
    static String of(String text) {
        String apart = text.replaceAll("(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ")
                .replaceAll("[^A-Za-z0-9]+", " ");
        return apart.trim().toLowerCase(Locale.ROOT);
    }

    static String first(int count, String text) {
        return Arrays.stream(of(text).split(" ")).limit(count).collect(Collectors.joining(" "));
    }

    static String camel(String text) {
        List<String> words = List.of(of(text).split(" "));
        return words.get(0)
                + words.stream()
                        .skip(1)
                        .map(word -> Character.toUpperCase(word.charAt(0)) + word.substring(1))
                        .collect(Collectors.joining());
    }

    static String plural(String name) {
        return name.replaceFirst("(?<=[^aeiou])y$", "ie").replaceFirst("(?<=s|x|ch|sh)$", "e") + "s";
    }

    static String singular(String name) {
        return name.replaceFirst("ies$", "y")
                .replaceFirst("(?<=ss|x|ch|sh)es$", "")
                .replaceFirst("(?<=[^su])s$", "");
    }
}
