package {{ package }};

import static org.assertj.core.api.Assertions.assertThat;
{% if has_disposable %}
import static org.junit.jupiter.api.Assumptions.assumeTrue;
{% endif %}

import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;

/** Gives a test its requests, with the base URL and credentials filled in, and removes what the test made. */
abstract class ApiClient {
    private static final int MAX_TRIES = 30;

    private final Request.Session session =
            new Request.Session(setting({{ base_url.property }}, {{ base_url.variable }}, {{ default_base_url }}));
{% if has_lock %}
    private final ServerLock lock = new ServerLock(URI.create(session.baseUrl()));
{% endif %}
    private final Map<String, Credentials> others = new HashMap<>();
    private Credentials credentials = new Credentials();
    private Credentials previous = credentials;
{% for method in ["get", "post", "put", "patch", "delete"] %}

    Request {{ method }}(String path, Object... pathParameters) {
        return request("{{ method | upper }}", path, pathParameters);
    }
{% endfor %}

    Request request(String method, String path, Object... pathParameters) {
{% if has_lock %}
        lock.share();
{% endif %}
        return new Request(session, credentials, method, path, List.of(pathParameters));
    }

    /** The base URL without its path. */
    String origin() {
        URI base = URI.create(session.baseUrl());
        return base.getScheme() + "://" + base.getRawAuthority();
    }

    /** Sends this header with all further requests of the current user. */
    void authenticate(String header, String value) {
        credentials.headers.put(header, value);
    }

    void authenticateInQuery(String parameter, String value) {
        credentials.query.put(parameter, value);
    }

    /** What to do when the server no longer takes the current user's token. */
    void renewCredentialsWith(Runnable logIn) {
        Credentials own = credentials;
        own.renewal = () -> {
            Credentials current = credentials;
            credentials = own;
            try {
                logIn.run();
            } finally {
                credentials = current;
            }
        };
    }

    /** Goes on as no one. What was made so far is still deleted by whoever made it. */
    void switchUser() {
        previous = credentials;
        credentials = new Credentials();
    }

    /** Goes on as the user before the last {@link #switchUser}. */
    void switchBack() {
        credentials = previous;
    }

    /** The credentials of a user, who logs in once in a test. The current user stays the same. */
    Credentials credentialsOf(String user, Runnable logIn) {
        return others.computeIfAbsent(user, name -> credentialsFrom(logIn));
    }

    private Credentials credentialsFrom(Runnable logIn) {
        Credentials current = credentials;
        credentials = new Credentials();
        try {
            logIn.run();
            return credentials;
        } finally {
            credentials = current;
        }
    }

    /** For reads of a list that others add to. It fails once it has failed twice in the very same way. */
    void retryingIfChanged(Runnable reads) {
        String lastFailure = "";
        for (int tries = 1; ; tries++) {
            try {
                reads.run();
                return;
            } catch (AssertionError failure) {
                if (tries == MAX_TRIES || lastFailure.equals(failure.getMessage())) {
                    throw failure;
                }
                lastFailure = String.valueOf(failure.getMessage());
            }
        }
    }

    /** Stops the test unless the reply holds the random value that it sent. The thing could be someone else's. */
    void requireOwn(Reply created, String field) {
        assertThat(created).agreesWith(created.sent(), field);
    }

    void deleteAfterTest(String path, Object... pathParameters) {
        deleteAfterTest(delete(path, pathParameters));
    }

    void deleteAfterTest(Request delete) {
        session.cleanUps().push(delete);
    }
{% if has_disposable %}

    /** For a test that changes data that it did not make. */
    void assumeDisposableServer() {
        assumeTrue(
                Boolean.parseBoolean(setting({{ disposable.property }}, {{ disposable.variable }}, "false")),
                "This test changes data that it did not make. If the server may be wrecked, set "
                        + {{ disposable.setting }});
    }
{% endif %}
{% if has_lock %}

    /** Keeps other runs of the suite on this machine away from the server until the test ends. */
    void runAlone() {
        lock.takeAlone();
    }
{% endif %}

    /** The status is not checked: the thing may be gone with another. */
    @AfterEach
    void cleanUp() {
{% if has_lock %}
        try {
            List.copyOf(session.cleanUps()).forEach(Request::send);
        } finally {
            lock.release();
        }
{% else %}
        List.copyOf(session.cleanUps()).forEach(Request::send);
{% endif %}
    }

    static String setting(String property, String variable) {
        String value = setting(property, variable, null);
        if (value == null) {
            throw new IllegalStateException("Set the system property " + property + " or the variable " + variable);
        }
        return value;
    }

    static String setting(String property, String variable, String fallback) {
        return System.getProperty(property, System.getenv().getOrDefault(variable, fallback));
    }
}
