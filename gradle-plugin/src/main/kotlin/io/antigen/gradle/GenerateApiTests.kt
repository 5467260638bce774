package io.antigen.gradle

import org.gradle.api.provider.Property
import org.gradle.api.tasks.Input
import org.gradle.api.tasks.Optional
import org.gradle.api.tasks.UntrackedTask
import org.gradle.api.tasks.options.Option

/** Writes API tests from the spec, and fails if a proved test now fails. */
@UntrackedTask(because = "The outcome depends on a live server and on the author")
abstract class GenerateApiTests : AntigenTask() {
    @get:Input
    @get:Optional
    @get:Option(option = "accept", description = "The API was meant to change: rewrites the proved tests that fail.")
    abstract val accept: Property<Boolean>

    override fun options() = super.options() + switch("accept", accept)
}
