package io.antigen.gradle

import org.gradle.api.Named
import org.gradle.api.tasks.testing.Test
import org.gradle.api.tasks.testing.testng.TestNGOptions
import org.gradle.process.CommandLineArgumentProvider
import java.io.File

/** How a test task starts its JVM. [environment] holds only what the task adds or changes. */
internal data class TestJvm(
    val javaHome: File,
    val arguments: List<String>,
    val systemProperties: Map<String, String>,
    val environment: Map<String, String>,
    val workingDir: File,
) {
    fun withArgumentsOf(providers: List<CommandLineArgumentProvider>) =
        withArguments(providers.flatMap { it.asArguments() })

    private fun withArguments(more: List<String>): TestJvm {
        val (properties, others) = more.partition { it.startsWith("-D") }
        return copy(
            arguments = arguments + others.filterNot(COVERAGE_AGENT::matches),
            systemProperties = systemProperties +
                properties.associate { it.removePrefix("-D").substringBefore('=') to it.substringAfter('=', "") },
        )
    }

    companion object {
        private val COVERAGE_AGENT = Regex("""-javaagent:[^=]*(jacoco|kover)[^/\\=]*\.jar(=.*)?""")

        fun of(test: Test): TestJvm {
            // Unlike System.getenv(), this does not write every variable, secrets too, to the configuration cache.
            val inherited = ProcessBuilder().environment()
            val settings = listOfNotNull(
                test.minHeapSize?.let { "-Xms$it" },
                test.maxHeapSize?.let { "-Xmx$it" },
                "-ea".takeIf { test.enableAssertions },
                test.defaultCharacterEncoding?.let { "-Dfile.encoding=$it" },
            )
            return TestJvm(
                javaHome = test.javaLauncher.get().metadata.installationPath.asFile,
                arguments = emptyList(),
                systemProperties = test.systemProperties.asText() + listenersOf(test),
                environment = test.environment.asText().filter { (name, value) -> inherited[name] != value },
                workingDir = test.workingDir,
            ).withArguments(settings + test.jvmArgs.orEmpty())
        }

        /** All but JaCoCo's, whose agent would add the runs with faults to the project's coverage. */
        fun argumentProvidersOf(test: Test): List<CommandLineArgumentProvider> =
            test.jvmArgumentProviders.filterNot { it is Named && it.name == "jacocoAgent" }

        private fun listenersOf(test: Test): Map<String, String> {
            val listeners = (test.options as? TestNGOptions)?.listeners.orEmpty()
            return if (listeners.isEmpty()) emptyMap() else mapOf("testng.listeners" to listeners.joinToString(","))
        }

        private fun Map<String, Any?>.asText() = mapValues { it.value?.toString().orEmpty() }
    }
}
