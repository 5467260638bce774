package io.antigen.launcher;

/** Fails the build. Its message is written for the user. */
public final class AntigenFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    AntigenFailure(String message) {
        super(message);
    }
}
