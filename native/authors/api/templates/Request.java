package {{ package }};

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.restassured.RestAssured;
import io.restassured.config.EncoderConfig;
import io.restassured.config.HttpClientConfig;
import io.restassured.config.RedirectConfig;
import io.restassured.config.RestAssuredConfig;
import io.restassured.response.Response;
import io.restassured.specification.RequestSpecification;
{% if has_waits %}
import java.net.URI;
{% endif %}
import java.net.URLEncoder;
{% if has_waits %}
import java.time.Duration;
import java.time.Instant;
{% endif %}
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
{% if has_etags %}
import java.util.Objects;
{% endif %}
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.http.client.HttpClient;
import org.apache.http.entity.BufferedHttpEntity;

/** One call to the API. Wherever it takes a value, it also takes a selection from an earlier reply. */
final class Request {
    private static final Pattern PATH_PARAMETER = Pattern.compile("\\{([^{}]*)}");
    private static final Pattern JSON = Pattern.compile("(?i)[^;]*[/+]json\\s*(;.*)?");
    private static final Pattern LOOPBACK = Pattern.compile("https://(localhost|127(\\.\\d+){3}|\\[::1])(:\\d+)?(/.*)?");
    private static final int TIMEOUT_MILLIS = 30_000;
{% if has_waits %}
    private static final int MAX_WAIT_SECONDS = {{ max_wait_for_work_seconds }};
    private static final Pattern UNDER_WAY = Pattern.compile("(?i)\"stat(us|e)\"\\s*:\\s*\""
            + "(pending|queued|accepted|running|processing|in.?progress|creating|provisioning)\"");
{% endif %}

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
    private final List<String> jsonParts = new ArrayList<>();
    private Credentials credentials;
    private String contentType = "application/json";
    private Object body;
    private boolean wantsJson = true;
{% if has_etags %}
    private boolean wantsETag;
{% endif %}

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

    /** For an OAuth 2 client, whose id and secret are each encoded as in a form. */
    Request basic(String client, String secret) {
        byte[] pair = (encode(client) + ":" + encode(secret)).getBytes(UTF_8);
        return header("Authorization", "Basic " + Base64.getEncoder().encodeToString(pair));
    }

    Request withoutCredentials() {
        return as(new Credentials());
    }

    Request as(Credentials user) {
        credentials = user;
        return this;
    }

    /** Changes one character of the token in this header. */
    Request withAltered(String header) {
        Credentials forged = new Credentials();
        forged.headers.putAll(credentials.headers);
        forged.query.putAll(credentials.query);
        StringBuilder token = new StringBuilder(forged.headers.get(header));
        // The very end of a signature may have bits that mean nothing.
        int place = Math.max(0, token.length() - 4);
        token.setCharAt(place, token.charAt(place) == '0' ? '1' : '0');
        forged.headers.put(header, token.toString());
        return as(forged);
    }

    Request contentType(String mediaType) {
        contentType = mediaType;
        return this;
    }

    /** Sends this field of a multipart body as JSON. */
    Request jsonPart(String name) {
        jsonParts.add(name);
        return this;
    }
{% if has_etags %}

    /** Reads the same address just before, and sends its {@code ETag} as {@code If-Match}. */
    Request withCurrentETag() {
        wantsETag = true;
        return this;
    }
{% endif %}

    Request body(Object content) {
        body = content;
        return this;
    }

    /** Skips the test if something is at this address already, since the request could overwrite it. */
    Request unlessTaken() {
        return unlessFound(url);
    }

    /** The same, for the address that ends in this field of the body. */
    Request unlessTaken(String field) {
        Json key = new Reply(method, pathParameters, body, null, "").sent().at(field);
        return unlessFound(url.replaceAll("/$", "") + "/" + encode(key));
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

    /** For the list at {@code path}, whose pages this parameter numbers. */
    Pages byPage(String path, String parameter, int firstPage) {
        return new Pages(path, (pages, entries) -> page(parameter, firstPage + pages.size()));
    }

    /** The same, for a list that takes an offset. */
    Pages byOffset(String path, String parameter) {
        return new Pages(path, (pages, entries) -> page(parameter, entries));
    }

    /** The same, for a list whose pages each give the next one's cursor. */
    Pages byCursor(String path, String parameter, Function<Reply, Json> cursorOf) {
        return new Pages(path, (pages, entries) -> {
            if (pages.isEmpty()) {
                return expect(200);
            }
            Object cursor = Pages.cursor(cursorOf.apply(pages.get(pages.size() - 1)), parameter);
            return cursor == null ? null : page(parameter, cursor);
        });
    }

    /** A 401 may mean that the token has expired, so the user logs in again and the request gets one more try. */
    Response send() {
{% if has_etags %}
        if (wantsETag) {
            headers.put("If-Match", Objects.requireNonNullElse(read(url).header("ETag"), "\"none\""));
        }
{% endif %}
        Response response = sendFollowingSlash();
        return response.statusCode() == 401 && credentials.renew() ? sendFollowingSlash() : response;
    }

    /** Follows a redirect that only adds or drops the slash at the end of the path, and no other. */
    private Response sendFollowingSlash() {
        Response response = Pace.send(() -> sendTo(url));
        int status = response.statusCode();
        boolean keepsMethod = status == 307 || status == 308 || (status == 301 || status == 302) && method.equals("GET");
        String other = url.endsWith("/") ? url.replaceAll("/+$", "") : url + "/";
        String location = String.valueOf(response.header("Location")).split("\\?")[0];
        boolean isSamePath = other.replaceFirst("^\\w+://[^/]*", "").equals(location.replaceFirst("^\\w+://[^/]*", ""));
        return keepsMethod && isSamePath ? Pace.send(() -> sendTo(other)) : response;
    }

    private Response read(String address) {
        return new Request(session, credentials, "GET", address, List.of()).send();
    }
{% if has_waits %}

    /** Waits as long as a 202 asks, and then until its {@code Location} shows a thing that is no longer under way. */
    private void awaitWork(Response accepted) {
        Instant end = Instant.now().plusSeconds(MAX_WAIT_SECONDS);
        String asked = String.valueOf(accepted.header("Retry-After"));
        Pace.sleep(Duration.ofSeconds(asked.matches("\\d{1,9}") ? Math.min(Long.parseLong(asked), MAX_WAIT_SECONDS) : 0));
        String location = accepted.header("Location");
        String address = location == null || method.equals("DELETE") ? "" : URI.create(url).resolve(location).toString();
        while (address.startsWith(session.baseUrl() + "/") && isUnderWay(read(address)) && Instant.now().isBefore(end)) {
            Pace.sleep(Duration.ofMillis(500));
        }
    }

    private static boolean isUnderWay(Response poll) {
        return poll.statusCode() == 202 || poll.statusCode() == 404 || UNDER_WAY.matcher(poll.asString()).find();
    }
{% endif %}

    private Reply page(String parameter, Object position) {
        Reply page = query(parameter, position).expect(200);
        query.remove(query.size() - 1);
        return page;
    }

    private Request unlessFound(String address) {
        int status = read(address).statusCode();
        assumeFalse(status < 400 || status >= 500, address + " may be someone else's");
        return this;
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
{% if has_waits %}
        if (response.statusCode() == 202) {
            awaitWork(response);
        }
{% endif %}
        if (method.equals("DELETE") && highest < 300) {
            session.cleanUps().removeIf(cleanUp -> cleanUp.url.equals(url));
        }
{% if has_patches %}
        Object sent = contentType.contains("json-patch") && body instanceof List<?> steps ? patchedFields(steps) : body;
        return new Reply(name, pathParameters, sent, response.headers(), text);
    }

    /** The fields that a JSON Patch sets, so that they can be compared with a reply's. */
    private static Fields patchedFields(List<?> steps) {
        Fields fields = new Fields();
        for (Object step : steps) {
            Map<String, Object> parts = step instanceof Fields given ? given.toMap() : Map.of();
            if (parts.get("path") instanceof String path && path.startsWith("/") && parts.containsKey("value")) {
                fields.with(path.substring(1).replace("~1", "/").replace("~0", "~"), parts.get("value"));
            }
        }
        return fields;
    }
{% else %}
        return new Reply(name, pathParameters, body, response.headers(), text);
    }
{% endif %}

    private Response sendTo(String address) {
        Map<String, String> allHeaders = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        allHeaders.putAll(headers);
        credentials.headers.forEach((name, value) -> allHeaders.merge(
                name, value, (own, users) -> name.equalsIgnoreCase("Cookie") ? own + "; " + users : own));
        allHeaders.putIfAbsent("Accept", {{ accept }});
        RequestSpecification request = RestAssured.given()
                .config(session.config())
                .urlEncodingEnabled(false)
                // RestAssured would leave each connection open, until the server has none to spare.
                .header("Connection", "close")
                .headers(allHeaders);
        if (LOOPBACK.matcher(address).matches()) {
            // A local server's certificate is commonly its own.
            request.relaxedHTTPSValidation();
        }
        if (body == null) {
            request.noContentType();
        } else if (contentType.startsWith("multipart/") && body instanceof Fields form) {
            forEachField(form, (name, value) -> addPart(request, name, value));
{% if has_files %}
        } else if (body instanceof SampleFile file) {
            request.contentType(contentType).body(file.content);
{% endif %}
        } else if (contentType.startsWith("application/x-www-form-urlencoded")) {
            request.contentType(contentType).body(content());
        } else {
            request.contentType(contentType).body(content().getBytes(UTF_8));
        }
        List<String> pairs = new ArrayList<>(query);
        credentials.query.forEach((name, value) -> pairs.add(encode(name) + "=" + encode(value)));
        String separator = address.contains("?") ? "&" : "?";
        return request.request(method, pairs.isEmpty() ? address : address + separator + String.join("&", pairs));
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
{% if has_xml %}
        } else if (contentType.contains("xml") && body instanceof Fields document) {
            return Xml.write(document);
{% endif %}
        } else if (body instanceof Fields form) {
            List<String> pairs = new ArrayList<>();
            forEachField(form, (name, value) -> pairs.add(encode(name) + "=" + encode(value)));
            return String.join("&", pairs);
        }
        return text(body);
    }

    /** A list is a field that comes more than once. */
    private void forEachField(Fields form, BiConsumer<String, Object> action) {
        form.toMap().forEach((name, value) -> {
            List<?> values = value instanceof List<?> items && !jsonParts.contains(name) ? items : List.of(value);
            values.forEach(item -> action.accept(name, item));
        });
    }

    private void addPart(RequestSpecification request, String name, Object value) {
        if (TestData.SAMPLE_FILE.equals(value)) {
            request.multiPart(name, "sample.txt", text(value).getBytes(UTF_8), "text/plain");
{% if has_files %}
        } else if (value instanceof SampleFile file) {
            request.multiPart(name, file.fileName(), file.content, file.mediaType);
{% endif %}
        } else if (value instanceof Fields || jsonParts.contains(name)) {
            request.multiPart(name, Json.write(value), "application/json");
        } else {
            request.multiPart(name, text(value));
        }
    }

    static String encode(Object value) {
        String encoded = URLEncoder.encode(text(value), UTF_8).replace("+", "%20");
        return value instanceof Joined list && ",.".contains(list.separator())
                ? encoded.replace("%2C", ",").replace("%3D", "=")
                : encoded;
    }

    private static String text(Object value) {
        if (value instanceof Joined list) {
            return list.items().stream().map(Request::text).collect(Collectors.joining(list.separator()));
        }
        return Json.unwrap(value) instanceof String text ? text : Json.write(value);
    }
}
