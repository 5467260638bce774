package com.example.shop.web;

import io.javalin.http.Context;
import java.util.Arrays;
import java.util.Optional;

/** Reads optional query parameters, and refuses the request when one is malformed. */
public final class Query {
    private Query() {}

    public static Optional<Integer> integer(Context ctx, String name, int min, int max) {
        return Optional.ofNullable(ctx.queryParam(name)).map(text -> {
            int value = parseInteger(name, text);
            var checks = new Checks();
            checks.range(name, value, min, max);
            checks.throwIfFailed();
            return value;
        });
    }

    public static <E extends Enum<E>> Optional<E> oneOf(Context ctx, String name, Class<E> type) {
        E[] choices = type.getEnumConstants();
        return Optional.ofNullable(ctx.queryParam(name)).map(text -> Arrays.stream(choices)
                .filter(choice -> choice.name().equals(text))
                .findFirst()
                .orElseThrow(() -> ApiException.invalid(name, "must be one of " + Arrays.toString(choices))));
    }

    private static int parseInteger(String name, String text) {
        try {
            return Integer.parseInt(text);
        } catch (NumberFormatException error) {
            throw ApiException.invalid(name, "must be an integer");
        }
    }
}
