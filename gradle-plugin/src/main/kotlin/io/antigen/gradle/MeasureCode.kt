package io.antigen.gradle

import org.gradle.api.provider.ListProperty
import org.gradle.api.provider.Property
import org.gradle.api.tasks.Input
import org.gradle.api.tasks.Optional
import org.gradle.api.tasks.UntrackedTask
import org.gradle.api.tasks.options.Option

/** A command whose subject is the project's main code. Paths start at the project's folder. */
@UntrackedTask(because = "The outcome depends on Git's history, and on running the tests")
abstract class MeasureCode : CommandTask() {
    @get:Input
    @get:Option(option = "target", description = "A source file, folder, class or package; may be repeated.")
    abstract val targets: ListProperty<String>

    @get:Input
    @get:Option(option = "exclude", description = "Files or classes to leave out, as a glob.")
    abstract val excludes: ListProperty<String>

    @get:Input
    @get:Optional
    @get:Option(option = "changed", description = "Only the changed files: uncommitted, staged, or a Git ref.")
    abstract val changed: Property<String>

    @get:Input
    @get:Optional
    @get:Option(option = "tier", description = "light, standard or thorough.")
    abstract val tier: Property<String>

    @get:Input
    @get:Option(option = "tests", description = "Of the tests that are there, counts only these.")
    abstract val tests: ListProperty<String>

    @get:Input
    @get:Optional
    @get:Option(option = "baseline", description = "An earlier report: fails only on mutants that did not live then.")
    abstract val baseline: Property<String>

    override fun options() = flags("target", targets) + flags("exclude", excludes) + flag("changed", changed) +
        flag("tier", tier) + flags("tests", tests) + flag("baseline", baseline)
}
