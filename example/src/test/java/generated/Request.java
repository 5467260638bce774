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
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.http.client.HttpClient;
import org.apache.http.entity.BufferedHttpEntity;

/** One call to the API. Wherever it takes a value, it also takes a selection from an earlier reply. */
final class Request {
    private static final Pattern PATH_PARAMETER = Pattern.compile("\\{([^{}]*)}");
    private static final int TIMEOUT_MILLIS = 30_000;

    /** Where a test's requests go, and what they share. */
    record Session(String baseUrl, Map<String, String> credentials, RestAssuredConfig config) {
        Session(String baseUrl) {
            this(baseUrl.replaceAll("/+$", ""), new LinkedHashMap<>(), newConfig());
        }
    }

    private final RestAssuredConfig config;
    private final String method;
    private final String template;
    private final String url;
    private final Map<String, Object> pathParameters = new LinkedHashMap<>();
    private final Map<String, Object> query = new LinkedHashMap<>();
    private final Map<String, String> headers = new LinkedHashMap<>();
    private Map<String, String> credentials;
    private String contentType = "application/json";
    private Object body;

    Request(Session session, String method, String template, List<Object> values) {
        this.config = session.config();
        this.method = method;
        this.template = template;
        this.credentials = session.credentials();
        Iterator<Object> next = values.iterator();
        url = session.baseUrl() + PATH_PARAMETER.matcher(template).replaceAll(parameter -> {
            Object value = plain(next.next());
            // An empty segment would turn a call on one resource into a call on all of them.
            assertThat(value.toString()).as("%s of %s", parameter.group(1), template).doesNotMatch("\\.*");
            pathParameters.put(parameter.group(1), value);
            return encode(value);
        });
    }

    Request query(String name, Object value) {
        query.put(name, value);
        return this;
    }

    Request header(String name, Object value) {
        headers.put(name, text(value));
        return this;
    }

    Request withoutCredentials() {
        credentials = Map.of();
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

    /** Sends the request, and fails the test unless the response has this status. */
    Reply expect(int status) {
        Response response = send();
        String text = new String(response.asByteArray(), UTF_8);
        assertThat(response.statusCode())
                .as("status of %s %s, which said %s", method, template, text)
                .isEqualTo(status);
        return new Reply(method + " " + template, pathParameters, body, text);
    }

    Response send() {
        RequestSpecification request = RestAssured.given()
                .config(config)
                .urlEncodingEnabled(false)
                // RestAssured would leave each connection open, until the server has none to spare.
                .header("Connection", "close")
                .headers(credentials)
                .headers(headers);
        if (body == null) {
            request.noContentType();
        } else if (contentType.startsWith("multipart/") && body instanceof Fields form) {
            form.toMap().forEach((name, value) -> addPart(request, name, value));
        } else {
            request.contentType(contentType).body(content().getBytes(UTF_8));
        }
        String separator = url.contains("?") ? "&" : "?";
        return request.request(method, query.isEmpty() ? url : url + separator + urlEncoded(query));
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
        if (contentType.matches("(?i)[^;]*[/+]json\\s*(;.*)?")) {
            return Json.write(body);
        }
        return body instanceof Fields form ? urlEncoded(form.toMap()) : text(body);
    }

    private static void addPart(RequestSpecification request, String name, Object value) {
        if (TestData.SAMPLE_FILE.equals(value)) {
            request.multiPart(name, "sample.txt", text(value).getBytes(UTF_8), "text/plain");
        } else {
            request.multiPart(name, text(value));
        }
    }

    private static String urlEncoded(Map<String, Object> fields) {
        return fields.entrySet().stream()
                .map(field -> encode(field.getKey()) + "=" + encode(field.getValue()))
                .collect(Collectors.joining("&"));
    }

    private static String encode(Object value) {
        return URLEncoder.encode(text(value), UTF_8).replace("+", "%20");
    }

    private static String text(Object value) {
        return plain(value) instanceof String text ? text : Json.write(value);
    }

    private static Object plain(Object value) {
        return value instanceof Json selection ? selection.value() : value;
    }
}
