package generated;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.junit.jupiter.api.AfterEach;

/** Gives a test its requests, with the base URL and credentials filled in, and removes what the test made. */
abstract class ApiClient {
    private final Request.Session session =
            new Request.Session(setting("api.baseUrl", "API_BASE_URL", "http://localhost:8080"));
    private final Deque<Request> cleanUps = new ArrayDeque<>();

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
        return new Request(session, method, path, List.of(pathParameters));
    }

    /** Sends this header with all further requests of the test. */
    void authenticate(String header, String value) {
        session.credentials().put(header, value);
    }

    void deleteAfterTest(String path, Object... pathParameters) {
        cleanUps.push(delete(path, pathParameters));
    }

    /** The status is not checked: the test may have deleted the resource itself. */
    @AfterEach
    void cleanUp() {
        cleanUps.forEach(request -> request.send().asByteArray());
    }

    static String setting(String property, String variable) {
        String value = setting(property, variable, null);
        if (value == null) {
            throw new IllegalStateException("Set the system property " + property + " or the variable " + variable);
        }
        return value;
    }

    private static String setting(String property, String variable, String fallback) {
        return System.getProperty(property, System.getenv().getOrDefault(variable, fallback));
    }
}
