package io.antigen.gradle

import org.gradle.api.DefaultTask
import org.gradle.api.GradleException
import org.gradle.api.file.ConfigurableFileCollection
import org.gradle.api.provider.ListProperty
import org.gradle.api.provider.Property
import org.gradle.api.tasks.Input
import org.gradle.api.tasks.InputFiles
import org.gradle.api.tasks.Internal
import org.gradle.api.tasks.Nested
import org.gradle.api.tasks.Optional
import org.gradle.api.tasks.PathSensitive
import org.gradle.api.tasks.PathSensitivity
import org.gradle.api.tasks.TaskAction
import org.gradle.api.tasks.UntrackedTask
import org.gradle.api.tasks.options.Option
import org.gradle.process.CommandLineArgumentProvider

/** Runs one command of the binary on this project, and fails unless it meets its goal. */
@UntrackedTask(because = "The outcome depends on a live server and on the author")
abstract class AntigenTask : DefaultTask() {
    @get:Input
    internal abstract val command: Property<String>

    /** Whether a missed goal fails the build. */
    @get:Input
    internal abstract val failsBelowGoal: Property<Boolean>

    @get:Input
    @get:Optional
    @get:Option(option = "threshold", description = "The share of faults to catch: 0.9 or 90%.")
    abstract val threshold: Property<String>

    @get:Input
    @get:Optional
    @get:Option(option = "fresh", description = "Reuses no verdict of an earlier run.")
    abstract val fresh: Property<Boolean>

    /** antigen.yml and its spec. Either may be missing: the binary explains that better than Gradle does. */
    @get:InputFiles
    @get:PathSensitive(PathSensitivity.RELATIVE)
    abstract val configFiles: ConfigurableFileCollection

    @get:Internal
    internal abstract val binary: Property<Binary>

    /** Absent without the java plugin. */
    @get:Internal
    internal abstract val facts: Property<ProjectFacts>

    @get:Internal
    internal abstract val testJvm: Property<TestJvm>

    /** Asked only when the task runs, since they may name files that other tasks build. */
    @get:Nested
    internal abstract val jvmArgumentProviders: ListProperty<CommandLineArgumentProvider>

    @TaskAction
    fun run() {
        val facts = facts.orNull ?: throw GradleException(
            "$path needs the java plugin, which this project does not apply. " +
                "Add id(\"java\") to the plugins block of its build file.",
        )
        val jvm = testJvm.get().withArgumentsOf(jvmArgumentProviders.get())
        val process = AntigenProcess.start(this, binary.get(), command.get(), facts, jvm, options())
        process.use { it.awaitEnd(failsBelowGoal.get()) }
    }

    internal open fun options(): List<String> =
        listOfNotNull(threshold.orNull?.let { "--threshold=$it" }, "--fresh".takeIf { fresh.getOrElse(false) })
}
