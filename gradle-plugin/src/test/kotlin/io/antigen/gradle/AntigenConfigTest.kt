package io.antigen.gradle

import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.io.TempDir
import java.io.File

class AntigenConfigTest {
    @TempDir
    lateinit var dir: File

    private fun read(yaml: String) =
        AntigenConfig.read(dir.resolve("antigen.yml").apply { writeText(yaml) }, mapOf("STAGE" to "beta")::get)

    @Test
    fun `the spec is found beside the file, with variables filled in`() {
        assertThat(read("spec: specs/\${env:STAGE}.yaml").spec).isEqualTo(dir.resolve("specs/beta.yaml"))
    }

    @Test
    fun `tests are left alone unless the file has something for them`() {
        assertThat(AntigenConfig.read(dir.resolve("absent.yml")).preparesTests).isFalse()
        assertThat(listOf("", "spec: a.yaml", "server: {}\nauth:")).noneMatch { read(it).preparesTests }
        assertThat(listOf("baseUrl: x", "server: {command: x}", "auth: {headers: {}}"))
            .allMatch { read(it).preparesTests }
    }

    @Test
    fun `a malformed file is left for the binary to explain`() {
        assertThat(listOf("spec: [a", "- a list", "spec: a\nspec: b").map(::read))
            .containsOnly(AntigenConfig(spec = null, preparesTests = true))
    }
}
