package {{ package }};

{% if has_lock %}
import static org.junit.jupiter.api.Assumptions.assumeTrue;

{% endif %}
import java.net.URI;
import java.util.List;
import org.junit.jupiter.api.AfterEach;

/** Gives a test its requests, with the base URL and credentials filled in, and removes what the test made. */
abstract class ApiClient {
    private final Request.Session session =
            new Request.Session(setting({{ base_url.property }}, {{ base_url.variable }}, {{ default_base_url }}));
{% if has_lock %}
    private final ServerLock lock = new ServerLock(URI.create(session.baseUrl()));
{% endif %}
    private Credentials credentials = new Credentials();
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
        credentials = new Credentials();
    }

    void deleteAfterTest(String path, Object... pathParameters) {
        session.cleanUps().push(delete(path, pathParameters));
    }
{% if has_lock %}

    /** For a test that acts on a whole collection. It is skipped where other runs of the suite cannot be kept out. */
    void runAlone() {
        assumeTrue(lock.isServerOnThisMachine(), "The server is on another machine, where others may be using it");
        lock.takeAlone();
    }

    /** Skips the test rather than touch what it did not make. */
    void assumeEmpty(Json list) {
        assumeTrue(List.of().equals(list.value()), "The collection holds data that this test did not make");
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
