package io.antigen.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PlatformTest {
    @Test
    void platformsHaveOneNameWhateverTheJvmCallsThem() {
        assertThat(new Platform("Linux", "amd64").id()).isEqualTo("linux-x86_64");
        assertThat(new Platform("Mac OS X", "aarch64").id()).isEqualTo("macos-aarch64");
        assertThat(new Platform("Windows 11", "amd64").executableName()).isEqualTo("antigen.exe");
    }
}
