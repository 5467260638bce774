package generated;

import io.restassured.path.json.JsonPath;
import io.restassured.path.json.config.JsonPathConfig;
import io.restassured.path.json.config.JsonPathConfig.NumberReturnType;
import io.restassured.path.json.exception.JsonPathException;
import java.util.List;
import java.util.Map;

/** The body of a response, together with the request that led to it. */
final class Reply extends Json {
    private static final JsonPathConfig EXACT_NUMBERS = new JsonPathConfig(NumberReturnType.BIG_DECIMAL);

    private final String request;
    private final Map<String, Object> pathParameters;
    private final Object sent;
    private final String text;

    Reply(String request, Map<String, Object> pathParameters, Object sent, String text) {
        super(request + ": $", parse(text));
        this.request = request;
        this.pathParameters = pathParameters;
        this.sent = sent;
        this.text = text;
    }

    /** The body of the request. */
    Json sent() {
        return new Json("the body sent to " + request + ": $", parse(Json.write(sent)));
    }

    Json pathParameter(String name) {
        return new Json(name + " of " + request, pathParameters.get(name));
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
