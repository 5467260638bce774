package generated;

import static generated.ApiAssertions.assertEquivalent;
import static generated.ApiAssertions.matchesSchema;
import static generated.RandomData.unique;
import static io.restassured.http.ContentType.JSON;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;

import io.restassured.response.Response;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("api")
class AuthApiTest extends ApiSteps {
    @Test
    void logsIn() {
        Response user = createUser();

        Response session = api().body(bodyToLogIn(user).toJson()).post("/api/v1/auth/login");

        session.then().statusCode(200);
        authenticate("Authorization", "Bearer " + session.jsonPath().getString("token"));
        renewCredentialsWith(() -> logIn(user));
        session.then().contentType(JSON).body(matchesSchema("Session")).body("userId", equalTo(user.path("id")));
    }

    @Test
    void refusesToLogInWithoutEmail() {
        Response user = createUser();

        Response error = api().body(bodyToLogIn(user).without("email").toJson()).post("/api/v1/auth/login");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("email"));
    }

    @Test
    void refusesToLogInWithAListAsEmail() {
        Response user = createUser();

        Response error = api().body(bodyToLogIn(user).with("email", List.of(1, 2)).toJson()).post("/api/v1/auth/login");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("email"));
    }

    @Test
    void refusesToLogInWithoutPassword() {
        Response user = createUser();

        Response error = api().body(bodyToLogIn(user).without("password").toJson()).post("/api/v1/auth/login");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("password"));
    }

    @Test
    void refusesToLogInWithAListAsPassword() {
        Response user = createUser();

        Response error = api().body(bodyToLogIn(user).with("password", List.of(1, 2)).toJson())
                .post("/api/v1/auth/login");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("password"));
    }

    @Test
    void refusesToLogInWithWrongPassword() {
        Response user = createUser();

        Response error = api().body(bodyToLogIn(user).with("password", unique("Wrong1!")).toJson())
                .post("/api/v1/auth/login");

        error.then().statusCode(401).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void getsCurrentUser() {
        Response user = signUpAndLogIn();

        Response fetched = api().get("/api/v1/auth/me");

        fetched.then().statusCode(200).contentType(JSON).body(matchesSchema("User"));
        assertEquivalent(fetched.path("$"), user.path("$"));
    }

    @Test
    void refusesToGetCurrentUserWithoutCredentials() {
        anonymous().get("/api/v1/auth/me").then().statusCode(401).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void refusesToGetCurrentUserWithAlteredToken() {
        signUpAndLogIn();

        api(withAlteredToken("Authorization")).get("/api/v1/auth/me").then().statusCode(401);
    }

    @Test
    void staffCanGetCurrentUser() {
        signUpAndLogIn();

        api(staff()).get("/api/v1/auth/me").then().statusCode(200);
    }
}
