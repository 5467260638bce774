package io.antigen.explorer;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/** Makes up texts and numbers, mostly from the code's own constants and from those that a test already holds. */
final class Scalars {
    /** By a word in a parameter's name. */
    private static final String[][] USUAL_TEXTS = {
        {"mail", "ada@example.com"},
        {"url", "https://example.com"},
        {"uri", "https://example.com"},
        {"version", "1.2.3"},
        {"date", "2024-03-15"},
        {"phone", "+15550100"},
        {"currency", "EUR"},
        {"country", "DE"},
        {"user", "ada"},
        {"customer", "ada"},
        {"path", "a/b"},
        {"description", "some text"},
        {"message", "some text"},
    };

    private static final List<String> TEXTS = List.of(
            "",
            " ",
            "a",
            "b",
            "abc",
            "A",
            "1",
            "0",
            "42",
            "1.5",
            "-1",
            "a b",
            "a,b",
            "true",
            " a ",
            "a\nb",
            "a,b\n1,2\n");
    private static final List<Integer> NUMBERS = List.of(0, 1, 2, 3, -1, 5, 10, 100);
    private static final int MAX_TEXT_LENGTH = 48;
    /** A larger one is too often a size to allocate. */
    private static final int MAX_NUMBER = 10_000_000;

    private final Random random;
    final List<String> words = new ArrayList<>();
    final List<String> samples = new ArrayList<>();
    private final List<Character> letters = new ArrayList<>(List.of('x', ',', ' ', '-', '1', '\n'));
    final List<BigDecimal> numbers = new ArrayList<>();
    /** The literals of the test that is being changed. */
    List<Object> nearby = new ArrayList<>();

    Scalars(Random random) {
        this.random = random;
    }

    void learn(Object constant) {
        if (constant instanceof String text) {
            // Longer ones with spaces are messages.
            if (text.length() <= (text.contains(" ") ? 6 : 24) && !text.isEmpty() && !words.contains(text)) {
                words.add(text);
            }
            if (text.matches("-?\\d{1,7}(\\.\\d+)?")) {
                learn(new BigDecimal(text));
            }
        } else if (constant instanceof Character letter) {
            letters.add(letter);
        } else if (constant instanceof Number number && Math.abs(number.doubleValue()) <= MAX_NUMBER) {
            numbers.add(new BigDecimal(number.toString()));
            if (number instanceof Integer code && (code >= ' ' && code <= '~' || "\t\r\n".indexOf(code) >= 0)) {
                letters.add((char) code.intValue());
            }
        }
    }

    /** A whole input: from a comment, or one that a regular expression of the code accepts. */
    void learnSample(String text) {
        if (text.length() <= MAX_TEXT_LENGTH && !samples.contains(text)) {
            samples.add(text);
        }
    }

    /** What a person would write first. Each name gets its own, so that a mix-up of two shows. */
    static Object usual(Class<?> boxed, String name) {
        String lower = name.toLowerCase(Locale.ROOT);
        if (boxed == String.class) {
            for (String[] usual : USUAL_TEXTS) {
                if (lower.contains(usual[0])) {
                    return usual[1];
                }
            }
            return name.length() < 2 ? "text" : name;
        }
        if (boxed == Boolean.class || boxed == Character.class) {
            return boxed == Boolean.class ? (Object) true : (Object) ';';
        }
        int number = 2 + Math.floorMod(name.hashCode(), 7);
        return Literals.number(
                boxed, new BigDecimal(boxed == BigDecimal.class ? number + "0.00" : Integer.toString(number)));
    }

    Object any(Class<?> boxed, String name) {
        if (random.nextInt(5) == 0) {
            return usual(boxed, name);
        }
        if (boxed == Boolean.class || boxed == Character.class) {
            return boxed == Boolean.class ? (Object) random.nextBoolean() : (Object) pick(letters);
        }
        if (boxed == String.class) {
            return random.nextInt(3) == 0 ? changed(text()) : text();
        }
        BigDecimal base =
                random.nextInt(3) == 0 || numbers.isEmpty() ? BigDecimal.valueOf(pick(NUMBERS)) : pick(numbers);
        if (!nearby.isEmpty() && pick(nearby) instanceof Number other && random.nextBoolean()) {
            base = new BigDecimal(other.toString());
        }
        Object number =
                Literals.number(boxed, base.add(BigDecimal.valueOf(random.nextBoolean() ? 0 : random.nextInt(3) - 1)));
        return number != null ? number : usual(boxed, name);
    }

    private String text() {
        if (!nearby.isEmpty() && pick(nearby) instanceof String other && random.nextInt(3) > 0) {
            return random.nextInt(3) == 0 ? token() + other : other;
        }
        return samples.isEmpty() || random.nextBoolean() ? token() : pick(samples);
    }

    private String token() {
        return switch (random.nextInt(4)) {
            case 0 -> pick(TEXTS);
            case 1 -> pick(letters).toString();
            case 2 -> !nearby.isEmpty() && pick(nearby) instanceof Character letter ? letter.toString() : pick(TEXTS);
            default -> pick(words.isEmpty() ? TEXTS : words);
        };
    }

    String changed(String text) {
        int start = random.nextInt(text.length() + 1);
        int end = Math.min(text.length(), start + 1 + random.nextInt(2));
        String changed =
                switch (random.nextInt(8)) {
                    case 0 -> token() + text;
                    case 1 -> text + token();
                    case 2 -> text + token() + text();
                    case 3 -> text.substring(0, start) + token() + text.substring(start);
                    case 4 -> text.substring(0, start) + token() + text.substring(end);
                    case 5 -> text.substring(0, start) + text.substring(end);
                    case 6 -> text.substring(0, start);
                    default -> text.substring(0, start)
                            + text.substring(start).replaceFirst("\\d+", Integer.toString(random.nextInt(4)));
                };
        return changed.length() > MAX_TEXT_LENGTH ? text : changed;
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
