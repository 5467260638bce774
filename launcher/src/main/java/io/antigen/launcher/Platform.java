package io.antigen.launcher;

import java.util.Locale;

/** An operating system and processor, named as the folders of binaries in this jar are. */
record Platform(String osName, String osArch) {
    static Platform current() {
        return new Platform(System.getProperty("os.name"), System.getProperty("os.arch"));
    }

    String id() {
        return os() + "-" + osArch.replace("amd64", "x86_64").replace("arm64", "aarch64");
    }

    String executableName() {
        return os().equals("windows") ? "antigen.exe" : "antigen";
    }

    private String os() {
        return osName.toLowerCase(Locale.ROOT).split(" ")[0].replace("mac", "macos");
    }
}
