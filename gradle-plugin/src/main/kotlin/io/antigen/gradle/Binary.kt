package io.antigen.gradle

import io.antigen.launcher.Executable
import org.gradle.api.Project
import org.gradle.api.provider.Provider
import java.io.File

/** The Gradle properties that say where the antigen executable is. */
internal class Binary(private val own: Provider<File>, private val unpackDir: Provider<File>) {
    fun executable() = Executable("Gradle", own.orNull?.toPath(), unpackDir.get().toPath())

    companion object {
        fun of(project: Project): Binary {
            val rootDir = project.rootDir
            fun fileProperty(name: String) = project.providers.gradleProperty(name).map { rootDir.resolve(it) }
            // Not the temporary folder, which hardened hosts mount as noexec.
            val defaultUnpackDir = project.gradle.gradleUserHomeDir.resolve("antigen")
            return Binary(
                fileProperty(Executable.OWN_PROPERTY),
                fileProperty(Executable.UNPACK_DIR_PROPERTY).orElse(defaultUnpackDir),
            )
        }
    }
}
