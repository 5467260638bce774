package generated;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("api")
class HealthApiTest extends ApiFixtures {
    @Test
    void getsHealth() {
        Reply health = get("/api/v1/health").expect(200);

        assertThat(health).conformsTo(Schemas::health);
        assertThat(health.at("status")).isEqualTo("up");
    }
}
