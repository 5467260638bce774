package io.antigen.gradle

/** An operating system and processor, named as the folders of binaries in the plugin's jar are. */
internal class Platform(osName: String, osArch: String) {
    private val os = osName.lowercase().substringBefore(' ').replace("mac", "macos")
    private val arch = osArch.replace("amd64", "x86_64").replace("arm64", "aarch64")

    val id = "$os-$arch"
    val executableName = if (os == "windows") "antigen.exe" else "antigen"

    companion object {
        fun current() = Platform(System.getProperty("os.name"), System.getProperty("os.arch"))
    }
}
