package io.antigen.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UnpackerTest {
    @TempDir
    Path dir;

    @Test
    void eachContentIsWrittenOnceToAPlaceOfItsOwn() throws Exception {
        File first = unpack("one");
        first.setLastModified(1_000_000);

        assertThat(unpack("two")).hasContent("two").isNotEqualTo(first);
        assertThat(unpack("one")).isEqualTo(first).isExecutable().hasContent("one");
        assertThat(first.lastModified()).isEqualTo(1_000_000);
        assertThat(first.getParentFile().list()).containsExactly("antigen");
    }

    @Test
    void aDamagedCopyIsReplaced() throws Exception {
        Files.writeString(unpack("whole").toPath(), "wh");

        assertThat(unpack("whole")).hasContent("whole");
    }

    private File unpack(String content) throws Exception {
        return Unpacker.unpack(content.getBytes(UTF_8), dir, "antigen").toFile();
    }
}
