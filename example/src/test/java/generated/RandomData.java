package generated;

import static java.util.stream.Collectors.joining;

import java.util.Random;
import java.util.UUID;

/** Values for requests. The random ones keep each test's data apart from that of every other run. */
final class RandomData {
    private RandomData() {}

    static String unique(String prefix) {
        return prefix + UUID.randomUUID().toString().substring(24);
    }

    static String uuid() {
        return UUID.randomUUID().toString();
    }

    static String letters(int length) {
        return randomText("abcdefghijklmnopqrstuvwxyz", length);
    }

    static String randomText(String alphabet, int length) {
        return new Random().ints(length, 0, alphabet.length())
                .mapToObj(at -> alphabet.substring(at, at + 1)).collect(joining());
    }
}
