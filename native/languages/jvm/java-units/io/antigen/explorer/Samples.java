package io.antigen.explorer;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Believable values for an application's fields and parameters, which meet their constraints. */
final class Samples {
    /** Each role has values of its own, so that a test sees when one is copied over another. */
    enum Role {
        SAVED,
        NEW,
        OTHER
    }

    /** It is Base64, and long enough for every HMAC. */
    private static final String KEY = "a".repeat(88);

    /** The last words of a name, and then a text for each role. A later row is for when a constraint refuses. */
    private static final String[][] TEXTS = {
        {"(first|given) name", "Ada", "Grace", "Alan"},
        {"(first|given) name", "Augusta", "Margaret", "Alistair"},
        {"(last|family) name|surname", "Lovelace", "Hopper", "Turing"},
        {"user ?name|login|nick ?name|(created|modified|updated) by", "ada", "grace", "alan"},
        {"user ?name|login|nick ?name", "adalovelace", "gracehopper", "alanturing"},
        {
            "(full|display|user|customer|person|author|member|employee|register|registration|sign up|account) name|author",
            "Ada Lovelace",
            "Grace Hopper",
            "Alan Turing"
        },
        {"e ?mail( address| id)?|to|recipient|from|sender", "ada@example.com", "grace@example.com", "alan@example.com"},
        {"((tele)?phone|mobile)( number| no)?", "5550100001", "5550100002", "5550100003"},
        {"((tele)?phone|mobile)( number| no)?", "+15550100001", "+15550100002", "+15550100003"},
        {"address|street", "1 High Street", "2 Park Road", "3 Mill Lane"},
        {"state|region|county", "Kent", "Ohio", "Essex"},
        {"country", "England", "United States", "Germany"},
        {"city|town", "London", "Boston", "Leeds"},
        {"country( code)?", "GB", "US", "DE"},
        {"zip( code)?|(post|postal|pin) ?code", "10115", "20095", "80331"},
        {"currency( code)?", "EUR", "EUR", "USD"},
        {"url|uri|link|website", "https://example.com/a", "https://example.com/b", "https://example.com/c"},
        {"password", "Old-example-1", "New-example-2", "Other-example-3"},
        {"pin|otp", "1234", "5678", "9012"},
        {"isbn", "9780000000002", "9780000000019", "9780000000026"},
        {"code|sku|number|reference", "A-100", "B-200", "C-300"},
        {"sort (order|dir|direction)|direction", "asc", "asc", "desc"},
        {"sort( by| field)?|order by", "id", "id", "name"},
        {"file ?name|image|photo", "old.png", "new.png", "other.png"},
        {"hash", "hashed-password", "hashed-password", "other-hash"},
        {"secret( key)?|(signing|jwt) key", KEY, KEY, KEY},
        {"(resource|entity) name", "Item", "Item", "Entry"},
        {"field( name)?", "id", "id", "name"},
        {"slug", "some-slug", "new-slug", "other-slug"},
    };

    private static final String[][] NUMBERS = {
        {"year", "2020", "2021", "2022"},
        {"age", "30", "31", "32"},
        {"page( number| no)?", "0", "0", "1"},
        {"total (elements|pages|items|count)", "1", "1", "2"},
        {
            "(expiration|expiry|validity|ttl|lifetime)( (time|in|ms|millis|milliseconds|seconds))*",
            "3600000",
            "3600000",
            "7200000"
        },
        {"size|limit", "10", "10", "20"},
        {"total( price| amount)?|balance", "1000", "250", "400"},
        {"(special|discounted|sale) price", "90", "20", "35"},
        {"price|amount|cost|salary|fee", "100", "25", "40"},
        {"discount", "10", "20", "5"},
        {"(item|line) (quantity|count)", "3", "2", "4"},
    };

    private static final String[] ADJECTIVES = {"Some", "New", "Other"};
    /** The ids of a second object of one type are so much higher. */
    private static final int OTHER_IDS = 10;

    private final Map<String, Integer> ids = new HashMap<>();
    private final Function<String, List<String>> matching;

    /** {@code matching} gives texts that a regular expression may accept. */
    Samples(Function<String, List<String>> matching) {
        this.matching = matching;
    }

    static boolean isId(String name) {
        return Words.of(name).matches("(?!e ?mail )(.* )?id");
    }

    /** {@code noun} is what a name such as "id" belongs to. Null if it has no sample of the type. */
    Object of(Class<?> boxed, String name, String noun, Role role, Marks marks) {
        String words = Words.of(name);
        if (isId(name)) {
            return id(boxed, words.equals("id") ? noun : words.replaceFirst(" id$", ""), role);
        }
        if (boxed == String.class) {
            Role named = words.matches("(old|current) .*") ? Role.SAVED : words.startsWith("new ") ? Role.NEW : role;
            return text(words.replaceFirst("^(old|current|new) ", ""), noun, named, marks);
        }
        if (boxed == Boolean.class) {
            return !marks.has("AssertFalse");
        }
        if (Number.class.isAssignableFrom(boxed)) {
            int usual = new int[] {10, 2, 20}[role.ordinal()] + Math.floorMod(words.hashCode(), 4);
            String digits =
                    lookUp(NUMBERS, noun + " " + words, role).findFirst().orElse(Integer.toString(usual));
            boolean hasCents = boxed == BigDecimal.class
                    && !marks.text("Digits", "fraction").orElse("2").matches("[01]");
            return Literals.number(boxed, marks.accepted(new BigDecimal(hasCents ? digits + ".00" : digits)));
        }
        Literals.Textual textual = Literals.textual(boxed);
        return textual == null ? null : textual.read().apply(moment(textual, words, role, marks));
    }

    void adoptId(String noun, int id) {
        ids.put(noun, id);
    }

    private Object id(Class<?> boxed, String noun, Role role) {
        int number = ids.computeIfAbsent(noun, key -> ids.size() + 1) + (role == Role.OTHER ? OTHER_IDS : 0);
        if (boxed == String.class) {
            return (noun.isEmpty() ? "id" : noun.replace(' ', '-')) + "-" + number;
        }
        return boxed == UUID.class ? new UUID(0, number) : Literals.number(boxed, BigDecimal.valueOf(number));
    }

    private String text(String words, String noun, Role role, Marks marks) {
        String subject = words.matches("name|title") && !noun.isEmpty()
                ? noun
                : words.isEmpty() ? "text" : words.replaceFirst(" name$", "");
        String plain = ADJECTIVES[role.ordinal()] + " " + subject;
        List<String> texts = new ArrayList<>();
        // An access token and a refresh token differ, so that a test sees when the code swaps them.
        if (words.matches("(.* )?token")) {
            String name = words.equals("token") && noun.endsWith(" token") ? noun : words;
            texts.add(name.replace(' ', '-') + "-" + (role.ordinal() + 1));
        }
        lookUp(TEXTS, marks.has("Email") ? "email" : noun + " " + words, role).forEach(texts::add);
        // A code of digits stays one where it must be longer.
        List.copyOf(texts).stream()
                .filter(it -> it.matches("\\d+"))
                .forEach(it -> texts.add(it + "0".repeat(Math.max(marks.minLength() - it.length(), 0))));
        texts.addAll(List.of(plain, ADJECTIVES[role.ordinal()]));
        texts.add(plain + " that is long enough".repeat(1 + marks.minLength() / 20));
        texts.add("abc".substring(role.ordinal(), role.ordinal() + 1).repeat(Math.max(marks.minLength(), 1)));
        String pattern = marks.text("Pattern", "regexp").orElse("(?s).*");
        List<String> accepted = accepted(texts, pattern, marks);
        if (!accepted.isEmpty()) {
            return accepted.get(0);
        }
        accepted = accepted(matching.apply(pattern), pattern, marks);
        return accepted.isEmpty() ? texts.get(0) : accepted.get(role.ordinal() % accepted.size());
    }

    private static List<String> accepted(List<String> texts, String pattern, Marks marks) {
        return texts.stream()
                .filter(it -> it.length() >= marks.minLength() && it.length() <= marks.maxLength())
                .filter(it -> !it.isBlank() && Pattern.matches(pattern, it))
                .distinct()
                .toList();
    }

    private static Stream<String> lookUp(String[][] table, String words, Role role) {
        return Stream.of(table)
                .filter(row -> words.matches("(.* )?(" + row[0] + ")"))
                .map(row -> row[1 + role.ordinal()]);
    }

    /** The end of a period lies some days after its start. */
    private static String moment(Literals.Textual textual, String words, Role role, Marks marks) {
        String year = marks.has("Future(OrPresent)?") || words.matches(".*(expir|deadline).*") ? "2099" : "2024";
        String day = words.matches("(.* )?(end|to|until|due|out|return)( .*)?") ? "20" : "15";
        String date = (words.contains("birth") ? "2000" : year) + "-0" + (3 + role.ordinal()) + "-" + day;
        return textual.samples().split(" ")[0].replace("2024-03-15", date);
    }
}
