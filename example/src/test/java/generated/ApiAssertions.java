package generated;

import static io.restassured.module.jsv.JsonSchemaValidator.matchesJsonSchemaInClasspath;
import static io.restassured.path.json.config.JsonPathConfig.NumberReturnType.BIG_DECIMAL;
import static java.time.format.DateTimeFormatter.RFC_1123_DATE_TIME;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.within;
import static org.hamcrest.Matchers.in;

import groovy.json.JsonOutput;
import io.restassured.module.jsv.JsonSchemaValidator;
import io.restassured.module.jsv.JsonSchemaValidatorSettings;
import io.restassured.path.json.JsonPath;
import io.restassured.path.json.config.JsonPathConfig;
import io.restassured.response.Response;
import java.math.BigDecimal;
import java.time.OffsetDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.hamcrest.Matcher;

/** What RestAssured and AssertJ do not have: schemas by name, lists of several pages, and a lenient comparison. */
final class ApiAssertions {
    private ApiAssertions() {}

    static JsonPath parse(String json) {
        return JsonPath.from(json).using(new JsonPathConfig(BIG_DECIMAL));
    }

    /** Takes the name of a file in the resource folder {@code generated/schemas}. */
    static Matcher<String> matchesSchema(String name) {
        if (JsonSchemaValidator.settings == null) {
            // With no settings, each schema would be loaded again for each response.
            JsonSchemaValidator.settings = new JsonSchemaValidatorSettings();
        }
        return matchesJsonSchemaInClasspath("generated/schemas/" + name + ".json");
    }

    /** Missing, null or empty. */
    static Matcher<Object> blank() {
        return in(Arrays.asList(null, "", List.of(), Map.of()));
    }

    static JsonPath findEntry(List<?> entries, String idPath, Object id) {
        List<Object> ids = parse(JsonOutput.toJson(entries)).getList(idPath);
        assertThat(ids).contains(id);
        return parse(JsonOutput.toJson(entries.get(ids.indexOf(id))));
    }

    /** Goes by the server's clock, where the response tells it. */
    static void assertRecent(String time, Response response) {
        String date = response.header("Date");
        OffsetDateTime now = date == null ? OffsetDateTime.now() : OffsetDateTime.parse(date, RFC_1123_DATE_TIME);
        assertThat(OffsetDateTime.parse(time)).isCloseTo(now, within(1, ChronoUnit.HOURS));
    }

    /** The query for the page that follows these pages and so many entries. Null at the end of the list. */
    interface Paging extends BiFunction<List<Response>, Integer, Map<String, Object>> {}

    static Paging byPage(String parameter, int firstPage) {
        return (pages, entries) -> Map.of(parameter, firstPage + pages.size());
    }

    /** The entries of all pages, until one with each of the wanted ids has come or there are no more. */
    static JsonPath readPages(Function<Map<String, Object>, Response> fetch, Paging paging, String listPath,
            String idPath, List<Object> wanted) {
        List<Response> pages = new ArrayList<>();
        List<Object> entries = new ArrayList<>();
        for (var query = paging.apply(pages, 0); query != null; query = paging.apply(pages, entries.size())) {
            pages.add(fetch.apply(query).then().statusCode(200).extract().response());
            List<Object> page = pages.get(pages.size() - 1).jsonPath().getList(listPath);
            if (entries.containsAll(page) || pages.size() > 1000) {
                break;
            }
            entries.addAll(page);
            if (parse(JsonOutput.toJson(entries)).getList(idPath).containsAll(wanted)) {
                break;
            }
        }
        return parse(JsonOutput.toJson(entries));
    }

    /** For reads of a list that others add to. It fails once it has failed twice in the very same way. */
    static void retryIfChanged(Runnable reads) {
        List<String> failures = new ArrayList<>();
        for (Throwable failure = catchThrowable(reads::run); failure != null; failure = catchThrowable(reads::run)) {
            if (failures.contains(failure.toString()) || failures.size() == 30) {
                throw new AssertionError(failure.getMessage(), failure);
            }
            failures.add(failure.toString());
        }
    }

    /** Compares the fields that both have, at every depth. Lists may differ in order, and times in spelling. */
    static void assertEquivalent(Object actual, Object expected, String... ignoredFields) {
        compare("$", actual, Objects.requireNonNull(expected), List.of(ignoredFields));
    }

    private static void compare(String path, Object actual, Object expected, List<String> ignored) {
        if (actual instanceof Map<?, ?> own && expected instanceof Map<?, ?> other) {
            own.keySet().stream()
                    .filter(name -> other.containsKey(name) && !ignored.contains(name))
                    .forEach(name -> compare(path + "." + name, own.get(name), other.get(name), ignored));
        } else if (actual instanceof List<?> own && expected instanceof List<?> other && own.size() == other.size()) {
            List<Object> rest = new ArrayList<>(other);
            List<?> unmatched = own.stream().filter(item -> !rest.remove(item)).toList();
            unmatched.forEach(item -> compare(path + "[]", item, rest.remove(0), ignored));
        } else {
            assertThat(normalized(actual)).as("%s differs", path).isEqualTo(normalized(expected));
        }
    }

    private static Object normalized(Object value) {
        if (String.valueOf(value).matches("\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?(Z|[+-]\\d\\d:\\d\\d)")) {
            return OffsetDateTime.parse(value.toString()).toInstant();
        }
        return value instanceof Number ? new BigDecimal(value.toString()).stripTrailingZeros() : value;
    }
}
