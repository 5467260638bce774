package io.antigen.gradle

import org.codehaus.groovy.runtime.InvokerHelper
import org.gradle.api.Project
import org.gradle.api.artifacts.Configuration
import org.gradle.api.file.SourceDirectorySet
import org.gradle.api.plugins.JavaPlugin
import org.gradle.api.provider.Provider
import org.gradle.api.tasks.SourceSet

/** Where a project's main code and its tests are, and what its Kover leaves out, by the names of the binary's facts. */
internal fun Project.describeMainCode(): Map<String, List<String>> = mapOf(
    "sourceDirs" to mainSourceSet.javaAndKotlinDirs(),
    "testDirs" to testSourceSet.javaAndKotlinDirs(),
    "classes" to mainSourceSet.output.classesDirs.map { it.absolutePath },
    "included" to koverFilter("includes", "classes"),
    "excluded" to koverFilter("excludes", "classes"),
    "excludedAnnotations" to koverFilter("excludes", "annotatedBy"),
)

/** JaCoCo, PIT and the rest, from the project's own repositories. */
internal fun Project.unitTools(): Provider<out Configuration> {
    val declared = configurations.dependencyScope("antigenUnitTools") { scope ->
        scope.withDependencies { wanted ->
            val kotlin = kotlinVersion()
            val lines = AntigenPlugin::class.java.getResource("unit-tools.txt")?.readText().orEmpty().lines()
            lines.filter { it.startsWith("any ") || (kotlin != null && it.startsWith("kotlin ")) }
                .map { it.substringAfter(' ').replace("{kotlin}", kotlin.orEmpty()) }
                .mapTo(wanted, dependencies::create)
        }
    }
    return configurations.resolvable("antigenUnitToolsClasspath") { it.extendsFrom(declared.get()) }
}

private fun Project.kotlinVersion(): String? {
    if (!pluginManager.hasPlugin("org.jetbrains.kotlin.jvm")) return null
    return configurations.getByName(JavaPlugin.TEST_COMPILE_CLASSPATH_CONFIGURATION_NAME)
        .incoming.resolutionResult.allComponents.mapNotNull { it.moduleVersion }
        .find { it.name == "kotlin-stdlib" }?.version
}

private fun SourceSet.javaAndKotlinDirs(): List<String> {
    val kotlin = extensions.findByName("kotlin") as? SourceDirectorySet
    return (java.srcDirs + kotlin?.srcDirs.orEmpty()).map { it.absolutePath }
}

// By name, since this plugin does not see Kover's classes. Those before 0.8 have no `reports`.
private fun Project.koverFilter(side: String, kind: String): List<String> {
    val kover = extensions.findByName("kover")?.takeIf { it.javaClass.methods.any { m -> m.name == "getReports" } }
    val filter = kover?.let { listOf("reports", "filters", side, kind).fold(it, InvokerHelper::getProperty) }
    return ((filter as? Provider<*>)?.get() as? Iterable<*>)?.map { it.toString() }.orEmpty()
}
