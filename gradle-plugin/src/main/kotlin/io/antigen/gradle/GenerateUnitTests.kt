package io.antigen.gradle

import org.gradle.api.provider.Property
import org.gradle.api.tasks.Input
import org.gradle.api.tasks.Optional
import org.gradle.api.tasks.UntrackedTask
import org.gradle.api.tasks.options.Option

/** Adds unit tests to the project's test sources. */
@UntrackedTask(because = "The outcome depends on the author")
abstract class GenerateUnitTests : MeasureCode() {
    @get:Input
    @get:Optional
    @get:Option(option = "threshold", description = "The percentage of each file's lines to cover.")
    abstract val threshold: Property<String>

    @get:Input
    @get:Optional
    @get:Option(option = "mutation-threshold", description = "The percentage of mutants to kill.")
    abstract val mutationThreshold: Property<String>

    @get:Input
    @get:Optional
    @get:Option(option = "author", description = "Who writes the tests, such as builtin.")
    abstract val author: Property<String>

    @get:Input
    @get:Optional
    @get:Option(option = "loop", description = "How many rounds a model may have.")
    abstract val rounds: Property<String>

    @get:Input
    @get:Optional
    @get:Option(option = "step", description = "Runs one phase: analyze, strategize, generate or validate.")
    abstract val step: Property<String>

    @get:Input
    @get:Optional
    @get:Option(option = "validate-only", description = "Adds tests only where the goal is missed.")
    abstract val onlyFillsGaps: Property<Boolean>

    @get:Input
    @get:Optional
    @get:Option(option = "check-env", description = "Says which test libraries are missing.")
    abstract val checksLibraries: Property<Boolean>

    override fun options() = super.options() + flag("threshold", threshold) +
        flag("mutation-threshold", mutationThreshold) + flag("author", author) + flag("loop", rounds) +
        flag("step", step) + switch("validate-only", onlyFillsGaps) + switch("check-env", checksLibraries)
}
