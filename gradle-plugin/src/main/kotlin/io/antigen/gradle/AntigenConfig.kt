package io.antigen.gradle

import org.gradle.api.file.RegularFileProperty
import org.gradle.api.provider.ValueSource
import org.gradle.api.provider.ValueSourceParameters
import org.snakeyaml.engine.v2.api.Load
import org.snakeyaml.engine.v2.api.LoadSettings
import org.snakeyaml.engine.v2.exceptions.YamlEngineException
import java.io.File
import java.io.IOException

/** The little of antigen.yml that Gradle has to know. Reading never fails: the binary reports what is wrong. */
internal data class AntigenConfig(val spec: File?, val preparesTests: Boolean) {
    companion object {
        const val FILE_NAME = "antigen.yml"

        private val KEYS_FOR_TESTS = listOf("server", "auth", "baseUrl", "values")
        private val VARIABLE = Regex("""\$\{env:([^}]+)}""")
        private val BLANK = AntigenConfig(spec = null, preparesTests = false)

        // It may describe a server, so the binary is asked, and says what is wrong with it.
        private val MALFORMED = AntigenConfig(spec = null, preparesTests = true)

        fun read(file: File, environment: (String) -> String? = System::getenv): AntigenConfig {
            if (!file.exists()) return BLANK
            val document = try {
                Load(LoadSettings.builder().build()).loadFromString(file.readText()) ?: return BLANK
            } catch (_: YamlEngineException) {
                return MALFORMED
            } catch (_: IOException) {
                return MALFORMED
            }
            val keys = document as? Map<*, *> ?: return MALFORMED
            val spec = (keys["spec"] as? String)?.replace(VARIABLE) { environment(it.groupValues[1]) ?: it.value }
            return AntigenConfig(
                spec = spec?.takeUnless { "://" in it }?.let(file::resolveSibling),
                preparesTests = KEYS_FOR_TESTS.any { isSet(keys[it]) },
            )
        }

        private fun isSet(value: Any?) = value != null && value != emptyMap<Any, Any>()
    }
}

/** The spec that antigen.yml names, if any; a value source, so that the configuration cache notices a change. */
internal abstract class SpecFile : ValueSource<List<File>, SpecFile.Parameters> {
    interface Parameters : ValueSourceParameters {
        val config: RegularFileProperty
    }

    override fun obtain() = listOfNotNull(AntigenConfig.read(parameters.config.get().asFile).spec)
}
