package generated;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("api")
class AuthApiTest extends ApiFixtures {
    @Test
    void logsIn() {
        Reply user = createUser();

        Reply session = post("/api/v1/auth/login").body(Bodies.toLogIn(user)).expect(200);
        authenticate("Authorization", "Bearer " + session.at("token").value());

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
    void getsCurrentUser() {
        Reply user = signUpAndLogIn();

        Reply fetched = get("/api/v1/auth/me").expect(200);

        assertThat(fetched).conformsTo(Schemas::user);
        assertThat(fetched.at("id")).isEqualTo(user.at("id"));
        assertThat(fetched).agreesWith(user.sent(), "name", "address.street", "address.city", "address.country");
    }

    @Test
    void refusesToGetCurrentUserWithoutCredentials() {
        Reply error = get("/api/v1/auth/me").withoutCredentials().expect(401);

        assertThat(error).conformsTo(Schemas::error);
    }
}
