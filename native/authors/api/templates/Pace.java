package {{ package }};

import static java.time.format.DateTimeFormatter.RFC_1123_DATE_TIME;

import io.restassured.response.Response;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.function.Supplier;

/** Keeps to the rate limit, and waits out a 429 or a 503. */
final class Pace {
    private static final int MAX_RETRIES = {{ max_retries }};
    private static final Duration MAX_WAIT = Duration.ofSeconds({{ max_wait_seconds }});

    private Pace() {}

    static Response send(Supplier<Response> request) {
        for (int retries = 0; ; retries++) {
            awaitTurn();
            Response response = request.get();
            int status = response.statusCode();
            if (status != 429 && status != 503 || retries == MAX_RETRIES) {
                return response;
            }
            Duration usual = Duration.ofMillis((status == 429 ? 1000L : 100L) << retries);
            Duration wait = askedWait(response.header("Retry-After"), usual);
            if (wait.compareTo(MAX_WAIT) > 0) {
                return response;
            }
            sleep(wait);
        }
    }

    static void sleep(Duration time) {
        try {
            Thread.sleep(Math.max(0, time.toMillis()));
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(interrupt);
        }
    }

    /** Tests that run side by side queue here. */
    private static synchronized void awaitTurn() {
        String limit = ApiClient.setting({{ rate_limit.property }}, {{ rate_limit.variable }}, {{ default_rate_limit }});
        double perSecond = Double.parseDouble(limit);
        if (perSecond > 0) {
            sleep(Duration.ofMillis((long) Math.ceil(1000 / perSecond)));
        }
    }

    private static Duration askedWait(String retryAfter, Duration fallback) {
        if (retryAfter == null) {
            return fallback;
        } else if (retryAfter.matches("\\d{1,9}")) {
            return Duration.ofSeconds(Long.parseLong(retryAfter));
        }
        try {
            return Duration.between(Instant.now(), RFC_1123_DATE_TIME.parse(retryAfter, Instant::from));
        } catch (DateTimeParseException malformed) {
            return fallback;
        }
    }
}
