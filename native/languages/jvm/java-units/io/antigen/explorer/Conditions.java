package io.antigen.explorer;

import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** The parts of a test's name that start with "when". */
final class Conditions {
    /** Each is a condition, and what was so before it came about. */
    private static final String[][] OPPOSITES = {
        {"when (.*) is saved", "when $1 is new"},
        {"when (.*) is new", "when $1 is saved"},
        {"when (.*) has another (.*)", "when $1 has one $2"},
        {"when (.*) has (?:new )?([a-z ]*)", "when $1 has no $2"},
        {"when there is (?:no|more than one) (.*)", "when there is one $1"},
        {"when (.*) is not found", "when $1 is found"},
        {"when (.*) is (?:missing|null)", "when $1 is given"},
        {"when (.*) does not match", "when $1 matches"},
        {"when (.*) does not exist", "when $1 exists"},
        {"when (.*) exists", "when $1 does not exist"},
        {"when (.*) is true", "when $1 is false"},
        {"when (.*) is false", "when $1 is true"},
    };

    private Conditions() {}

    static Optional<String> opposite(String condition) {
        String words = Words.of(condition);
        for (String[] pair : OPPOSITES) {
            if (words.matches(pair[0])) {
                return Optional.of(words.replaceFirst(pair[0], pair[1]));
            }
        }
        return Optional.empty();
    }

    /** "When the owner has a pet" goes without saying before "when the pet's name is missing". */
    static String joined(List<String> conditions) {
        String last = conditions.isEmpty() ? "" : Words.of(conditions.get(conditions.size() - 1)) + " ";
        return conditions.stream()
                .map(Words::of)
                .filter(it -> (it + " ").equals(last)
                        || !it.contains(" has ")
                        || !last.contains(it.substring(it.lastIndexOf(' ')) + " "))
                .distinct()
                .collect(Collectors.joining(" and "))
                .replace(" and when ", " and ");
    }
}
