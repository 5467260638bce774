package io.antigen.gradle

import org.assertj.core.api.Assertions.assertThat
import org.assertj.core.api.Assertions.assertThatThrownBy
import org.gradle.util.GradleVersion
import org.junit.jupiter.api.Test

class SupportTest {
    @Test
    fun `an old Gradle is refused with the version to move to`() {
        assertThatThrownBy { requireSupportedGradle(GradleVersion.version("8.10.2")) }
            .hasMessageContainingAll("needs Gradle 8.11 or newer", "runs on 8.10.2")
    }

    @Test
    fun `platforms have one name whatever the JVM calls them`() {
        assertThat(Platform("Linux", "amd64").id).isEqualTo("linux-x86_64")
        assertThat(Platform("Mac OS X", "aarch64").id).isEqualTo("macos-aarch64")
        assertThat(Platform("Windows 11", "amd64").executableName).isEqualTo("antigen.exe")
    }
}
