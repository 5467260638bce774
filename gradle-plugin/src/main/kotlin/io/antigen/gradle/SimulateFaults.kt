package io.antigen.gradle

import org.gradle.api.provider.ListProperty
import org.gradle.api.provider.Property
import org.gradle.api.tasks.Input
import org.gradle.api.tasks.Optional
import org.gradle.api.tasks.UntrackedTask
import org.gradle.api.tasks.options.Option

/** Judges the tests that the build has compiled. Paths start at the project's folder. */
@UntrackedTask(because = "The outcome depends on a live server")
abstract class SimulateFaults : AntigenTask() {
    @get:Input
    @get:Option(option = "tests", description = "Judges only these tests, as the test task's option does.")
    abstract val tests: ListProperty<String>

    @get:Input
    @get:Optional
    @get:Option(option = "baseline", description = "An earlier report: fails only on faults that did not escape then.")
    abstract val baseline: Property<String>

    @get:Input
    @get:Optional
    @get:Option(option = "test-task", description = "The test task whose tests are judged, if it is not `test`.")
    abstract val testTask: Property<String>

    override fun options() = super.options() + flags("tests", tests) + flag("baseline", baseline)
}
