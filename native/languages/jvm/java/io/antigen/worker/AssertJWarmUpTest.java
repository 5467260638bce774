package io.antigen.worker;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

/** Apart from {@link WarmUpTest}, since many suites have only one of the two libraries. */
class AssertJWarmUpTest {
    @Test
    void assertsOnAMapAndAText() {
        assertThat(Map.of("id", 1)).containsKey("id");
        assertThat("text").isNotEmpty();
    }
}
