package generated;

import static generated.TestData.letters;
import static generated.TestData.object;
import static generated.TestData.unique;
import static generated.TestData.uuid;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("api")
class UserApiTest extends ApiFixtures {
    @Test
    void createsUser() {
        Reply user = post("/api/v1/users").body(Bodies.toCreateUser()).expect(201);
        requireOwn(user, "email");
        deleteAfterTest("/api/v1/users/{userId}", user.at("id"));

        assertThat(user).conformsTo(Schemas::user);
        assertThat(user).agreesWith(user.sent(), "email", "name", "address.street", "address.city", "address.country");
        assertThat(user).hasTimesCloseTo(user.time(), "createdAt");

        Reply session = post("/api/v1/auth/login")
                .body(object().with("email", user.sent().at("email")).with("password", user.sent().at("password")))
                .expect(200);
        authenticate("Authorization", "Bearer " + session.at("token").asText());
        renewCredentialsWith(() -> logIn(user));
        assertThat(session).conformsTo(Schemas::session);
        assertThat(session.at("userId")).isEqualTo(user.at("id"));
    }

    @Test
    void createsUserAtUpperLimits() {
        Reply user = post("/api/v1/users")
                .body(Bodies.toCreateUser()
                        .with("password", letters(72))
                        .with("name", letters(80))
                        .replacing("address.street", letters(100))
                        .replacing("address.city", letters(60)))
                .expect(201);
        requireOwn(user, "email");
        deleteAfterTest("/api/v1/users/{userId}", user.at("id"));

        assertThat(user).conformsTo(Schemas::user);
        assertThat(user).agreesWith(user.sent(), "email", "name", "address.street", "address.city", "address.country");
    }

    @Test
    void createsUserAtLowerLimits() {
        Reply user = post("/api/v1/users")
                .body(Bodies.toCreateUser()
                        .with("password", letters(8))
                        .replacing("address.street", letters(1))
                        .replacing("address.city", letters(1)))
                .expect(201);
        requireOwn(user, "email");
        deleteAfterTest("/api/v1/users/{userId}", user.at("id"));

        assertThat(user).conformsTo(Schemas::user);
        assertThat(user).agreesWith(user.sent(), "email", "name", "address.street", "address.city", "address.country");
    }

    @Test
    void refusesToCreateUserWithoutEmail() {
        Reply error = post("/api/v1/users").body(Bodies.toCreateUser().without("email")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("email");
    }

    @Test
    void refusesToCreateUserWithTooLongEmail() {
        Reply error = post("/api/v1/users")
                .body(Bodies.toCreateUser()
                        .with("email",
                                unique("user") + "@aaaaaaaaaaaaaaaaaaaaaaaaaa.aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.example.com"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("email");
    }

    @Test
    void refusesToCreateUserWithAListAsEmail() {
        Reply error = post("/api/v1/users").body(Bodies.toCreateUser().with("email", List.of(1, 2))).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("email");
    }

    @Test
    void refusesToCreateUserWithMalformedEmail() {
        Reply error = post("/api/v1/users").body(Bodies.toCreateUser().with("email", "???")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("email");
    }

    @Test
    void refusesToCreateUserWithTooShortPassword() {
        Reply error = post("/api/v1/users").body(Bodies.toCreateUser().with("password", letters(7))).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("password");
    }

    @Test
    void refusesToCreateUserWithoutPassword() {
        Reply error = post("/api/v1/users").body(Bodies.toCreateUser().without("password")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("password");
    }

    @Test
    void refusesToCreateUserWithTooLongPassword() {
        Reply error = post("/api/v1/users").body(Bodies.toCreateUser().with("password", letters(73))).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("password");
    }

    @Test
    void refusesToCreateUserWithAListAsPassword() {
        Reply error = post("/api/v1/users").body(Bodies.toCreateUser().with("password", List.of(1, 2))).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("password");
    }

    @Test
    void refusesToCreateUserWithMalformedAddressCountry() {
        Reply error = post("/api/v1/users").body(Bodies.toCreateUser().replacing("address.country", "???")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("country");
    }

    @Test
    void refusesToCreateUserWithEmptyName() {
        Reply error = post("/api/v1/users").body(Bodies.toCreateUser().with("name", "")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToCreateUserWithoutName() {
        Reply error = post("/api/v1/users").body(Bodies.toCreateUser().without("name")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToCreateUserWithTooLongName() {
        Reply error = post("/api/v1/users").body(Bodies.toCreateUser().with("name", letters(81))).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToCreateUserWithAListAsName() {
        Reply error = post("/api/v1/users").body(Bodies.toCreateUser().with("name", List.of(1, 2))).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToCreateUserWithEmptyAddressStreet() {
        Reply error = post("/api/v1/users").body(Bodies.toCreateUser().replacing("address.street", "")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("street");
    }

    @Test
    void refusesToCreateUserWithoutAddress() {
        Reply error = post("/api/v1/users").body(Bodies.toCreateUser().without("address")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("address");
    }

    @Test
    void refusesToCreateUserWithTooLongAddressStreet() {
        Reply error = post("/api/v1/users")
                .body(Bodies.toCreateUser().replacing("address.street", letters(101)))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("street");
    }

    @Test
    void refusesToCreateUserWithEmptyAddressCity() {
        Reply error = post("/api/v1/users").body(Bodies.toCreateUser().replacing("address.city", "")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("city");
    }

    @Test
    void refusesToCreateUserWithoutAddressStreet() {
        Reply error = post("/api/v1/users").body(Bodies.toCreateUser().without("address.street")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("street");
    }

    @Test
    void refusesToCreateUserWithTooLongAddressCity() {
        Reply error = post("/api/v1/users")
                .body(Bodies.toCreateUser().replacing("address.city", letters(61)))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("city");
    }

    @Test
    void refusesToCreateUserWithoutAddressCity() {
        Reply error = post("/api/v1/users").body(Bodies.toCreateUser().without("address.city")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("city");
    }

    @Test
    void refusesToCreateUserWithoutAddressCountry() {
        Reply error = post("/api/v1/users").body(Bodies.toCreateUser().without("address.country")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("country");
    }

    @Test
    void refusesToCreateUserTwice() {
        Reply user = createUser();

        Reply error = post("/api/v1/users").body(user.sent()).expect(409);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void deletedUserCanBeMadeAgain() {
        Reply deleted = signUpAndLogIn();

        delete("/api/v1/users/{userId}", deleted.at("id")).expect(204);

        switchUser();
        Reply user = createUser(Bodies.toCreateUser()
                .with("email", deleted.sent().at("email"))
                .with("name", deleted.sent().at("name")));
        logIn(user);
    }

    @Test
    void listsUsers() {
        Reply user = signUpAndLogIn();

        Reply users = get("/api/v1/users").as(staff()).expect(200);

        assertThat(users).conformsTo(Schemas::userPage);
        assertThat(users.at("items")).hasNoDuplicates();
        Json listed = users.at("items[]").find("id", user.at("id"));
        assertThat(listed).matches(user);
    }

    @Test
    void refusesToListUsersWithPageBelowMinimum() {
        signUpAndLogIn();

        Reply error = get("/api/v1/users").query("page", 0).as(staff()).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("page");
    }

    @Test
    void refusesToListUsersWithNonNumericPage() {
        signUpAndLogIn();

        Reply error = get("/api/v1/users").query("page", "not a number").as(staff()).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("page");
    }

    @Test
    void refusesToListUsersWithSizeAboveMaximum() {
        signUpAndLogIn();

        Reply error = get("/api/v1/users").query("size", 101).as(staff()).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("size");
    }

    @Test
    void refusesToListUsersWithSizeBelowMinimum() {
        signUpAndLogIn();

        Reply error = get("/api/v1/users").query("size", 0).as(staff()).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("size");
    }

    @Test
    void refusesToListUsersWithNonNumericSize() {
        signUpAndLogIn();

        Reply error = get("/api/v1/users").query("size", "not a number").as(staff()).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("size");
    }

    @Test
    void refusesToListUsersWithoutCredentials() {
        Reply error = get("/api/v1/users").withoutCredentials().expect(401);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void listsNewestUsersFirst() {
        Reply oldest = signUpAndLogIn();
        switchUser();
        Reply middle = signUpAndLogIn();
        switchUser();
        Reply newest = signUpAndLogIn();

        Reply listed = get("/api/v1/users").query("size", 100).as(staff()).expect(200);
        assertThat(listed.at("items[].id")).containsSubsequence(newest.at("id"), middle.at("id"), oldest.at("id"));
    }

    @Test
    void pagesThroughUsers() {
        signUpAndLogIn();
        switchUser();
        signUpAndLogIn();
        switchUser();
        signUpAndLogIn();

        retryingIfChanged(() -> {
            Reply firstPage = get("/api/v1/users").query("size", 2).query("page", 1).as(staff()).expect(200);
            assertThat(firstPage.at("items")).hasSize(2);
            assertThat(firstPage.at("total")).countsAtLeast(3);

            Reply secondPage = get("/api/v1/users").query("size", 2).query("page", 2).as(staff()).expect(200);
            assertThat(secondPage.at("items")).isNotEmpty();

            Reply doublePage = get("/api/v1/users").query("size", 4).query("page", 1).as(staff()).expect(200);
            assertThat(doublePage.at("items[].id")).consistsOf(firstPage.at("items[].id"), secondPage.at("items[].id"));
        });
    }

    @Test
    void customerCannotListUsers() {
        signUpAndLogIn();

        Reply error = get("/api/v1/users").expect(403);
        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void getsUser() {
        Reply user = signUpAndLogIn();

        Reply fetched = get("/api/v1/users/{userId}", user.at("id")).expect(200);

        assertThat(fetched).conformsTo(Schemas::user);
        assertThat(fetched).matches(user);
    }

    @Test
    void cannotGetUnknownUser() {
        signUpAndLogIn();

        Reply error = get("/api/v1/users/{userId}", uuid()).expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void refusesToGetUserWithoutCredentials() {
        Reply user = signUpAndLogIn();

        Reply error = get("/api/v1/users/{userId}", user.at("id")).withoutCredentials().expect(401);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void anotherUserCannotGetUser() {
        Reply user = signUpAndLogIn();
        switchUser();
        signUpAndLogIn();

        Reply error = get("/api/v1/users/{userId}", user.at("id")).expect(403);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void staffCannotGetUser() {
        Reply user = signUpAndLogIn();

        get("/api/v1/users/{userId}", user.at("id")).as(staff()).expect(403);
    }

    @Test
    void updatesUser() {
        Reply user = signUpAndLogIn();

        Reply updated = put("/api/v1/users/{userId}", user.at("id")).body(Bodies.toUpdateUser()).expect(200);

        assertThat(updated).conformsTo(Schemas::user);
        assertThat(updated).agreesWith(user, "createdAt", "email", "id");
        assertThat(updated).agreesWith(updated.sent(), "name", "address.street", "address.city", "address.country");

        Reply fetched = get("/api/v1/users/{userId}", user.at("id")).expect(200);
        assertThat(fetched).conformsTo(Schemas::user);
        assertThat(fetched).matches(updated);
    }

    @Test
    void updatesUserAtUpperLimits() {
        Reply user = signUpAndLogIn();

        Reply updated = put("/api/v1/users/{userId}", user.at("id"))
                .body(Bodies.toUpdateUser()
                        .with("name", letters(80))
                        .replacing("address.street", letters(100))
                        .replacing("address.city", letters(60)))
                .expect(200);

        assertThat(updated).conformsTo(Schemas::user);
        assertThat(updated).agreesWith(user, "createdAt", "email", "id");
        assertThat(updated).agreesWith(updated.sent(), "name", "address.street", "address.city", "address.country");
    }

    @Test
    void updatesUserAtLowerLimits() {
        Reply user = signUpAndLogIn();

        Reply updated = put("/api/v1/users/{userId}", user.at("id"))
                .body(Bodies.toUpdateUser()
                        .replacing("address.street", letters(1))
                        .replacing("address.city", letters(1)))
                .expect(200);

        assertThat(updated).conformsTo(Schemas::user);
        assertThat(updated).agreesWith(user, "createdAt", "email", "id");
        assertThat(updated).agreesWith(updated.sent(), "name", "address.street", "address.city", "address.country");
    }

    @Test
    void refusesToUpdateUserWithoutName() {
        Reply user = signUpAndLogIn();

        Reply error = put("/api/v1/users/{userId}", user.at("id"))
                .body(Bodies.toUpdateUser().without("name"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToUpdateUserWithTooLongName() {
        Reply user = signUpAndLogIn();

        Reply error = put("/api/v1/users/{userId}", user.at("id"))
                .body(Bodies.toUpdateUser().with("name", letters(81)))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToUpdateUserWithAListAsName() {
        Reply user = signUpAndLogIn();

        Reply error = put("/api/v1/users/{userId}", user.at("id"))
                .body(Bodies.toUpdateUser().with("name", List.of(1, 2)))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToUpdateUserWithMalformedAddressCountry() {
        Reply user = signUpAndLogIn();

        Reply error = put("/api/v1/users/{userId}", user.at("id"))
                .body(Bodies.toUpdateUser().replacing("address.country", "???"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("country");
    }

    @Test
    void refusesToUpdateUserWithEmptyName() {
        Reply user = signUpAndLogIn();

        Reply error = put("/api/v1/users/{userId}", user.at("id"))
                .body(Bodies.toUpdateUser().with("name", ""))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToUpdateUserWithoutAddress() {
        Reply user = signUpAndLogIn();

        Reply error = put("/api/v1/users/{userId}", user.at("id"))
                .body(Bodies.toUpdateUser().without("address"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("address");
    }

    @Test
    void refusesToUpdateUserWithTooLongAddressStreet() {
        Reply user = signUpAndLogIn();

        Reply error = put("/api/v1/users/{userId}", user.at("id"))
                .body(Bodies.toUpdateUser().replacing("address.street", letters(101)))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("street");
    }

    @Test
    void refusesToUpdateUserWithEmptyAddressStreet() {
        Reply user = signUpAndLogIn();

        Reply error = put("/api/v1/users/{userId}", user.at("id"))
                .body(Bodies.toUpdateUser().replacing("address.street", ""))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("street");
    }

    @Test
    void refusesToUpdateUserWithoutAddressStreet() {
        Reply user = signUpAndLogIn();

        Reply error = put("/api/v1/users/{userId}", user.at("id"))
                .body(Bodies.toUpdateUser().without("address.street"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("street");
    }

    @Test
    void refusesToUpdateUserWithTooLongAddressCity() {
        Reply user = signUpAndLogIn();

        Reply error = put("/api/v1/users/{userId}", user.at("id"))
                .body(Bodies.toUpdateUser().replacing("address.city", letters(61)))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("city");
    }

    @Test
    void refusesToUpdateUserWithEmptyAddressCity() {
        Reply user = signUpAndLogIn();

        Reply error = put("/api/v1/users/{userId}", user.at("id"))
                .body(Bodies.toUpdateUser().replacing("address.city", ""))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("city");
    }

    @Test
    void refusesToUpdateUserWithoutAddressCity() {
        Reply user = signUpAndLogIn();

        Reply error = put("/api/v1/users/{userId}", user.at("id"))
                .body(Bodies.toUpdateUser().without("address.city"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("city");
    }

    @Test
    void refusesToUpdateUserWithoutAddressCountry() {
        Reply user = signUpAndLogIn();

        Reply error = put("/api/v1/users/{userId}", user.at("id"))
                .body(Bodies.toUpdateUser().without("address.country"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("country");
    }

    @Test
    void cannotUpdateUnknownUser() {
        signUpAndLogIn();

        Reply error = put("/api/v1/users/{userId}", uuid()).body(Bodies.toUpdateUser()).expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void refusesToUpdateUserWithoutCredentials() {
        Reply user = signUpAndLogIn();

        Reply error = put("/api/v1/users/{userId}", user.at("id"))
                .withoutCredentials()
                .body(Bodies.toUpdateUser())
                .expect(401);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void anotherUserCannotUpdateUser() {
        Reply user = signUpAndLogIn();
        switchUser();
        signUpAndLogIn();

        Reply error = put("/api/v1/users/{userId}", user.at("id")).body(Bodies.toUpdateUser()).expect(403);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void updatingOneUserKeepsTheOthers() {
        Reply sibling = signUpAndLogIn();

        Reply before = get("/api/v1/users/{userId}", sibling.at("id")).expect(200);

        switchUser();
        Reply user = signUpAndLogIn();
        put("/api/v1/users/{userId}", user.at("id")).body(Bodies.toUpdateUser()).expect(200);

        switchBack();
        Reply after = get("/api/v1/users/{userId}", sibling.at("id")).expect(200);
        assertThat(after).agreesWith(before, "email", "name", "address");
    }

    @Test
    void refusedReplacementLeavesUserAsItWas() {
        Reply user = signUpAndLogIn();

        Reply before = get("/api/v1/users/{userId}", user.at("id")).expect(200);
        put("/api/v1/users/{userId}", user.at("id")).body(Bodies.toUpdateUser().with("name", letters(81))).expect(400);
        Reply after = get("/api/v1/users/{userId}", user.at("id")).expect(200);
        assertThat(after).agreesWith(before, "email", "name", "address");
    }

    @Test
    void anotherUsersReplacementLeavesUserAsItWas() {
        Reply user = signUpAndLogIn();

        Reply before = get("/api/v1/users/{userId}", user.at("id")).expect(200);

        switchUser();
        signUpAndLogIn();
        put("/api/v1/users/{userId}", user.at("id")).body(Bodies.toUpdateUser()).expect(403);

        switchBack();
        Reply after = get("/api/v1/users/{userId}", user.at("id")).expect(200);
        assertThat(after).agreesWith(before, "email", "name", "address");
    }

    @Test
    void canUpdateUserAndKeepItsName() {
        Reply user = signUpAndLogIn();

        put("/api/v1/users/{userId}", user.at("id"))
                .body(Bodies.toUpdateUser().with("name", user.sent().at("name")))
                .expect(200);
    }

    @Test
    void refusesToUpdateUserWithAlteredToken() {
        Reply user = signUpAndLogIn();

        put("/api/v1/users/{userId}", user.at("id"))
                .withAltered("Authorization")
                .body(Bodies.toUpdateUser())
                .expect(401);
    }

    @Test
    void staffCannotUpdateUser() {
        Reply user = signUpAndLogIn();

        put("/api/v1/users/{userId}", user.at("id")).as(staff()).body(Bodies.toUpdateUser()).expect(403);
    }

    @Test
    void deletesUser() {
        Reply user = signUpAndLogIn();

        delete("/api/v1/users/{userId}", user.at("id")).expect(204);

        Reply error = get("/api/v1/users/{userId}", user.at("id")).expect(401);
        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void cannotDeleteUnknownUser() {
        signUpAndLogIn();

        Reply error = delete("/api/v1/users/{userId}", uuid()).expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void refusesToDeleteUserWithoutCredentials() {
        Reply user = signUpAndLogIn();

        Reply error = delete("/api/v1/users/{userId}", user.at("id")).withoutCredentials().expect(401);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void anotherUserCannotDeleteUser() {
        Reply user = signUpAndLogIn();
        switchUser();
        signUpAndLogIn();

        Reply error = delete("/api/v1/users/{userId}", user.at("id")).expect(403);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void deletingOneUserKeepsTheOthers() {
        Reply sibling = signUpAndLogIn();

        Reply before = get("/api/v1/users/{userId}", sibling.at("id")).expect(200);

        switchUser();
        Reply user = signUpAndLogIn();
        delete("/api/v1/users/{userId}", user.at("id")).expect(204);

        switchBack();
        Reply after = get("/api/v1/users/{userId}", sibling.at("id")).expect(200);
        assertThat(after).agreesWith(before, "email", "name", "address");
    }

    @Test
    void anotherUsersDeleteLeavesUserAsItWas() {
        Reply user = signUpAndLogIn();

        Reply before = get("/api/v1/users/{userId}", user.at("id")).expect(200);

        switchUser();
        signUpAndLogIn();
        delete("/api/v1/users/{userId}", user.at("id")).expect(403);

        switchBack();
        Reply after = get("/api/v1/users/{userId}", user.at("id")).expect(200);
        assertThat(after).agreesWith(before, "email", "name", "address");
    }

    @Test
    void staffCannotDeleteUser() {
        Reply user = signUpAndLogIn();

        delete("/api/v1/users/{userId}", user.at("id")).as(staff()).expect(403);
    }
}
