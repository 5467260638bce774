package io.antigen.gradle

import java.io.IOException

private const val FIRST_PAUSE_MILLIS = 20L

// The pauses double, so nine of them add up to about ten seconds.
private const val RETRIES = 9

/** Repeats [action] while it fails in a way that passes by itself. */
internal fun <T> retrying(onlyIf: (IOException) -> Boolean = { true }, action: () -> T): T {
    repeat(RETRIES) { retry ->
        try {
            return action()
        } catch (error: IOException) {
            if (!onlyIf(error)) throw error
            Thread.sleep(FIRST_PAUSE_MILLIS shl retry)
        }
    }
    return action()
}
