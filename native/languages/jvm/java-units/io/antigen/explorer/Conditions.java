package io.antigen.explorer;

import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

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
        {"when (.*) is not (.*)", "when $1 is $2"},
        {"when (.*) is true", "when $1 is false"},
        {"when (.*) is false", "when $1 is true"},
    };

    /** Each is the name of a mock's method in words, and what its yes and its no say. "@" is what it was asked about. */
    private static final String[][] ANSWERS = {
        {"exists .*?by (.*?)(?: ignore case)?", "$1 exists", "$1 does not exist"},
        {"(?:does )?(.+) exists?", "$1 exists", "$1 does not exist"},
        {"matches", "@ matches", "@ does not match"},
        {"(?:validate|verify|check|is valid) (.+)", "$1 is valid", "$1 is not valid"},
        {"validate|verify|check", "@ is valid", "@ is not valid"},
        {"(is|are) (?!already |still |\\w+ed )(\\w+) (\\w+)", "$2 $1 $3", "$2 $1 not $3"},
        {"is (\\w+)", "@ is $1", "@ is not $1"},
        {"is (.+)", "it is $1", "it is not $1"},
        {"has (.+)", "it has $1", "it has no $1"},
        {"(.*)", "$1 is true", "$1 is false"},
    };

    /** "Book archived is true" reads better as "book is archived". */
    private static final String FLAG = "(?<!^when) (\\w{3,}(?:ed|able|ive)) is ";

    private Conditions() {}

    static String ofAnswer(String method, String subject, boolean answer) {
        String words = Words.of(method);
        String[] row = Stream.of(ANSWERS)
                .filter(it -> words.matches(it[0]))
                .findFirst()
                .orElseThrow();
        String said = words.replaceFirst("^(?:" + row[0] + ")$", row[answer ? 1 : 2]);
        return "when " + said.replace("@", subject.isEmpty() ? "it" : subject);
    }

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
                .map(it -> it.replaceFirst(FLAG + "true$", " is $1").replaceFirst(FLAG + "false$", " is not $1"))
                .distinct()
                .collect(Collectors.joining(" and "))
                .replace(" and when ", " and ");
    }
}
