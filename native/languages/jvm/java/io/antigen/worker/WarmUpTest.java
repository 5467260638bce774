package io.antigen.worker;

import static io.restassured.RestAssured.given;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A test like any suite's, for a worker to compile and run while it waits for the real one. */
class WarmUpTest {
    @Test
    void callsEachMethod() {
        for (String method : List.of("POST", "GET", "PUT", "PATCH", "DELETE")) {
            var request = given().header("Authorization", "none").contentType("application/json");
            // The worker's router sends this to its stand-in server, whatever the address.
            var reply = (method.startsWith("P") ? request.body("{}") : request).request(method, "http://127.0.0.1:1/a?b=c");
            Map<String, Object> thing = reply.then().statusCode(200).extract().jsonPath().get("$");
            assertTrue(thing.containsKey("id"));
            assertFalse(reply.asString().isEmpty());
        }
    }
}
