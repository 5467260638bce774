/** Values for requests. The random ones keep each test's data apart from that of every other run. */
final class RandomData {
    private RandomData() {}

    static String unique(String prefix) {
        return prefix + UUID.randomUUID().toString().substring(24);
    }

    static String uuid() {
        return UUID.randomUUID().toString();
    }
{% if uses("letters") %}

    static String letters(int length) {
        return randomText("abcdefghijklmnopqrstuvwxyz", length);
    }
{% endif %}
{% if uses("letters") or uses("randomText") %}

    static String randomText(String alphabet, int length) {
        return new Random().ints(length, 0, alphabet.length())
                .mapToObj(at -> alphabet.substring(at, at + 1)).collect(joining());
    }
{% endif %}
{% if uses("unusedId") %}

    /** A number that is too large to be the id of anything that is there. */
    static int unusedId() {
        return new Random().nextInt({{ unused_ids[0] }}, {{ unused_ids[1] }});
    }
{% endif %}
{% if uses("hoursFromNow") %}

    static String hoursFromNow(int hours) {
        return Instant.now().plus(hours, ChronoUnit.HOURS).truncatedTo(ChronoUnit.SECONDS).toString();
    }
{% endif %}
{% if uses("daysFromNow") %}

    static String daysFromNow(int days) {
        return LocalDate.now(ZoneOffset.UTC).plusDays(days).toString();
    }
{% endif %}
}
