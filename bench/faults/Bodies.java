import static io.restassured.RestAssured.given;
import static org.hamcrest.Matchers.equalTo;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;

/** The bodies of the tests. Each makes one request, and checks all nine fields. */
final class Bodies {
    private static final String BASE = System.getenv("API_BASE_URL");
    private static final ObjectMapper JSON = new ObjectMapper();

    private Bodies() {}

    static void tree(String path) throws IOException {
        check(JSON.readTree(given().get(BASE + path).then().statusCode(200).extract().asByteArray()));
    }

    static void paths(String path) {
        given().get(BASE + path)
                .then()
                .statusCode(200)
                .body("id", equalTo(17))
                .body("name", equalTo("Lamp"))
                .body("sku", equalTo("L-17"))
                .body("color", equalTo("red"))
                .body("price", equalTo(19))
                .body("stock", equalTo(4))
                .body("active", equalTo(true))
                .body("maker", equalTo("Acme"))
                .body("note", equalTo("New"));
    }

    static void plain(String path) throws IOException {
        check(read(path));
    }

    static void list(String path) throws IOException {
        JsonNode list = read(path);
        assertFalse(list.isEmpty());
        list.forEach(Bodies::check);
    }

    private static JsonNode read(String path) throws IOException {
        try (InputStream reply = URI.create(BASE + path).toURL().openStream()) {
            return JSON.readTree(reply);
        }
    }

    private static void check(JsonNode thing) {
        assertEquals(17, thing.path("id").intValue());
        assertEquals("Lamp", thing.path("name").textValue());
        assertEquals("L-17", thing.path("sku").textValue());
        assertEquals("red", thing.path("color").textValue());
        assertEquals(19, thing.path("price").intValue());
        assertEquals(4, thing.path("stock").intValue());
        assertTrue(thing.path("active").booleanValue());
        assertEquals("Acme", thing.path("maker").textValue());
        assertTrue(thing.path("note").asText().startsWith("New"));
    }
}
