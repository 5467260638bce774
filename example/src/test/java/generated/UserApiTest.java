package generated;

import static generated.ApiAssertions.assertEquivalent;
import static generated.ApiAssertions.assertRecent;
import static generated.ApiAssertions.findEntry;
import static generated.ApiAssertions.matchesSchema;
import static generated.ApiAssertions.retryIfChanged;
import static generated.JsonBody.object;
import static generated.RandomData.letters;
import static generated.RandomData.unique;
import static generated.RandomData.uuid;
import static io.restassured.http.ContentType.JSON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.greaterThan;
import static org.hamcrest.Matchers.hasSize;

import groovy.json.JsonOutput;
import io.restassured.path.json.JsonPath;
import io.restassured.response.Response;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("api")
class UserApiTest extends ApiSteps {
    @Test
    void createsUser() {
        Response user = api().body(bodyToCreateUser().toJson()).post("/api/v1/users");

        user.then().statusCode(201).body("email", equalTo(sent(user).get("email")));
        deleteAfterTest("/api/v1/users/{userId}", user.jsonPath().getString("id"));
        user.then()
                .contentType(JSON)
                .body(matchesSchema("User"))
                .body("name", equalTo(sent(user).get("name")))
                .body("address.street", equalTo(sent(user).get("address.street")))
                .body("address.city", equalTo(sent(user).get("address.city")))
                .body("address.country", equalTo(sent(user).get("address.country")));
        assertRecent(user.jsonPath().getString("createdAt"), user);

        Response session = api()
                .body(object()
                        .with("email", sent(user).get("email"))
                        .with("password", sent(user).get("password"))
                        .toJson())
                .post("/api/v1/auth/login");
        session.then().statusCode(200);
        authenticate("Authorization", "Bearer " + session.jsonPath().getString("token"));
        renewCredentialsWith(() -> logIn(user));
        session.then().contentType(JSON).body(matchesSchema("Session")).body("userId", equalTo(user.path("id")));
    }

    @Test
    void createsUserAtUpperLimits() {
        Response user = api()
                .body(bodyToCreateUser()
                        .with("password", letters(72))
                        .with("name", letters(80))
                        .withNested(List.of("address", "street"), letters(100))
                        .withNested(List.of("address", "city"), letters(60))
                        .toJson())
                .post("/api/v1/users");

        user.then().statusCode(201).body("email", equalTo(sent(user).get("email")));
        deleteAfterTest("/api/v1/users/{userId}", user.jsonPath().getString("id"));
        user.then()
                .contentType(JSON)
                .body(matchesSchema("User"))
                .body("name", equalTo(sent(user).get("name")))
                .body("address.street", equalTo(sent(user).get("address.street")))
                .body("address.city", equalTo(sent(user).get("address.city")))
                .body("address.country", equalTo(sent(user).get("address.country")));
    }

    @Test
    void createsUserAtLowerLimits() {
        Response user = api()
                .body(bodyToCreateUser()
                        .with("password", letters(8))
                        .withNested(List.of("address", "street"), letters(1))
                        .withNested(List.of("address", "city"), letters(1))
                        .toJson())
                .post("/api/v1/users");

        user.then().statusCode(201).body("email", equalTo(sent(user).get("email")));
        deleteAfterTest("/api/v1/users/{userId}", user.jsonPath().getString("id"));
        user.then()
                .contentType(JSON)
                .body(matchesSchema("User"))
                .body("name", equalTo(sent(user).get("name")))
                .body("address.street", equalTo(sent(user).get("address.street")))
                .body("address.city", equalTo(sent(user).get("address.city")))
                .body("address.country", equalTo(sent(user).get("address.country")));
    }

    @Test
    void refusesToCreateUserWithoutEmail() {
        Response error = api().body(bodyToCreateUser().without("email").toJson()).post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("email"));
    }

    @Test
    void refusesToCreateUserWithTooLongEmail() {
        Response error = api()
                .body(bodyToCreateUser()
                        .with("email", unique("user")
                                + "@aaaaaaaaaaaaaaaaaaaaaaaaaa.aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
                                + "aaaaaaaaaaaaa.aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa."
                                + "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.aaaaaaaaaaaaaa"
                                + "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.example.com")
                        .toJson())
                .post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("email"));
    }

    @Test
    void refusesToCreateUserWithAListAsEmail() {
        Response error = api().body(bodyToCreateUser().with("email", List.of(1, 2)).toJson()).post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("email"));
    }

    @Test
    void refusesToCreateUserWithMalformedEmail() {
        Response error = api().body(bodyToCreateUser().with("email", "???").toJson()).post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("email"));
    }

    @Test
    void refusesToCreateUserWithTooShortPassword() {
        Response error = api().body(bodyToCreateUser().with("password", letters(7)).toJson()).post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("password"));
    }

    @Test
    void refusesToCreateUserWithoutPassword() {
        Response error = api().body(bodyToCreateUser().without("password").toJson()).post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("password"));
    }

    @Test
    void refusesToCreateUserWithTooLongPassword() {
        Response error = api().body(bodyToCreateUser().with("password", letters(73)).toJson()).post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("password"));
    }

    @Test
    void refusesToCreateUserWithAListAsPassword() {
        Response error = api().body(bodyToCreateUser().with("password", List.of(1, 2)).toJson()).post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("password"));
    }

    @Test
    void refusesToCreateUserWithMalformedAddressCountry() {
        Response error = api().body(bodyToCreateUser().withNested(List.of("address", "country"), "???").toJson())
                .post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("country"));
    }

    @Test
    void refusesToCreateUserWithEmptyName() {
        Response error = api().body(bodyToCreateUser().with("name", "").toJson()).post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("name"));
    }

    @Test
    void refusesToCreateUserWithoutName() {
        Response error = api().body(bodyToCreateUser().without("name").toJson()).post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("name"));
    }

    @Test
    void refusesToCreateUserWithTooLongName() {
        Response error = api().body(bodyToCreateUser().with("name", letters(81)).toJson()).post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("name"));
    }

    @Test
    void refusesToCreateUserWithAListAsName() {
        Response error = api().body(bodyToCreateUser().with("name", List.of(1, 2)).toJson()).post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("name"));
    }

    @Test
    void refusesToCreateUserWithEmptyAddressStreet() {
        Response error = api().body(bodyToCreateUser().withNested(List.of("address", "street"), "").toJson())
                .post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("street"));
    }

    @Test
    void refusesToCreateUserWithoutAddress() {
        Response error = api().body(bodyToCreateUser().without("address").toJson()).post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("address"));
    }

    @Test
    void refusesToCreateUserWithTooLongAddressStreet() {
        Response error = api().body(bodyToCreateUser().withNested(List.of("address", "street"), letters(101)).toJson())
                .post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("street"));
    }

    @Test
    void refusesToCreateUserWithEmptyAddressCity() {
        Response error = api().body(bodyToCreateUser().withNested(List.of("address", "city"), "").toJson())
                .post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("city"));
    }

    @Test
    void refusesToCreateUserWithoutAddressStreet() {
        Response error = api().body(bodyToCreateUser().without("address", "street").toJson()).post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("street"));
    }

    @Test
    void refusesToCreateUserWithTooLongAddressCity() {
        Response error = api().body(bodyToCreateUser().withNested(List.of("address", "city"), letters(61)).toJson())
                .post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("city"));
    }

    @Test
    void refusesToCreateUserWithoutAddressCity() {
        Response error = api().body(bodyToCreateUser().without("address", "city").toJson()).post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("city"));
    }

    @Test
    void refusesToCreateUserWithoutAddressCountry() {
        Response error = api().body(bodyToCreateUser().without("address", "country").toJson()).post("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("country"));
    }

    @Test
    void refusesToCreateUserTwice() {
        Response user = createUser();

        Response error = api().body(JsonOutput.toJson(sent(user).<Object>get("$"))).post("/api/v1/users");

        error.then().statusCode(409).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void deletedUserCanBeMadeAgain() {
        Response deleted = signUpAndLogIn();

        api().delete("/api/v1/users/{userId}", deleted.jsonPath().getString("id")).then().statusCode(204);

        switchUser();
        Response user = createUser(
                bodyToCreateUser().with("email", sent(deleted).get("email")).with("name", sent(deleted).get("name")));
        logIn(user);
    }

    @Test
    void listsUsers() {
        Response user = signUpAndLogIn();

        Response users = api(staff()).get("/api/v1/users");

        users.then().statusCode(200).contentType(JSON).body(matchesSchema("UserPage"));
        assertThat(users.jsonPath().getList("items")).doesNotHaveDuplicates();
        JsonPath listed = findEntry(users.jsonPath().getList("items"), "id", user.path("id"));
        assertEquivalent(listed.get("$"), user.path("$"));
    }

    @Test
    void refusesToListUsersWithPageBelowMinimum() {
        signUpAndLogIn();

        Response error = api(staff()).queryParam("page", 0).get("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("page"));
    }

    @Test
    void refusesToListUsersWithNonNumericPage() {
        signUpAndLogIn();

        Response error = api(staff()).queryParam("page", "not a number").get("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("page"));
    }

    @Test
    void refusesToListUsersWithSizeAboveMaximum() {
        signUpAndLogIn();

        Response error = api(staff()).queryParam("size", 101).get("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("size"));
    }

    @Test
    void refusesToListUsersWithSizeBelowMinimum() {
        signUpAndLogIn();

        Response error = api(staff()).queryParam("size", 0).get("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("size"));
    }

    @Test
    void refusesToListUsersWithNonNumericSize() {
        signUpAndLogIn();

        Response error = api(staff()).queryParam("size", "not a number").get("/api/v1/users");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("size"));
    }

    @Test
    void refusesToListUsersWithoutCredentials() {
        anonymous().get("/api/v1/users").then().statusCode(401).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void listsNewestUsersFirst() {
        Response oldest = signUpAndLogIn();
        switchUser();
        Response middle = signUpAndLogIn();
        switchUser();
        Response newest = signUpAndLogIn();

        Response listed = api(staff()).queryParam("size", 100).get("/api/v1/users");
        listed.then().statusCode(200);
        List<Object> ids = listed.jsonPath().getList("items.id");
        assertThat(ids).containsSubsequence(newest.<Object>path("id"), middle.<Object>path("id"),
                oldest.<Object>path("id"));
    }

    @Test
    void pagesThroughUsers() {
        signUpAndLogIn();
        switchUser();
        signUpAndLogIn();
        switchUser();
        signUpAndLogIn();

        retryIfChanged(() -> {
            Response firstPage = api(staff()).queryParam("size", 2).queryParam("page", 1).get("/api/v1/users");
            firstPage.then().statusCode(200).body("items", hasSize(2));
            assertThat(firstPage.jsonPath().getLong("total")).isGreaterThanOrEqualTo(3);

            Response secondPage = api(staff()).queryParam("size", 2).queryParam("page", 2).get("/api/v1/users");
            secondPage.then().statusCode(200).body("items", hasSize(greaterThan(0)));

            Response doublePage = api(staff()).queryParam("size", 4).queryParam("page", 1).get("/api/v1/users");
            doublePage.then().statusCode(200);
            List<Object> ids = doublePage.jsonPath().getList("items.id");
            assertThat(ids).isEqualTo(Stream.of(firstPage.jsonPath().getList("items.id"),
                    secondPage.jsonPath().getList("items.id"))
                    .flatMap(List::stream)
                    .toList());
        });
    }

    @Test
    void customerCannotListUsers() {
        signUpAndLogIn();

        api().get("/api/v1/users").then().statusCode(403).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void getsUser() {
        Response user = signUpAndLogIn();

        Response fetched = api().get("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        fetched.then().statusCode(200).contentType(JSON).body(matchesSchema("User"));
        assertEquivalent(fetched.path("$"), user.path("$"));
    }

    @Test
    void cannotGetUnknownUser() {
        signUpAndLogIn();

        Response error = api().get("/api/v1/users/{userId}", uuid());

        error.then().statusCode(404).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void refusesToGetUserWithoutCredentials() {
        Response user = signUpAndLogIn();

        Response error = anonymous().get("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        error.then().statusCode(401).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void anotherUserCannotGetUser() {
        Response user = signUpAndLogIn();
        switchUser();
        signUpAndLogIn();

        Response error = api().get("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        error.then().statusCode(403).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void staffCannotGetUser() {
        Response user = signUpAndLogIn();

        api(staff()).get("/api/v1/users/{userId}", user.jsonPath().getString("id")).then().statusCode(403);
    }

    @Test
    void updatesUser() {
        Response user = signUpAndLogIn();

        Response updated = api().body(bodyToUpdateUser().toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        updated.then()
                .statusCode(200)
                .contentType(JSON)
                .body(matchesSchema("User"))
                .body("email", equalTo(user.path("email")))
                .body("id", equalTo(user.path("id")))
                .body("name", equalTo(sent(updated).get("name")))
                .body("address.street", equalTo(sent(updated).get("address.street")))
                .body("address.city", equalTo(sent(updated).get("address.city")))
                .body("address.country", equalTo(sent(updated).get("address.country")));
        assertEquivalent(updated.path("createdAt"), user.path("createdAt"));

        Response fetched = api().get("/api/v1/users/{userId}", user.jsonPath().getString("id"));
        fetched.then().statusCode(200).contentType(JSON).body(matchesSchema("User"));
        assertEquivalent(fetched.path("$"), updated.path("$"));
    }

    @Test
    void updatesUserAtUpperLimits() {
        Response user = signUpAndLogIn();

        Response updated = api()
                .body(bodyToUpdateUser()
                        .with("name", letters(80))
                        .withNested(List.of("address", "street"), letters(100))
                        .withNested(List.of("address", "city"), letters(60))
                        .toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        updated.then()
                .statusCode(200)
                .contentType(JSON)
                .body(matchesSchema("User"))
                .body("email", equalTo(user.path("email")))
                .body("id", equalTo(user.path("id")))
                .body("name", equalTo(sent(updated).get("name")))
                .body("address.street", equalTo(sent(updated).get("address.street")))
                .body("address.city", equalTo(sent(updated).get("address.city")))
                .body("address.country", equalTo(sent(updated).get("address.country")));
        assertEquivalent(updated.path("createdAt"), user.path("createdAt"));
    }

    @Test
    void updatesUserAtLowerLimits() {
        Response user = signUpAndLogIn();

        Response updated = api()
                .body(bodyToUpdateUser()
                        .withNested(List.of("address", "street"), letters(1))
                        .withNested(List.of("address", "city"), letters(1))
                        .toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        updated.then()
                .statusCode(200)
                .contentType(JSON)
                .body(matchesSchema("User"))
                .body("email", equalTo(user.path("email")))
                .body("id", equalTo(user.path("id")))
                .body("name", equalTo(sent(updated).get("name")))
                .body("address.street", equalTo(sent(updated).get("address.street")))
                .body("address.city", equalTo(sent(updated).get("address.city")))
                .body("address.country", equalTo(sent(updated).get("address.country")));
        assertEquivalent(updated.path("createdAt"), user.path("createdAt"));
    }

    @Test
    void refusesToUpdateUserWithoutName() {
        Response user = signUpAndLogIn();

        Response error = api().body(bodyToUpdateUser().without("name").toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("name"));
    }

    @Test
    void refusesToUpdateUserWithTooLongName() {
        Response user = signUpAndLogIn();

        Response error = api().body(bodyToUpdateUser().with("name", letters(81)).toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("name"));
    }

    @Test
    void refusesToUpdateUserWithAListAsName() {
        Response user = signUpAndLogIn();

        Response error = api().body(bodyToUpdateUser().with("name", List.of(1, 2)).toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("name"));
    }

    @Test
    void refusesToUpdateUserWithMalformedAddressCountry() {
        Response user = signUpAndLogIn();

        Response error = api().body(bodyToUpdateUser().withNested(List.of("address", "country"), "???").toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("country"));
    }

    @Test
    void refusesToUpdateUserWithEmptyName() {
        Response user = signUpAndLogIn();

        Response error = api().body(bodyToUpdateUser().with("name", "").toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("name"));
    }

    @Test
    void refusesToUpdateUserWithoutAddress() {
        Response user = signUpAndLogIn();

        Response error = api().body(bodyToUpdateUser().without("address").toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("address"));
    }

    @Test
    void refusesToUpdateUserWithTooLongAddressStreet() {
        Response user = signUpAndLogIn();

        Response error = api().body(bodyToUpdateUser().withNested(List.of("address", "street"), letters(101)).toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("street"));
    }

    @Test
    void refusesToUpdateUserWithEmptyAddressStreet() {
        Response user = signUpAndLogIn();

        Response error = api().body(bodyToUpdateUser().withNested(List.of("address", "street"), "").toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("street"));
    }

    @Test
    void refusesToUpdateUserWithoutAddressStreet() {
        Response user = signUpAndLogIn();

        Response error = api().body(bodyToUpdateUser().without("address", "street").toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("street"));
    }

    @Test
    void refusesToUpdateUserWithTooLongAddressCity() {
        Response user = signUpAndLogIn();

        Response error = api().body(bodyToUpdateUser().withNested(List.of("address", "city"), letters(61)).toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("city"));
    }

    @Test
    void refusesToUpdateUserWithEmptyAddressCity() {
        Response user = signUpAndLogIn();

        Response error = api().body(bodyToUpdateUser().withNested(List.of("address", "city"), "").toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("city"));
    }

    @Test
    void refusesToUpdateUserWithoutAddressCity() {
        Response user = signUpAndLogIn();

        Response error = api().body(bodyToUpdateUser().without("address", "city").toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("city"));
    }

    @Test
    void refusesToUpdateUserWithoutAddressCountry() {
        Response user = signUpAndLogIn();

        Response error = api().body(bodyToUpdateUser().without("address", "country").toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("country"));
    }

    @Test
    void cannotUpdateUnknownUser() {
        signUpAndLogIn();

        Response error = api().body(bodyToUpdateUser().toJson()).put("/api/v1/users/{userId}", uuid());

        error.then().statusCode(404).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void refusesToUpdateUserWithoutCredentials() {
        Response user = signUpAndLogIn();

        Response error = anonymous()
                .body(bodyToUpdateUser().toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        error.then().statusCode(401).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void anotherUserCannotUpdateUser() {
        Response user = signUpAndLogIn();
        switchUser();
        signUpAndLogIn();

        Response error = api().body(bodyToUpdateUser().toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        error.then().statusCode(403).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void updatingOneUserKeepsTheOthers() {
        Response sibling = signUpAndLogIn();

        Response before = api().get("/api/v1/users/{userId}", sibling.jsonPath().getString("id"));
        before.then().statusCode(200);

        switchUser();
        Response user = signUpAndLogIn();
        Response updated = api().body(bodyToUpdateUser().toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));
        updated.then().statusCode(200);

        switchBack();
        Response after = api().get("/api/v1/users/{userId}", sibling.jsonPath().getString("id"));
        after.then()
                .statusCode(200)
                .body("email", equalTo(before.path("email")))
                .body("name", equalTo(before.path("name")))
                .body("address", equalTo(before.path("address")));
    }

    @Test
    void refusedReplacementLeavesUserAsItWas() {
        Response user = signUpAndLogIn();

        Response before = api().get("/api/v1/users/{userId}", user.jsonPath().getString("id"));
        before.then().statusCode(200);
        Response error = api().body(bodyToUpdateUser().with("name", letters(81)).toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));
        error.then().statusCode(400);
        Response after = api().get("/api/v1/users/{userId}", user.jsonPath().getString("id"));
        after.then()
                .statusCode(200)
                .body("email", equalTo(before.path("email")))
                .body("name", equalTo(before.path("name")))
                .body("address", equalTo(before.path("address")));
    }

    @Test
    void anotherUsersReplacementLeavesUserAsItWas() {
        Response user = signUpAndLogIn();

        Response before = api().get("/api/v1/users/{userId}", user.jsonPath().getString("id"));
        before.then().statusCode(200);

        switchUser();
        signUpAndLogIn();
        Response error = api().body(bodyToUpdateUser().toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));
        error.then().statusCode(403);

        switchBack();
        Response after = api().get("/api/v1/users/{userId}", user.jsonPath().getString("id"));
        after.then()
                .statusCode(200)
                .body("email", equalTo(before.path("email")))
                .body("name", equalTo(before.path("name")))
                .body("address", equalTo(before.path("address")));
    }

    @Test
    void canUpdateUserAndKeepItsName() {
        Response user = signUpAndLogIn();

        Response updated = api().body(bodyToUpdateUser().with("name", sent(user).get("name")).toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));
        updated.then().statusCode(200);
    }

    @Test
    void refusesToUpdateUserWithAlteredToken() {
        Response user = signUpAndLogIn();

        Response error = api(withAlteredToken("Authorization"))
                .body(bodyToUpdateUser().toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));
        error.then().statusCode(401);
    }

    @Test
    void staffCannotUpdateUser() {
        Response user = signUpAndLogIn();

        Response error = api(staff())
                .body(bodyToUpdateUser().toJson())
                .put("/api/v1/users/{userId}", user.jsonPath().getString("id"));
        error.then().statusCode(403);
    }

    @Test
    void deletesUser() {
        Response user = signUpAndLogIn();

        api().delete("/api/v1/users/{userId}", user.jsonPath().getString("id")).then().statusCode(204);

        Response error = api().get("/api/v1/users/{userId}", user.jsonPath().getString("id"));
        error.then().statusCode(401).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void cannotDeleteUnknownUser() {
        signUpAndLogIn();

        Response error = api().delete("/api/v1/users/{userId}", uuid());

        error.then().statusCode(404).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void refusesToDeleteUserWithoutCredentials() {
        Response user = signUpAndLogIn();

        Response error = anonymous().delete("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        error.then().statusCode(401).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void anotherUserCannotDeleteUser() {
        Response user = signUpAndLogIn();
        switchUser();
        signUpAndLogIn();

        Response error = api().delete("/api/v1/users/{userId}", user.jsonPath().getString("id"));

        error.then().statusCode(403).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void deletingOneUserKeepsTheOthers() {
        Response sibling = signUpAndLogIn();

        Response before = api().get("/api/v1/users/{userId}", sibling.jsonPath().getString("id"));
        before.then().statusCode(200);

        switchUser();
        Response user = signUpAndLogIn();
        api().delete("/api/v1/users/{userId}", user.jsonPath().getString("id")).then().statusCode(204);

        switchBack();
        Response after = api().get("/api/v1/users/{userId}", sibling.jsonPath().getString("id"));
        after.then()
                .statusCode(200)
                .body("email", equalTo(before.path("email")))
                .body("name", equalTo(before.path("name")))
                .body("address", equalTo(before.path("address")));
    }

    @Test
    void anotherUsersDeleteLeavesUserAsItWas() {
        Response user = signUpAndLogIn();

        Response before = api().get("/api/v1/users/{userId}", user.jsonPath().getString("id"));
        before.then().statusCode(200);

        switchUser();
        signUpAndLogIn();
        api().delete("/api/v1/users/{userId}", user.jsonPath().getString("id")).then().statusCode(403);

        switchBack();
        Response after = api().get("/api/v1/users/{userId}", user.jsonPath().getString("id"));
        after.then()
                .statusCode(200)
                .body("email", equalTo(before.path("email")))
                .body("name", equalTo(before.path("name")))
                .body("address", equalTo(before.path("address")));
    }

    @Test
    void staffCannotDeleteUser() {
        Response user = signUpAndLogIn();

        api(staff()).delete("/api/v1/users/{userId}", user.jsonPath().getString("id")).then().statusCode(403);
    }
}
