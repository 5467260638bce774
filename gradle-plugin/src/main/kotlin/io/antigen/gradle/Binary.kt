package io.antigen.gradle

import org.gradle.api.GradleException
import org.gradle.api.Project
import org.gradle.api.provider.Provider
import java.io.File
import java.io.IOException

/** The antigen executable: the user's own, or else the one in the plugin's jar. */
internal class Binary(private val own: Provider<File>, private val unpackDir: Provider<File>) {
    /** Starts it with [arguments] added to [builder]. */
    fun launch(builder: ProcessBuilder, arguments: List<String>): Process {
        val executable = own.orNull?.also(::requireFile) ?: unpackBundled()
        builder.command(listOf(executable.path) + arguments)
        try {
            // A new file stays busy while another thread of the daemon is between fork and exec.
            return retrying(onlyIf = { "Text file busy" in it.message.orEmpty() }) { builder.start() }
        } catch (error: IOException) {
            throw GradleException("Cannot start $executable: ${error.cause?.message ?: error.message}. $WAYS_OUT")
        }
    }

    private fun requireFile(file: File) {
        if (!file.isFile) {
            throw GradleException(
                "The Gradle property $OWN_PROPERTY names $file, which is not a file. " +
                    "Correct it, or remove it to use the plugin's own binary.",
            )
        }
    }

    private fun unpackBundled(): File {
        val platform = Platform.current()
        val resource = "bin/${platform.id}/${platform.executableName}"
        val content = Binary::class.java.getResourceAsStream(resource)?.use { it.readBytes() } ?: throw GradleException(
            "This build of the io.antigen plugin has no binary for ${platform.id}. " +
                "Build one with `cargo build --release` in a clone of Antigen, and name it " +
                "in the Gradle property $OWN_PROPERTY.",
        )
        try {
            return Unpacker.unpack(content, unpackDir.get(), platform.executableName)
        } catch (error: IOException) {
            throw GradleException("Cannot unpack antigen into ${unpackDir.get()}: $error. $WAYS_OUT")
        }
    }

    companion object {
        private const val OWN_PROPERTY = "antigen.binary"
        private const val UNPACK_DIR_PROPERTY = "antigen.unpackDir"
        private const val WAYS_OUT = "Set the Gradle property $UNPACK_DIR_PROPERTY to a folder where programs may be " +
            "written and run, or $OWN_PROPERTY to an executable antigen binary."

        fun of(project: Project): Binary {
            val rootDir = project.rootDir
            fun fileProperty(name: String) = project.providers.gradleProperty(name).map { rootDir.resolve(it) }
            // Not the temporary folder, which hardened hosts mount as noexec.
            val defaultUnpackDir = project.gradle.gradleUserHomeDir.resolve("antigen")
            return Binary(fileProperty(OWN_PROPERTY), fileProperty(UNPACK_DIR_PROPERTY).orElse(defaultUnpackDir))
        }
    }
}
