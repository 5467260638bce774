package io.antigen.gradle

import org.assertj.core.api.Assertions.assertThatThrownBy
import org.gradle.util.GradleVersion
import org.junit.jupiter.api.Test

class SupportTest {
    @Test
    fun `an old Gradle is refused with the version to move to`() {
        assertThatThrownBy { requireSupportedGradle(GradleVersion.version("8.10.2")) }
            .hasMessageContainingAll("needs Gradle 8.11 or newer", "runs on 8.10.2")
    }
}
