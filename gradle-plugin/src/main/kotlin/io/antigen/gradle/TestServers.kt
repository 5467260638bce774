package io.antigen.gradle

import org.gradle.api.services.BuildService
import org.gradle.api.services.BuildServiceParameters
import org.gradle.tooling.events.FinishEvent
import org.gradle.tooling.events.OperationCompletionListener
import org.gradle.tooling.events.task.TaskFinishEvent
import java.util.concurrent.ConcurrentHashMap

/** Owns each test task's `antigen serve`, and stops it however the task or the build ends. */
internal abstract class TestServers :
    BuildService<BuildServiceParameters.None>,
    OperationCompletionListener,
    AutoCloseable {
    private val byTaskPath = ConcurrentHashMap<String, AntigenProcess>()

    fun adopt(taskPath: String, server: AntigenProcess) {
        byTaskPath[taskPath] = server
    }

    // Synchronized, so that the build does not end while another thread is still stopping a server.
    @Synchronized
    fun stop(taskPath: String) {
        byTaskPath.remove(taskPath)?.close()
    }

    override fun onFinish(event: FinishEvent) {
        if (event is TaskFinishEvent) stop(event.descriptor.taskPath)
    }

    @Synchronized
    override fun close() = byTaskPath.keys.forEach(::stop)
}
