package generated;

import static generated.TestData.random;
import static generated.TestData.uuid;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("api")
class UserApiTest extends ApiFixtures {
    @Test
    void createsUser() {
        Reply user = post("/api/v1/users").body(Bodies.toCreateUser()).expect(201);
        deleteAfterTest("/api/v1/users/{userId}", user.at("id"));

        assertThat(user).conformsTo(Schemas::user);
        assertThat(user).agreesWith(user.sent(), "email", "name", "address.street", "address.city", "address.country");

        Reply session = post("/api/v1/auth/login").body(Bodies.toLogIn(user)).expect(200);
        authenticate("Authorization", "Bearer " + session.at("token").value());
        assertThat(session).conformsTo(Schemas::session);
        assertThat(session.at("userId")).isEqualTo(user.at("id"));
    }

    @Test
    void refusesToCreateUserWithoutEmail() {
        Reply error = post("/api/v1/users").body(Bodies.toCreateUser().without("email")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("email");
    }

    @Test
    void refusesToCreateUserWithTooLongName() {
        Reply error = post("/api/v1/users")
                .body(Bodies.toCreateUser().with("name", random("abcdefghijklmnopqrstuvwxyz", 81)))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void listsUsers() {
        Reply user = signUpAndLogIn();

        Reply users = get("/api/v1/users").expect(200);

        assertThat(users).conformsTo(Schemas::userPage);
        Json listed = users.at("items[]").find("id", user.at("id"));
        assertThat(listed).agreesWith(user.sent(), "name");
    }

    @Test
    void refusesToListUsersWithoutCredentials() {
        Reply error = get("/api/v1/users").withoutCredentials().expect(401);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void getsUser() {
        Reply user = signUpAndLogIn();

        Reply fetched = get("/api/v1/users/{userId}", user.at("id")).expect(200);

        assertThat(fetched).conformsTo(Schemas::user);
        assertThat(fetched.at("id")).isEqualTo(user.at("id"));
        assertThat(fetched).agreesWith(user.sent(), "name", "address.street", "address.city", "address.country");
    }

    @Test
    void cannotGetUnknownUser() {
        signUpAndLogIn();

        Reply error = get("/api/v1/users/{userId}", uuid()).expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void updatesUser() {
        Reply user = signUpAndLogIn();

        Reply updated = put("/api/v1/users/{userId}", user.at("id")).body(Bodies.toUpdateUser()).expect(200);

        assertThat(updated).conformsTo(Schemas::user);
        assertThat(updated.at("id")).isEqualTo(user.at("id"));
        assertThat(updated).agreesWith(updated.sent(), "name", "address.street", "address.city", "address.country");

        Reply fetched = get("/api/v1/users/{userId}", user.at("id")).expect(200);
        assertThat(fetched).conformsTo(Schemas::user);
        assertThat(fetched.at("id")).isEqualTo(user.at("id"));
        assertThat(fetched).agreesWith(updated.sent(), "name", "address.street", "address.city", "address.country");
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
                .body(Bodies.toUpdateUser().with("name", random("abcdefghijklmnopqrstuvwxyz", 81)))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void deletesUser() {
        Reply user = signUpAndLogIn();

        delete("/api/v1/users/{userId}", user.at("id")).expect(204);
    }
}
