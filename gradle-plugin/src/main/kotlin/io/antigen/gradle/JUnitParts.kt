package io.antigen.gradle

import org.gradle.api.Project
import org.gradle.api.artifacts.Configuration
import org.gradle.api.provider.Provider
import org.gradle.api.tasks.testing.Test
import org.gradle.api.tasks.testing.junit.JUnitOptions
import org.gradle.api.tasks.testing.testng.TestNGOptions

private const val LAUNCHER = "org.junit.platform:junit-platform-launcher"
private const val VINTAGE = "org.junit.vintage:junit-vintage-engine"
private const val TESTNG_ENGINE = "org.junit.support:testng-engine:1.0.6"

/** For a project that has JUnit 4 alone. */
private const val USUAL_PLATFORM = "1.14.5"

/**
 * What it takes, beyond the test classpath, to run the tests on the JUnit Platform. Gradle 8 lends its own launcher to
 * test tasks, so many builds never declare it, and JUnit 4 and TestNG need an engine too.
 */
internal fun Project.missingJUnitParts(test: Provider<Test>, name: String): Provider<out Configuration> {
    val testRuntime = test.map { configurations.getByName(sourceSetOf(it).runtimeClasspathConfigurationName) }
    val declared = configurations.dependencyScope(name) { scope ->
        scope.withDependencies { wanted ->
            val versions = testRuntime.get().incoming.resolutionResult.allComponents
                .mapNotNull { it.moduleVersion }
                .associate { "${it.group}:${it.name}" to it.version }
            val isJUnit4 = test.get().options is JUnitOptions && "junit:junit" in versions
            val platform = versions["org.junit.platform:junit-platform-commons"] ?: USUAL_PLATFORM
            if (isJUnit4 && VINTAGE !in versions) {
                wanted.add(dependencies.create("$VINTAGE:${platform.replaceFirst(Regex("^1[.]"), "5.")}"))
            }
            val isTestNG = test.get().options is TestNGOptions
            if (isTestNG) wanted.add(dependencies.create(TESTNG_ENGINE))
            val hasEngine = isJUnit4 || isTestNG || "org.junit.platform:junit-platform-engine" in versions
            if (LAUNCHER !in versions && hasEngine) {
                wanted.add(dependencies.create("$LAUNCHER:$platform"))
            }
        }
    }
    return configurations.resolvable("${name}Classpath") { it.extendsFrom(declared.get()) }
}
