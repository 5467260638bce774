package io.antigen.gradle

import org.gradle.api.provider.Property
import org.gradle.api.tasks.Input
import org.gradle.api.tasks.Optional
import org.gradle.api.tasks.UntrackedTask
import org.gradle.api.tasks.options.Option

/** Writes a commented antigen.yml. */
@UntrackedTask(because = "It writes a file that is the user's from then on")
abstract class InitAntigen : CommandTask() {
    @get:Input
    @get:Optional
    @get:Option(option = "spec", description = "The API's OpenAPI file or its URL; by default it is searched for.")
    abstract val spec: Property<String>

    @get:Input
    @get:Optional
    @get:Option(option = "base-url", description = "Where the API runs.")
    abstract val baseUrl: Property<String>

    override fun options() = flag("spec", spec) + flag("base-url", baseUrl)
}
