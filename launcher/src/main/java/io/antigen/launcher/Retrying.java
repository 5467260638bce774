package io.antigen.launcher;

import java.io.IOException;
import java.util.function.Predicate;

/** Repeats an action while it fails in a way that passes by itself. */
final class Retrying {
    private static final long FIRST_PAUSE_MILLIS = 20;

    // The pauses double, so nine of them add up to about ten seconds.
    private static final int RETRIES = 9;

    interface Action<T> {
        T run() throws IOException;
    }

    private Retrying() {}

    static <T> T retrying(Predicate<IOException> onlyIf, Action<T> action) throws IOException, InterruptedException {
        for (int retry = 0; retry < RETRIES; retry++) {
            try {
                return action.run();
            } catch (IOException error) {
                if (!onlyIf.test(error)) throw error;
                Thread.sleep(FIRST_PAUSE_MILLIS << retry);
            }
        }
        return action.run();
    }
}
