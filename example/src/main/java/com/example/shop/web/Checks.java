package com.example.shop.web;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Collects every broken rule of a request, so that the client learns of them all at once. */
public final class Checks {
    private static final Pattern UUID = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    private final List<FieldError> errors = new ArrayList<>();

    /** Returns whether the value is there, so that the caller can go on to look inside it. */
    public boolean required(String field, Object value) {
        return require(value != null, field, "is required");
    }

    public boolean text(String field, String value, int min, int max) {
        if (!required(field, value)) {
            return false;
        }
        int length = value.codePointCount(0, value.length());
        return require(length >= min && length <= max, field, "must have %d to %d characters".formatted(min, max));
    }

    public void matches(String field, String value, Pattern pattern, String expected) {
        if (required(field, value)) {
            require(pattern.matcher(value).matches(), field, "must be " + expected);
        }
    }

    public void id(String field, String value) {
        matches(field, value, UUID, "a UUID");
    }

    public void range(String field, Integer value, int min, int max) {
        if (required(field, value)) {
            require(value >= min && value <= max, field, "must be between %d and %d".formatted(min, max));
        }
    }

    public boolean size(String field, List<?> values, int min, int max) {
        return required(field, values)
                && require(values.size() >= min && values.size() <= max, field,
                        "must have %d to %d entries".formatted(min, max));
    }

    void throwIfFailed() {
        if (!errors.isEmpty()) {
            throw ApiException.invalid(errors);
        }
    }

    private boolean require(boolean holds, String field, String message) {
        if (!holds) {
            errors.add(new FieldError(field, message));
        }
        return holds;
    }
}
