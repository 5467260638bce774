package com.example.shop.web;

import io.javalin.http.Context;
import java.util.List;

/** One page of a list; {@code total} counts the entries of all pages. */
public record Page<T>(List<T> items, int page, int total) {
    private static final int DEFAULT_SIZE = 20;
    private static final int MAX_SIZE = 100;

    /** The part of {@code all} that the request's {@code page} and {@code size} ask for. */
    public static <T> Page<T> of(List<T> all, Context ctx) {
        int page = Query.integer(ctx, "page", 1, Integer.MAX_VALUE).orElse(1);
        int size = Query.integer(ctx, "size", 1, MAX_SIZE).orElse(DEFAULT_SIZE);
        return new Page<>(all.stream().skip((page - 1L) * size).limit(size).toList(), page, all.size());
    }
}
