package generated;

import static generated.TestData.unique;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("api")
class AuthApiTest extends ApiFixtures {
    @Test
    void logsIn() {
        Reply user = createUser();

        Reply session = post("/api/v1/auth/login").body(Bodies.toLogIn(user)).expect(200);
        authenticate("Authorization", "Bearer " + session.at("token").asText());
        renewCredentialsWith(() -> logIn(user));

        assertThat(session).conformsTo(Schemas::session);
        assertThat(session.at("userId")).isEqualTo(user.at("id"));
    }

    @Test
    void refusesToLogInWithoutEmail() {
        Reply user = createUser();

        Reply error = post("/api/v1/auth/login").body(Bodies.toLogIn(user).without("email")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("email");
    }

    @Test
    void refusesToLogInWithAListAsEmail() {
        Reply user = createUser();

        Reply error = post("/api/v1/auth/login").body(Bodies.toLogIn(user).with("email", List.of(1, 2))).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("email");
    }

    @Test
    void refusesToLogInWithoutPassword() {
        Reply user = createUser();

        Reply error = post("/api/v1/auth/login").body(Bodies.toLogIn(user).without("password")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("password");
    }

    @Test
    void refusesToLogInWithAListAsPassword() {
        Reply user = createUser();

        Reply error = post("/api/v1/auth/login").body(Bodies.toLogIn(user).with("password", List.of(1, 2))).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("password");
    }

    @Test
    void refusesToLogInWithWrongPassword() {
        Reply user = createUser();

        Reply error = post("/api/v1/auth/login")
                .body(Bodies.toLogIn(user).with("password", unique("Wrong1!")))
                .expect(401);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void getsCurrentUser() {
        Reply user = signUpAndLogIn();

        Reply fetched = get("/api/v1/auth/me").expect(200);

        assertThat(fetched).conformsTo(Schemas::user);
        assertThat(fetched).matches(user);
    }

    @Test
    void refusesToGetCurrentUserWithoutCredentials() {
        Reply error = get("/api/v1/auth/me").withoutCredentials().expect(401);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void refusesToGetCurrentUserWithAlteredToken() {
        signUpAndLogIn();

        get("/api/v1/auth/me").withAltered("Authorization").expect(401);
    }

    @Test
    void staffCanGetCurrentUser() {
        signUpAndLogIn();

        get("/api/v1/auth/me").as(staff()).expect(200);
    }
}
