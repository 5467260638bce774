package generated;

import java.net.URI;
import java.util.List;
import org.junit.jupiter.api.AfterEach;

/** Gives a test its requests, with the base URL and credentials filled in, and removes what the test made. */
abstract class ApiClient {
    private final Request.Session session =
            new Request.Session(setting("api.baseUrl", "API_BASE_URL", "http://localhost:8080"));
    private Credentials credentials = new Credentials();

    Request get(String path, Object... pathParameters) {
        return request("GET", path, pathParameters);
    }

    Request post(String path, Object... pathParameters) {
        return request("POST", path, pathParameters);
    }

    Request put(String path, Object... pathParameters) {
        return request("PUT", path, pathParameters);
    }

    Request patch(String path, Object... pathParameters) {
        return request("PATCH", path, pathParameters);
    }

    Request delete(String path, Object... pathParameters) {
        return request("DELETE", path, pathParameters);
    }

    Request request(String method, String path, Object... pathParameters) {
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

    /** The status is not checked: the thing may be gone with another. */
    @AfterEach
    void cleanUp() {
        List.copyOf(session.cleanUps()).forEach(Request::send);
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
