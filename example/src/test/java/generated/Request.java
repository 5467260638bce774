package generated;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.restassured.RestAssured;
import io.restassured.config.EncoderConfig;
import io.restassured.config.HttpClientConfig;
import io.restassured.config.RedirectConfig;
import io.restassured.config.RestAssuredConfig;
import io.restassured.response.Response;
import io.restassured.specification.RequestSpecification;
import java.net.URLEncoder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.http.client.HttpClient;
import org.apache.http.entity.BufferedHttpEntity;

/** One call to the API. Wherever it takes a value, it also takes a selection from an earlier reply. */
final class Request {
    private static final Pattern PATH_PARAMETER = Pattern.compile("\\{([^{}]*)}");
    private static final Pattern JSON = Pattern.compile("(?i)[^;]*[/+]json\\s*(;.*)?");
    private static final int TIMEOUT_MILLIS = 30_000;

    /** Where a test's requests go, and what they share. */
    record Session(String baseUrl, Deque<Request> cleanUps, RestAssuredConfig config) {
        Session(String baseUrl) {
            this(baseUrl.replaceAll("/+$", ""), new ArrayDeque<>(), newConfig());
        }
    }

    record Joined(String separator, List<Object> items) {}

    private final Session session;
    private final String method;
    private final String template;
    private final String url;
    private final Map<String, Object> pathParameters = new LinkedHashMap<>();
    private final List<String> query = new ArrayList<>();
    private final Map<String, String> headers = new LinkedHashMap<>();
    private Credentials credentials;
    private String contentType = "application/json";
    private Object body;
    private boolean wantsJson = true;

    Request(Session session, Credentials credentials, String method, String template, List<Object> values) {
        this.session = session;
        this.credentials = credentials;
        this.method = method;
        this.template = template;
        Iterator<Object> next = values.iterator();
        String start = template.startsWith("/") ? session.baseUrl() : "";
        url = start + PATH_PARAMETER.matcher(template).replaceAll(parameter -> {
            Object value = Json.unwrap(next.next());
            // An empty segment would turn a call on one resource into a call on all of them.
            assertThat(text(value)).as("%s of %s", parameter.group(1), template).doesNotMatch("\\.*");
            pathParameters.put(parameter.group(1), value);
            return encode(text(value));
        });
    }

    /** May be called again with the same name. */
    Request query(String name, Object value) {
        query.add(encode(name) + "=" + encode(value));
        return this;
    }

    Request header(String name, Object value) {
        headers.put(name, text(value));
        return this;
    }

    Request cookie(String name, Object value) {
        headers.merge("Cookie", name + "=" + text(value), (earlier, added) -> earlier + "; " + added);
        return this;
    }

    Request basic(String user, String password) {
        byte[] pair = (user + ":" + password).getBytes(UTF_8);
        return header("Authorization", "Basic " + Base64.getEncoder().encodeToString(pair));
    }

    Request withoutCredentials() {
        credentials = new Credentials();
        return this;
    }

    Request contentType(String mediaType) {
        contentType = mediaType;
        return this;
    }

    Request body(Object content) {
        body = content;
        return this;
    }

    /** Lets the response's body be labelled as something other than JSON. */
    Request inAnyMediaType() {
        wantsJson = false;
        return this;
    }

    /** Sends the request, and fails the test unless the response has this status. */
    Reply expect(int status) {
        return expectBetween(status, status);
    }

    Reply expectSuccess() {
        return expectBetween(200, 299);
    }

    Reply expectRefusal() {
        return inAnyMediaType().expectBetween(400, 499);
    }

    Reply expectNoServerError() {
        return inAnyMediaType().expectBetween(200, 499);
    }

    /** A 401 may mean that the token has expired, so the user logs in again and the request gets one more try. */
    Response send() {
        Response response = Pace.send(this::sendOnce);
        return response.statusCode() == 401 && credentials.renew() ? Pace.send(this::sendOnce) : response;
    }

    private Reply expectBetween(int lowest, int highest) {
        Response response = send();
        String name = method + " " + template;
        String text = new String(response.asByteArray(), UTF_8);
        var status = assertThat(response.statusCode()).as("status of %s, which said %s", name, text);
        if (lowest == highest) {
            status.isEqualTo(lowest);
        } else {
            status.isBetween(lowest, highest);
        }
        if (wantsJson && !text.isEmpty()) {
            assertThat(response.contentType()).as("media type of %s", name).matches(JSON);
        }
        if (method.equals("DELETE") && highest < 300) {
            session.cleanUps().removeIf(cleanUp -> cleanUp.url.equals(url));
        }
        return new Reply(name, pathParameters, body, response.headers(), text);
    }

    private Response sendOnce() {
        Map<String, String> allHeaders = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        allHeaders.putAll(headers);
        credentials.headers.forEach((name, value) -> allHeaders.merge(
                name, value, (own, users) -> name.equalsIgnoreCase("Cookie") ? own + "; " + users : own));
        RequestSpecification request = RestAssured.given()
                .config(session.config())
                .urlEncodingEnabled(false)
                // RestAssured would leave each connection open, until the server has none to spare.
                .header("Connection", "close")
                .headers(allHeaders);
        if (body == null) {
            request.noContentType();
        } else if (contentType.startsWith("multipart/") && body instanceof Fields form) {
            forEachField(form, (name, value) -> addPart(request, name, value));
        } else if (contentType.startsWith("application/x-www-form-urlencoded")) {
            request.contentType(contentType).body(content());
        } else {
            request.contentType(contentType).body(content().getBytes(UTF_8));
        }
        List<String> pairs = new ArrayList<>(query);
        credentials.query.forEach((name, value) -> pairs.add(encode(name) + "=" + encode(value)));
        String separator = url.contains("?") ? "&" : "?";
        return request.request(method, pairs.isEmpty() ? url : url + separator + String.join("&", pairs));
    }

    private static RestAssuredConfig newConfig() {
        return RestAssuredConfig.config()
                .redirect(RedirectConfig.redirectConfig().followRedirects(false))
                .encoderConfig(EncoderConfig.encoderConfig().appendDefaultContentCharsetToContentTypeIfUndefined(false))
                .httpClient(HttpClientConfig.httpClientConfig()
                        .httpClientFactory(Request::newClient)
                        .reuseHttpClientInstance()
                        .setParam("http.connection.timeout", TIMEOUT_MILLIS)
                        .setParam("http.socket.timeout", TIMEOUT_MILLIS));
    }

    /** Reads each body at once. An empty or unread one would keep the connection from the test's next request. */
    @SuppressWarnings("deprecation")
    private static HttpClient newClient() {
        var client = new org.apache.http.impl.client.DefaultHttpClient();
        client.addResponseInterceptor((response, context) -> {
            if (response.getEntity() != null) {
                response.setEntity(new BufferedHttpEntity(response.getEntity()));
            }
        });
        return client;
    }

    private String content() {
        if (JSON.matcher(contentType).matches()) {
            return Json.write(body);
        } else if (body instanceof Fields form) {
            List<String> pairs = new ArrayList<>();
            forEachField(form, (name, value) -> pairs.add(encode(name) + "=" + encode(value)));
            return String.join("&", pairs);
        }
        return text(body);
    }

    /** A list is a field that comes more than once. */
    private static void forEachField(Fields form, BiConsumer<String, Object> action) {
        form.toMap().forEach((name, value) -> {
            List<?> values = value instanceof List<?> items ? items : List.of(value);
            values.forEach(item -> action.accept(name, item));
        });
    }

    private static void addPart(RequestSpecification request, String name, Object value) {
        if (TestData.SAMPLE_FILE.equals(value)) {
            request.multiPart(name, "sample.txt", text(value).getBytes(UTF_8), "text/plain");
        } else {
            request.multiPart(name, text(value));
        }
    }

    private static String encode(Object value) {
        String encoded = URLEncoder.encode(text(value), UTF_8).replace("+", "%20");
        return value instanceof Joined list && list.separator().equals(",") ? encoded.replace("%2C", ",") : encoded;
    }

    private static String text(Object value) {
        if (value instanceof Joined list) {
            return list.items().stream().map(Request::text).collect(Collectors.joining(list.separator()));
        }
        return Json.unwrap(value) instanceof String text ? text : Json.write(value);
    }
}
