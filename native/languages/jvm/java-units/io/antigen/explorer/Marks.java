package io.antigen.explorer;

import java.lang.annotation.Annotation;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The annotations of a field or a parameter. They are known by their simple names, which javax and jakarta share. */
record Marks(List<Annotation> all) {
    static final Marks NONE = new Marks(List.of());

    static Marks of(Annotation[]... groups) {
        return new Marks(Stream.of(groups).flatMap(Stream::of).toList());
    }

    /** {@code names} is a regular expression. */
    boolean has(String names) {
        return named(names).findAny().isPresent();
    }

    /** Empty if there is no such annotation, or if the attribute is an empty text. */
    Optional<String> text(String names, String attribute) {
        return named(names)
                .map(it -> String.valueOf(Reflect.call(it, attribute)))
                .filter(it -> !it.isEmpty())
                .findFirst();
    }

    private Stream<Annotation> named(String names) {
        return all.stream().filter(it -> it.annotationType().getSimpleName().matches(names));
    }

    boolean isRequired() {
        return has("NotNull|NotEmpty|NotBlank") || minLength() > 0;
    }

    int minLength() {
        return text("Size|Length", "min").map(Integer::parseInt).orElse(0);
    }

    int maxLength() {
        return text("Size|Length", "max").map(Integer::parseInt).orElse(Integer.MAX_VALUE);
    }

    /** The nearest number that Bean Validation accepts. It stays clear of the limits, which may be exclusive. */
    BigDecimal accepted(BigDecimal wish) {
        Optional<BigDecimal> least =
                text("Min|DecimalMin", "value").or(() -> text("Range", "min")).map(BigDecimal::new);
        Optional<BigDecimal> most =
                text("Max|DecimalMax", "value").or(() -> text("Range", "max")).map(BigDecimal::new);
        BigDecimal number = has("Negative(OrZero)?") ? wish.abs().negate() : wish;
        if (least.isPresent() && number.compareTo(least.get()) < 0) {
            BigDecimal above = least.get().add(BigDecimal.ONE);
            return most.filter(it -> it.compareTo(above) < 0).orElse(above);
        }
        if (most.isPresent() && number.compareTo(most.get()) > 0) {
            BigDecimal below = most.get().subtract(BigDecimal.ONE);
            return least.filter(it -> it.compareTo(below) >= 0).isPresent() ? most.get() : below;
        }
        return number;
    }
}
