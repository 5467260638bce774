package io.antigen.gradle

import groovy.json.JsonException
import groovy.json.JsonSlurper
import org.gradle.api.Action
import org.gradle.api.GradleException
import org.gradle.api.Task
import org.gradle.api.provider.Provider
import org.gradle.api.tasks.testing.Test
import org.gradle.api.tasks.testing.junitplatform.JUnitPlatformOptions
import java.io.File

/**
 * A test task's first action: runs `antigen serve` and hands its variables to the tests. As an action it is skipped
 * with the task, and runs after the configuration cache is written, so no credential gets in there.
 */
internal class StartTestServer(
    private val taskPath: String,
    private val servers: Provider<TestServers>,
    private val binary: Binary,
    private val facts: ProjectFacts,
) : Action<Task> {
    override fun execute(task: Task) {
        val test = task as Test
        val config = AntigenConfig.read(facts.projectDir.file(AntigenConfig.FILE_NAME).get().asFile)
        if (!config.preparesTests || !runsApiTests(test)) return

        val jvm = TestJvm.of(test).withArgumentsOf(TestJvm.argumentProvidersOf(test))
        val ownBaseUrl = listOf(jvm.systemProperties["api.baseUrl"], test.environment["API_BASE_URL"]?.toString())
            .firstOrNull { !it.isNullOrBlank() }
        val envFile = test.temporaryDir.resolve("antigen-env.json")
        val options = listOf("--env-file", envFile.path) + ownBaseUrl?.let { listOf("--base-url", it) }.orEmpty()
        try {
            val server = AntigenProcess.start(test, binary, "serve", facts, jvm, options)
            servers.get().adopt(taskPath, server)
            server.await("server_ready")
            test.environment(readVariables(envFile).filterKeys { test.environment[it]?.toString().isNullOrBlank() })
        } finally {
            envFile.delete()
        }
    }

    private fun runsApiTests(test: Test) =
        !test.dryRun.get() && "api" !in (test.options as? JUnitPlatformOptions)?.excludeTags.orEmpty()

    private fun readVariables(envFile: File): Map<String, String> {
        val variables = try {
            JsonSlurper().parse(envFile, "UTF-8") as? Map<*, *>
        } catch (_: JsonException) {
            // Its message would quote the file, which holds credentials.
            null
        } ?: throw GradleException(
            "antigen serve left no JSON object in $envFile. Use a binary of the plugin's version.",
        )
        return variables.entries.associate { (name, value) -> name.toString() to value.toString() }
    }
}
