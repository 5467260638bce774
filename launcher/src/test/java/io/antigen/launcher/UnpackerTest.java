package io.antigen.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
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

    @Test
    void noBufferOfTheFilesSizeStaysWithTheThread() throws Exception {
        BufferPoolMXBean direct = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .filter(pool -> pool.getName().equals("direct"))
                .findFirst()
                .orElseThrow();
        long before = direct.getMemoryUsed();

        unpack("x".repeat(8_000_000));

        assertThat(direct.getMemoryUsed() - before).isLessThan(1_000_000);
    }

    private File unpack(String content) throws Exception {
        return Unpacker.unpack(content.getBytes(UTF_8), dir, "antigen").toFile();
    }
}
