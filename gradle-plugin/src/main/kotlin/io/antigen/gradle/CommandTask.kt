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
import org.gradle.api.tasks.PathSensitive
import org.gradle.api.tasks.PathSensitivity
import org.gradle.api.tasks.TaskAction
import org.gradle.api.tasks.UntrackedTask
import org.gradle.process.CommandLineArgumentProvider

/** Runs one command of the binary on this project, and fails unless it meets its goal. */
@UntrackedTask(because = "The outcome depends on a live server and on the author")
abstract class CommandTask : DefaultTask() {
    @get:Input
    internal abstract val command: Property<String>

    /** Whether a missed goal fails the build. */
    @get:Input
    internal abstract val failsBelowGoal: Property<Boolean>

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

    /** Empty or absent, unless the task would run tests that the build itself does not. */
    @get:Internal
    internal abstract val whyTestsAreSkipped: Property<String>

    /** Asked only when the task runs, since they may name files that other tasks build. */
    @get:Nested
    internal abstract val jvmArgumentProviders: ListProperty<CommandLineArgumentProvider>

    @TaskAction
    fun run() {
        whyTestsAreSkipped.orNull?.takeIf { it.isNotEmpty() }?.let { reason ->
            logger.warn("Skipping $path, as the build does not run these tests: $reason.")
            didWork = false
            return
        }
        val facts = facts.orNull ?: throw GradleException(
            "$path needs the java plugin, which this project does not apply. " +
                "Add id(\"java\") to the plugins block of its build file.",
        )
        val jvm = testJvm.get().withArgumentsOf(jvmArgumentProviders.get())
        val process = AntigenProcess.start(this, binary.get(), command.get(), facts, jvm, options())
        process.use { it.awaitEnd(failsBelowGoal.get()) }
    }

    internal abstract fun options(): List<String>

    internal fun flag(name: String, value: Property<String>) = listOfNotNull(value.orNull?.let { "--$name=$it" })

    internal fun flags(name: String, values: ListProperty<String>) = values.get().map { "--$name=$it" }

    internal fun switch(name: String, isOn: Property<Boolean>) = listOf("--$name").filter { isOn.getOrElse(false) }
}
