package io.antigen.gradle

import io.antigen.launcher.AntigenFailure
import io.antigen.launcher.BuildLog
import io.antigen.launcher.Invocation
import io.antigen.launcher.PrivateFolder
import io.antigen.launcher.Run
import org.gradle.api.BuildCancelledException
import org.gradle.api.GradleException
import org.gradle.api.Task
import java.nio.file.Files

/** A run of the binary that is given the project's facts, and that fails and is cancelled as Gradle expects. */
internal class AntigenProcess private constructor(private val run: Run) : AutoCloseable by run {
    fun awaitEnd(isGate: Boolean) = asTask { run.awaitEnd(isGate) }

    fun await(kind: String) = asTask { run.await(kind) }

    companion object {
        fun start(
            task: Task,
            binary: Binary,
            command: String,
            facts: ProjectFacts,
            jvm: TestJvm,
            options: List<String> = emptyList(),
        ): AntigenProcess {
            val folder = PrivateFolder.create(task.temporaryDir.toPath())
            try {
                val factsFile = Files.createTempFile(folder.path, "facts", ".json").toFile()
                factsFile.writeText(facts.toJson(jvm))
                val projectDir = facts.projectDir.get().asFile.toPath()
                val invocation = Invocation(command, projectDir, listOf("--facts", factsFile.path) + options, mapOf())
                val log = BuildLog(task.logger::lifecycle, task.logger::warn, task.logger::error)
                return AntigenProcess(asTask { Run.start(binary.executable(), invocation, folder, log) })
            } catch (error: Exception) {
                folder.close()
                throw error
            }
        }

        private fun <T> asTask(action: () -> T): T = try {
            action()
        } catch (failure: AntigenFailure) {
            throw GradleException(failure.message.orEmpty())
        } catch (interrupt: InterruptedException) {
            Thread.currentThread().interrupt()
            throw BuildCancelledException("antigen was cancelled.", interrupt)
        }
    }
}
