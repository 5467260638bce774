package io.antigen.gradle

import org.gradle.api.Project
import org.gradle.api.artifacts.Configuration
import org.gradle.api.plugins.JavaPlugin
import org.gradle.api.provider.Provider
import org.gradle.api.tasks.testing.Test
import org.gradle.api.tasks.testing.junit.JUnitOptions

private const val LAUNCHER = "org.junit.platform:junit-platform-launcher"
private const val VINTAGE = "org.junit.vintage:junit-vintage-engine"

/** For a project that has JUnit 4 alone. */
private const val USUAL_PLATFORM = "1.14.5"

/**
 * What it takes, beyond the test classpath, to run the tests on the JUnit Platform. Gradle 8 lends its own launcher to
 * test tasks, so many builds never declare it, and JUnit 4 needs an engine too.
 */
internal fun Project.missingJUnitParts(test: Provider<Test>): Provider<out Configuration> {
    val testRuntime = configurations.named(JavaPlugin.TEST_RUNTIME_CLASSPATH_CONFIGURATION_NAME)
    val declared = configurations.dependencyScope("antigenJUnit") { scope ->
        scope.withDependencies { wanted ->
            val versions = testRuntime.get().incoming.resolutionResult.allComponents
                .mapNotNull { it.moduleVersion }
                .associate { "${it.group}:${it.name}" to it.version }
            val isJUnit4 = test.get().options is JUnitOptions && "junit:junit" in versions
            val platform = versions["org.junit.platform:junit-platform-commons"] ?: USUAL_PLATFORM
            if (isJUnit4 && VINTAGE !in versions) {
                wanted.add(dependencies.create("$VINTAGE:${platform.replaceFirst(Regex("^1[.]"), "5.")}"))
            }
            if (LAUNCHER !in versions && (isJUnit4 || "org.junit.platform:junit-platform-engine" in versions)) {
                wanted.add(dependencies.create("$LAUNCHER:$platform"))
            }
        }
    }
    return configurations.resolvable("antigenJUnitClasspath") { it.extendsFrom(declared.get()) }
}
