package io.antigen.gradle

import org.gradle.api.tasks.testing.Test
import org.gradle.api.tasks.testing.junit.JUnitOptions
import org.gradle.api.tasks.testing.junitplatform.JUnitPlatformOptions

/** Which tests a task runs, by the names that the binary reads. */
internal fun filtersOf(test: Test): Map<String, List<String>> {
    val ofFramework = when (val options = test.options) {
        is JUnitPlatformOptions -> mapOf(
            "includeTags" to options.includeTags,
            "excludeTags" to options.excludeTags,
            "includeEngines" to options.includeEngines,
            "excludeEngines" to options.excludeEngines,
        )

        is JUnitOptions -> mapOf(
            "includeTags" to options.includeCategories,
            "excludeTags" to options.excludeCategories,
            "includeEngines" to setOf("junit-vintage"),
        )

        else -> emptyMap()
    }
    val ofTask = mapOf(
        "includeNames" to test.filter.includePatterns,
        "askedNames" to askedOnCommandLine(test),
        "excludeNames" to test.filter.excludePatterns,
        "includeClasses" to test.includes,
        "excludeClasses" to test.excludes,
    )
    return (ofFramework + ofTask).mapValues { it.value.toList() }
}

/** What `test --tests` was given. No public API tells. */
private fun askedOnCommandLine(test: Test): Set<String> {
    val getter = test.filter.javaClass.methods.firstOrNull { it.name == "getCommandLineIncludePatterns" }
    return (getter?.invoke(test.filter) as? Set<*>).orEmpty().mapTo(mutableSetOf()) { it.toString() }
}
