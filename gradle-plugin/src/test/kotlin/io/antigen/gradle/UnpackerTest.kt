package io.antigen.gradle

import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.io.TempDir
import java.io.File

class UnpackerTest {
    @TempDir
    lateinit var dir: File

    private fun unpack(content: String) = Unpacker.unpack(content.toByteArray(), dir, "antigen")

    @Test
    fun `each content is written once, to a place of its own`() {
        val first = unpack("one").apply { setLastModified(1_000_000) }

        assertThat(unpack("two")).hasContent("two").isNotEqualTo(first)
        assertThat(unpack("one")).isEqualTo(first).isExecutable().hasContent("one")
        assertThat(first.lastModified()).isEqualTo(1_000_000)
        assertThat(first.parentFile.list()).containsExactly("antigen")
    }

    @Test
    fun `a damaged copy is replaced`() {
        unpack("whole").writeText("wh")

        assertThat(unpack("whole")).hasContent("whole")
    }
}
