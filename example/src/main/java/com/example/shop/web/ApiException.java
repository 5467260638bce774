package com.example.shop.web;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.javalin.http.HttpStatus;
import java.util.List;

/** A refused request, with the reply that tells the client why. */
public final class ApiException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public record Reply(String message, @JsonInclude(JsonInclude.Include.NON_EMPTY) List<FieldError> errors) {}

    private final HttpStatus status;
    private final transient List<FieldError> errors;

    private ApiException(HttpStatus status, String message, List<FieldError> errors) {
        super(message);
        this.status = status;
        this.errors = List.copyOf(errors);
    }

    public static ApiException invalid(String field, String message) {
        return invalid(List.of(new FieldError(field, message)));
    }

    static ApiException invalid(List<FieldError> errors) {
        return new ApiException(HttpStatus.BAD_REQUEST, "The request is not valid", errors);
    }

    public static ApiException unauthorized(String message) {
        return new ApiException(HttpStatus.UNAUTHORIZED, message, List.of());
    }

    public static ApiException forbidden(String message) {
        return new ApiException(HttpStatus.FORBIDDEN, message, List.of());
    }

    public static ApiException notFound(String noun) {
        return new ApiException(HttpStatus.NOT_FOUND, noun + " not found", List.of());
    }

    public static ApiException conflict(String message) {
        return new ApiException(HttpStatus.CONFLICT, message, List.of());
    }

    public HttpStatus status() {
        return status;
    }

    public Reply reply() {
        return new Reply(getMessage(), errors);
    }
}
