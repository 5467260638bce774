package io.antigen.explorer;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.charset.Charset;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.Period;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Currency;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.function.Function;

/** The JDK's types whose values a test writes as text. */
final class Literals {
    /** {@code factory} is the method that reads the text, or "new". The first sample is the usual one. */
    record Textual(Class<?> type, String factory, Function<String, Object> read, String samples) {}

    private static final List<Textual> ALL = List.of(
            new Textual(BigDecimal.class, "new", BigDecimal::new, "19.99"),
            new Textual(BigInteger.class, "new", BigInteger::new, "12"),
            new Textual(
                    LocalDate.class,
                    "parse",
                    LocalDate::parse,
                    "2024-03-15 2024-03-16 2024-02-29 2000-01-01 2099-12-31"),
            new Textual(LocalTime.class, "parse", LocalTime::parse, "10:30 00:00 23:59"),
            new Textual(
                    LocalDateTime.class,
                    "parse",
                    LocalDateTime::parse,
                    "2024-03-15T10:30 2024-03-16T00:00 2099-12-31T23:59"),
            new Textual(
                    Instant.class,
                    "parse",
                    Instant::parse,
                    "2024-03-15T10:30:00Z 2024-03-16T00:00:00Z 2099-12-31T00:00:00Z"),
            new Textual(OffsetDateTime.class, "parse", OffsetDateTime::parse, "2024-03-15T10:30Z 2099-12-31T00:00Z"),
            new Textual(ZonedDateTime.class, "parse", ZonedDateTime::parse, "2024-03-15T10:30Z 2099-12-31T00:00Z"),
            new Textual(YearMonth.class, "parse", YearMonth::parse, "2024-03 2024-02 2099-12"),
            new Textual(Duration.class, "parse", Duration::parse, "PT5M PT0S PT48H PT-1S"),
            new Textual(Period.class, "parse", Period::parse, "P3D P0D P1Y"),
            new Textual(ZoneId.class, "of", ZoneId::of, "UTC Asia/Tokyo"),
            new Textual(
                    UUID.class,
                    "fromString",
                    UUID::fromString,
                    "00000000-0000-0000-0000-000000000001 00000000-0000-0000-0000-000000000002"),
            new Textual(URI.class, "create", URI::create, "https://example.com/a a/b"),
            new Textual(Currency.class, "getInstance", Currency::getInstance, "EUR USD JPY"),
            new Textual(Charset.class, "forName", Charset::forName, "UTF-8 US-ASCII"),
            new Textual(Locale.class, "forLanguageTag", Locale::forLanguageTag, "en de"));

    private Literals() {}

    static Textual textual(Class<?> type) {
        for (Textual textual : ALL) {
            if (textual.type.isAssignableFrom(type)) {
                return textual;
            }
        }
        return null;
    }

    static boolean isScalar(Class<?> boxed) {
        return boxed == String.class
                || boxed == Boolean.class
                || boxed == Character.class
                || Number.class.isAssignableFrom(boxed)
                        && boxed.getPackageName().equals("java.lang")
                        && boxed != Number.class;
    }

    static boolean canSpell(Object value) {
        return value == null
                || isScalar(value.getClass())
                || value instanceof Enum<?>
                || value instanceof Class<?>
                || textual(value.getClass()) != null;
    }

    /** Null if the type cannot hold it. */
    static Object number(Class<?> boxed, BigDecimal value) {
        try {
            return switch (boxed.getSimpleName()) {
                case "Byte" -> value.byteValueExact();
                case "Short" -> value.shortValueExact();
                case "Integer", "Number" -> value.intValueExact();
                case "Long" -> value.longValueExact();
                case "Float" -> value.floatValue();
                case "Double" -> value.doubleValue();
                case "BigInteger" -> value.toBigIntegerExact();
                default -> boxed == BigDecimal.class ? value : null;
            };
        } catch (ArithmeticException tooLarge) {
            return null;
        }
    }

    /** Whether it is what a field holds that nobody has set. */
    static boolean isBlank(Value value) {
        Object data = value.data();
        return value.form() == Value.Form.GROUP
                ? value.parts().isEmpty()
                : data == null
                        || data.equals(false)
                        || data.equals("")
                        || data instanceof Number number && number.doubleValue() == 0;
    }
}
