package {{ package }};

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.format.DateTimeFormatter.RFC_1123_DATE_TIME;

import io.restassured.http.Headers;
import io.restassured.path.json.JsonPath;
import io.restassured.path.json.config.JsonPathConfig;
import io.restassured.path.json.config.JsonPathConfig.NumberReturnType;
import io.restassured.path.json.exception.JsonPathException;
import java.net.URLDecoder;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The body of a response, together with the request that led to it. */
final class Reply extends Json {
    private static final JsonPathConfig EXACT_NUMBERS = new JsonPathConfig(NumberReturnType.BIG_DECIMAL);

    private final String request;
    private final Map<String, Object> pathParameters;
    private final Object sent;
    private final Headers headers;
    private final String text;

    Reply(String request, Map<String, Object> pathParameters, Object sent, Headers headers, String text) {
        super(request + ": $", parse(text));
        this.request = request;
        this.pathParameters = pathParameters;
        this.sent = sent;
        this.headers = headers;
        this.text = text;
    }

    /** The body of the request. */
    Json sent() {
        return new Json("the body sent to " + request + ": $", parse(Json.write(sent)));
    }

    Json pathParameter(String name) {
        return new Json(name + " of " + request, pathParameters.get(name));
    }

    /** The path that was asked for, below the base URL. */
    String path() {
        String path = request.substring(request.indexOf(' ') + 1);
        for (Map.Entry<String, Object> parameter : pathParameters.entrySet()) {
            path = path.replace("{" + parameter.getKey() + "}", Request.encode(parameter.getValue()));
        }
        return path;
    }

    Json header(String name) {
        return new Json("the header " + name + " of " + request, headers.getValue(name));
    }

    /** The last segment of the {@code Location} header. */
    Json idInLocation() {
        String segment = header("Location").asText().replaceAll("/*([?#].*)?$", "").replaceAll(".*/", "");
        return new Json("the Location of " + request, URLDecoder.decode(segment.replace("+", "%2B"), UTF_8));
    }

    /** The cookies that it sets, as a request sends them back. */
    Json cookies() {
        String cookies = headers.getValues("Set-Cookie").stream()
                .map(cookie -> cookie.split(";")[0])
                .collect(Collectors.joining("; "));
        return new Json("the cookies of " + request, cookies.isEmpty() ? MISSING : cookies);
    }

    Json cookie(String name) {
        Object value = Arrays.stream(cookies().asText().split("; "))
                .filter(cookie -> cookie.startsWith(name + "="))
                .<Object>map(cookie -> URLDecoder.decode(cookie.substring(name.length() + 1).replace("+", "%2B"), UTF_8))
                .findFirst()
                .orElse(MISSING);
        return new Json("the cookie " + name + " of " + request, value);
    }

    /** When it was sent, by the server's clock if that is known. */
    Instant time() {
        try {
            return RFC_1123_DATE_TIME.parse(String.valueOf(headers.getValue("Date")), Instant::from);
        } catch (DateTimeParseException unknown) {
            return Instant.now();
        }
    }

    String text() {
        return text;
    }

    private static Object parse(String text) {
        try {
            // The brackets let a bare string or number parse. Any path but the root would compile a Groovy script.
            List<Object> values = JsonPath.from("[" + text + "]").using(EXACT_NUMBERS).get("$");
            return values.size() == 1 ? values.get(0) : MISSING;
        } catch (JsonPathException notJson) {
            return MISSING;
        }
    }
}
