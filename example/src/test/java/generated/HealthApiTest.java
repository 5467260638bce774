package generated;

import static generated.ApiAssertions.matchesSchema;
import static io.restassured.http.ContentType.JSON;
import static org.hamcrest.Matchers.equalTo;

import io.restassured.response.Response;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("api")
class HealthApiTest extends ApiSteps {
    @Test
    void getsHealth() {
        Response health = api().get("/api/v1/health");

        health.then().statusCode(200).contentType(JSON).body(matchesSchema("Health")).body("status", equalTo("up"));
    }
}
