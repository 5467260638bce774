package io.antigen.gradle

import org.gradle.api.BuildCancelledException
import org.gradle.api.GradleException
import org.gradle.api.Task
import org.gradle.api.logging.LogLevel
import org.gradle.api.logging.Logger
import java.io.File
import java.io.IOException
import java.nio.file.Files
import java.util.concurrent.LinkedBlockingQueue
import java.util.concurrent.TimeUnit.MILLISECONDS
import java.util.concurrent.TimeUnit.SECONDS
import kotlin.concurrent.thread

/** A running binary. It lives as long as its stdin is open, so it ends even when the Gradle daemon is killed. */
internal class AntigenProcess private constructor(
    private val process: Process,
    private val privateDir: File,
    private val logger: Logger,
) : AutoCloseable {
    private val lines = LinkedBlockingQueue<String>()

    // Reading a pipe cannot be interrupted, and an interrupt is how Gradle cancels a task.
    private val reader = thread(isDaemon = true, name = "antigen events") {
        try {
            process.inputStream.bufferedReader().forEachLine(lines::add)
        } catch (error: IOException) {
            logger.debug("antigen's output closed", error)
        }
    }

    /** Shows all events. Fails on an error, and if it [isGate], on a missed goal. */
    fun awaitEnd(isGate: Boolean) {
        val finished = await("finished")
        if (!isGate && finished["outcome"] == "below_goal") return
        if (finished["outcome"] != "success") throw failure(finished)
        if (exitCode() != 0) throw crash("after it had reported success")
    }

    /** Shows events up to the first of this [kind], and fails when the run ends without one. */
    fun await(kind: String): Event {
        while (true) {
            val event = nextEvent() ?: throw crash("without a result")
            if (event.kind == "started") requireKnownProtocol(event["protocol"])
            show(event)
            if (event.kind == kind) return event
            if (event.kind == "finished") throw failure(event)
        }
    }

    /** Asks the binary to stop, then kills whatever is left of it and its children. */
    override fun close() {
        val wasInterrupted = Thread.interrupted()
        val children = process.descendants().toList()
        try {
            process.outputStream.close()
            process.waitFor(GRACE_SECONDS, SECONDS)
        } finally {
            (process.descendants().toList() + process.toHandle() + children).forEach { it.destroyForcibly() }
            privateDir.deleteRecursively()
            if (wasInterrupted) Thread.currentThread().interrupt()
        }
    }

    private fun nextEvent(): Event? = cancellable {
        var line: String? = null
        while (line == null && process.isAlive) line = lines.poll(POLL_MILLIS, MILLISECONDS)
        // Bounded, since a child that outlives the binary may hold the pipe open.
        if (line == null && lines.isEmpty()) reader.join(SECONDS.toMillis(1))
        (line ?: lines.poll())?.let(Event::parse)
    }

    private fun exitCode(): Int? = cancellable {
        if (process.waitFor(GRACE_SECONDS, SECONDS)) process.exitValue() else null
    }

    private fun show(event: Event) {
        val level = when (event.kind) {
            "error" -> LogLevel.ERROR
            "warning" -> LogLevel.WARN
            else -> LogLevel.LIFECYCLE
        }
        event.text.forEach { logger.log(level, it) }
    }

    private fun requireKnownProtocol(protocol: String?) {
        if (protocol != PROTOCOL) {
            throw GradleException(
                "The antigen binary speaks protocol $protocol, but this plugin speaks $PROTOCOL. " +
                    "Use a binary of the plugin's version, or remove the Gradle property antigen.binary.",
            )
        }
    }

    private fun failure(finished: Event) =
        GradleException(finished["message"] ?: "antigen ended early with the outcome ${finished["outcome"]}.")

    private fun crash(moment: String): GradleException {
        val ending = exitCode()?.let { "exited with code $it" } ?: "did not exit"
        val stderr = privateDir.resolve(STDERR_FILE).readLines().takeLast(STDERR_LINES)
        val details = if (stderr.isEmpty()) {
            "It printed no error."
        } else {
            "Its error output:\n" +
                stderr.joinToString("\n")
        }
        return GradleException("antigen $ending $moment. $details")
    }

    private fun <T> cancellable(wait: () -> T): T = try {
        wait()
    } catch (interrupt: InterruptedException) {
        Thread.currentThread().interrupt()
        throw BuildCancelledException("antigen was cancelled.", interrupt)
    }

    companion object {
        private const val PROTOCOL = "1"
        private const val STDERR_FILE = "stderr.txt"
        private const val STDERR_LINES = 50
        private const val POLL_MILLIS = 100L

        // Gradle kills a daemon whose cancelled build has not ended within ten seconds.
        private const val GRACE_SECONDS = 7L

        fun start(
            task: Task,
            binary: Binary,
            command: String,
            facts: ProjectFacts,
            jvm: TestJvm,
            options: List<String> = emptyList(),
        ): AntigenProcess {
            // System properties may be secrets; the JDK makes temporary files and folders for their owner alone.
            val privateDir = Files.createTempDirectory(task.temporaryDir.toPath(), "antigen").toFile()
            try {
                val factsFile = Files.createTempFile(privateDir.toPath(), "facts", ".json").toFile()
                factsFile.writeText(facts.toJson(jvm))
                val projectDir = facts.projectDir.get().asFile
                val process = binary.launch(
                    ProcessBuilder().directory(projectDir).redirectError(privateDir.resolve(STDERR_FILE)),
                    listOf(command, "--project", projectDir.path, "--format", "json") +
                        listOf("--facts", factsFile.path, "--watch-stdin") + options,
                )
                return AntigenProcess(process, privateDir, task.logger)
            } catch (error: Exception) {
                privateDir.deleteRecursively()
                throw error
            }
        }
    }
}
