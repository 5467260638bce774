package {{ package }};

import java.security.SecureRandom;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.UUID;

/** Values for requests. The random ones keep each test's data apart from every other run's. */
final class TestData {
    static final String SAMPLE_FILE = {{ file_content }};

    private static final SecureRandom RANDOM = new SecureRandom();

    private TestData() {}

    static Fields object() {
        return new Fields();
    }

    /** A list in one parameter, such as {@code sizes=S,M}. */
    static Request.Joined joined(String separator, Object... items) {
        return new Request.Joined(separator, List.of(items));
    }

    static String unique(String prefix) {
        return prefix + random({{ hex }}, {{ unique_length }});
    }

    static String letters(int length) {
        return random({{ letters }}, length);
    }

    static String random(String alphabet, int length) {
        StringBuilder text = new StringBuilder();
        RANDOM.ints(length, 0, alphabet.length()).forEach(index -> text.append(alphabet.charAt(index)));
        return text.toString();
    }

    static String uuid() {
        return UUID.randomUUID().toString();
    }

    /** A number that is too large to be the id of anything that is there. */
    static int unusedId() {
        return RANDOM.nextInt({{ unused_ids[0] }}, {{ unused_ids[1] }});
    }

    static String hoursFromNow(int hours) {
        return Instant.now().plus(hours, ChronoUnit.HOURS).truncatedTo(ChronoUnit.SECONDS).toString();
    }

    static String daysFromNow(int days) {
        return LocalDate.now(ZoneOffset.UTC).plusDays(days).toString();
    }
}
