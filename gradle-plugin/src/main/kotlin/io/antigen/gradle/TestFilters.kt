package io.antigen.gradle

import org.gradle.api.internal.TaskInternal
import org.gradle.api.tasks.testing.Test
import org.gradle.api.tasks.testing.junit.JUnitOptions
import org.gradle.api.tasks.testing.junitplatform.JUnitPlatformOptions
import org.gradle.api.tasks.testing.testng.TestNGOptions

/** Why a task would run none of the tests that Antigen can run. No public API evaluates `onlyIf`. */
internal fun whySkipped(test: Test, needsJUnit: Boolean): String? = when {
    !test.enabled -> "${test.path} is disabled"
    !(test as TaskInternal).onlyIf.isSatisfiedBy(test) -> "the onlyIf of ${test.path} is false"
    test.dryRun.getOrElse(false) -> "${test.path} is a dry run"
    test.options is TestNGOptions && needsJUnit -> "${test.path} runs TestNG, and no JUnit tests"
    (test.options as? TestNGOptions)?.suiteXmlBuilder != null -> "${test.path} has a TestNG suite that is in no file"
    else -> null
}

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

        is TestNGOptions -> mapOf(
            "includeTags" to options.includeGroups,
            "excludeTags" to options.excludeGroups,
            "includeEngines" to setOf("testng"),
            "testngSuites" to options.suiteXmlFiles.map { it.absolutePath },
        )

        else -> emptyMap()
    }
    val ofTask = mapOf(
        "includeNames" to test.filter.includePatterns,
        "askedNames" to askedOnCommandLine(test),
        "excludeNames" to test.filter.excludePatterns,
        "includeClasses" to test.includes.ifEmpty { unlessScanning(test, "**/*Test.class", "**/*Tests.class") },
        "excludeClasses" to test.excludes.ifEmpty { unlessScanning(test, "**/Abstract*.class") },
    )
    return (ofFramework + ofTask).mapValues { it.value.toList() }
}

/** Gradle goes by these names where it does not look inside the classes. */
private fun unlessScanning(test: Test, vararg patterns: String): Set<String> =
    if (test.isScanForTestClasses) emptySet() else patterns.toSet()

/** What `test --tests` was given. No public API tells. */
private fun askedOnCommandLine(test: Test): Set<String> {
    val getter = test.filter.javaClass.methods.firstOrNull { it.name == "getCommandLineIncludePatterns" }
    return (getter?.invoke(test.filter) as? Set<*>).orEmpty().mapTo(mutableSetOf()) { it.toString() }
}
