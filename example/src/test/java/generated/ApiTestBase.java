package generated;

import static generated.ApiAssertions.parse;
import static io.restassured.RestAssured.given;
import static io.restassured.config.EncoderConfig.encoderConfig;
import static io.restassured.config.FailureConfig.failureConfig;
import static io.restassured.config.HttpClientConfig.httpClientConfig;
import static io.restassured.config.JsonConfig.jsonConfig;
import static io.restassured.config.RedirectConfig.redirectConfig;
import static io.restassured.http.ContentType.JSON;
import static io.restassured.path.json.config.JsonPathConfig.NumberReturnType.BIG_DECIMAL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.restassured.config.RestAssuredConfig;
import io.restassured.path.json.JsonPath;
import io.restassured.response.Response;
import io.restassured.specification.FilterableRequestSpecification;
import io.restassured.specification.RequestSpecification;
import java.net.URLDecoder;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.apache.http.entity.BufferedHttpEntity;
import org.junit.jupiter.api.AfterEach;

/** Gives each test a client and a user of its own, and deletes what the test has made. */
abstract class ApiTestBase {
    private final RestAssuredConfig config = newConfig();
    private final Map<Response, FilterableRequestSpecification> requests = new IdentityHashMap<>();
    private final Map<String, Runnable> cleanUps = new LinkedHashMap<>();
    private final Map<String, ApiUser> users = new HashMap<>();
    private ApiUser user = new ApiUser();
    private ApiUser previousUser;

    /** What one user sends with each request. */
    static final class ApiUser {
        final Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        Runnable logIn;
    }

    RequestSpecification api() {
        return api(user);
    }

    RequestSpecification anonymous() {
        return api(new ApiUser());
    }

    RequestSpecification api(ApiUser sender) {
        RequestSpecification request = given().config(config).baseUri(baseUrl()).contentType(JSON);
        // RestAssured would leave each connection open, until the server has none to spare.
        return request.header("Connection", "close").accept("application/json, */*;q=0.8")
                .filter((filled, spec, context) -> send(filled, sender, () -> context.next(filled, spec)));
    }

    /** The body of the request that got this response. */
    JsonPath sent(Response response) {
        return parse(requests.get(response).getBody());
    }

    /** The path of the request that got this response, below the base URL. */
    String pathOf(Response response) {
        return requests.get(response).getURI().substring(baseUrl().length()).split("\\?")[0];
    }

    void authenticate(String header, String value) {
        user.headers.put(header, value);
    }

    /** What to do when the server no longer takes the current user's token. */
    void renewCredentialsWith(Runnable logIn) {
        ApiUser current = user;
        current.logIn = () -> actAs(current, logIn);
    }

    /** A user who logs in once in a test. The current user stays the same. */
    ApiUser credentialsOf(String name, Runnable logIn) {
        return users.computeIfAbsent(name, absent -> actAs(new ApiUser(), logIn));
    }

    /** Goes on with no credentials. What was made so far is still deleted by the user who made it. */
    void switchUser() {
        previousUser = user;
        user = new ApiUser();
    }

    void switchBack() {
        user = previousUser;
    }

    /** The current user, with one character of this header changed. A signature's very end may mean nothing. */
    ApiUser withAlteredToken(String header) {
        ApiUser forger = new ApiUser();
        forger.headers.putAll(user.headers);
        char[] token = user.headers.get(header).toCharArray();
        int index = Math.max(0, token.length - 4);
        token[index] = token[index] == '0' ? '1' : '0';
        forger.headers.put(header, new String(token));
        return forger;
    }

    static String idInLocation(Response created) {
        String segment = created.header("Location").replaceAll("/*([?#].*)?$", "").replaceAll(".*/", "");
        return URLDecoder.decode(segment.replace("+", "%2B"), UTF_8);
    }

    void deleteAfterTest(String path, Object... values) {
        deleteAfterTest(api(), path, values);
    }

    void deleteAfterTest(RequestSpecification request, String path, Object... values) {
        cleanUps.put(path + List.of(values), () -> request.delete(path, values));
    }

    /** The newest goes first. No status is checked, as a thing may be gone with its parent. */
    @AfterEach
    void cleanUp() {
        new ArrayDeque<>(cleanUps.values()).descendingIterator().forEachRemaining(Runnable::run);
    }

    static String setting(String property, String variable) {
        return setting(property, variable, null);
    }

    static String setting(String property, String variable, String fallback) {
        String value = System.getProperty(property, System.getenv().getOrDefault(variable, fallback));
        return Objects.requireNonNull(value, "Set the system property " + property + " or the variable " + variable);
    }

    private static String baseUrl() {
        return setting("api.baseUrl", "API_BASE_URL", "http://localhost:8080").replaceAll("/+$", "");
    }

    /** Keeps to the rate limit, and waits out a 429 or a 503. */
    private Response send(FilterableRequestSpecification request, ApiUser sender, Supplier<Response> firstTry) {
        // An empty segment would turn a call on one resource into a call on all of them.
        assertThat(request.getUnnamedPathParamValues()).noneMatch(value -> value.matches("\\.*"));
        if (request.getBody() == null && "application/json".equals(request.getContentType())) {
            request.noContentType();
        }
        Response response = null;
        for (int tries = 0; tries == 0 || tries <= 5 && mayTryAgain(response, sender, tries); tries++) {
            awaitTurn();
            sender.headers.forEach(request::replaceHeader);
            response = tries == 0 ? firstTry.get() : copyOf(request).request(request.getMethod(), request.getURI());
        }
        // The server may give the id of a deleted thing to someone else's.
        if (request.getMethod().equals("DELETE") && response.statusCode() < 300) {
            cleanUps.remove(request.getUserDefinedPath() + request.getUnnamedPathParamValues());
        }
        requests.put(response, request);
        return response;
    }

    private RequestSpecification copyOf(FilterableRequestSpecification request) {
        var copy = given().config(config).urlEncodingEnabled(false).headers(request.getHeaders());
        String body = request.getBody();
        return body != null ? copy.body(body) : request.getContentType() == null ? copy.noContentType() : copy;
    }

    private static boolean mayTryAgain(Response response, ApiUser sender, int tries) {
        int status = response.statusCode();
        if (status == 401 && tries == 1 && sender.logIn != null) {
            Runnable logIn = sender.logIn;
            sender.logIn = null;
            sender.headers.keySet().removeIf(name -> name.matches("(?i)Authorization|Cookie"));
            // The test may have deleted its own account.
            return catchThrowable(logIn::run) == null;
        }
        String asked = String.valueOf(response.header("Retry-After"));
        long millis = asked.matches("\\d{1,9}") ? Long.parseLong(asked) * 1000 : (status == 429 ? 500L : 50L) << tries;
        boolean isBusy = (status == 429 || status == 503) && millis <= 60_000;
        LockSupport.parkNanos(isBusy ? millis * 1_000_000 : 0);
        return isBusy;
    }

    /** Tests that run in parallel queue here. */
    private static synchronized void awaitTurn() {
        double perSecond = Double.parseDouble(setting("api.rateLimit", "API_RATE_LIMIT", "0"));
        LockSupport.parkNanos(perSecond > 0 ? (long) (1e9 / perSecond) : 0);
    }

    private ApiUser actAs(ApiUser other, Runnable action) {
        ApiUser current = user;
        user = other;
        try {
            action.run();
        } finally {
            user = current;
        }
        return other;
    }

    @SuppressWarnings("deprecation")
    private static RestAssuredConfig newConfig() {
        var client = new org.apache.http.impl.client.DefaultHttpClient();
        // A body that is not read would keep the connection from the next request.
        client.addResponseInterceptor((response, context) -> response.setEntity(
                response.getEntity() == null ? null : new BufferedHttpEntity(response.getEntity())));
        return RestAssuredConfig.config()
                .httpClient(httpClientConfig().httpClientFactory(() -> client).reuseHttpClientInstance()
                        .setParam("http.connection.timeout", 30_000).setParam("http.socket.timeout", 30_000))
                .redirect(redirectConfig().followRedirects(false))
                .encoderConfig(encoderConfig().appendDefaultContentCharsetToContentTypeIfUndefined(false))
                .jsonConfig(jsonConfig().numberReturnType(BIG_DECIMAL))
                .failureConfig(failureConfig().failureListeners((request, spec, response) -> response.print()));
    }
}
