package io.antigen.gradle

import org.gradle.api.provider.Property
import org.gradle.api.tasks.Input
import org.gradle.api.tasks.Optional
import org.gradle.api.tasks.UntrackedTask
import org.gradle.api.tasks.options.Option

/** A command whose subject is an API. */
@UntrackedTask(because = "The outcome depends on a live server and on the author")
abstract class AntigenTask : CommandTask() {
    @get:Input
    @get:Optional
    @get:Option(option = "threshold", description = "The share of faults to catch: 0.9 or 90%.")
    abstract val threshold: Property<String>

    @get:Input
    @get:Optional
    @get:Option(option = "behaviour-threshold", description = "The share of behaviour faults to catch: 0.8 or 80%.")
    abstract val behaviourThreshold: Property<String>

    @get:Input
    @get:Optional
    @get:Option(option = "fresh", description = "Reuses no verdict of an earlier run.")
    abstract val fresh: Property<Boolean>

    @get:Input
    @get:Optional
    @get:Option(option = "fail-on-findings", description = "Fails if a finding is not waived.")
    abstract val failOnFindings: Property<Boolean>

    override fun options() = flag("threshold", threshold) + flag("behaviour-threshold", behaviourThreshold) +
        switch("fresh", fresh) + switch("fail-on-findings", failOnFindings)
}
