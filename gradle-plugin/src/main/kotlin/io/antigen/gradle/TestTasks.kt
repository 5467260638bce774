package io.antigen.gradle

import org.gradle.api.GradleException
import org.gradle.api.Project
import org.gradle.api.plugins.JavaPlugin
import org.gradle.api.tasks.SourceSet
import org.gradle.api.tasks.SourceSetContainer
import org.gradle.api.tasks.testing.Test
import java.io.File

private val Project.sourceSets get() = extensions.getByType(SourceSetContainer::class.java)
internal val Project.mainSourceSet get() = sourceSets.getByName(SourceSet.MAIN_SOURCE_SET_NAME)
internal val Project.testSourceSet get() = sourceSets.getByName(SourceSet.TEST_SOURCE_SET_NAME)

/** The source set whose classes the task runs. */
internal fun Project.sourceSetOf(test: Test): SourceSet {
    if (test.name == JavaPlugin.TEST_TASK_NAME) return testSourceSet
    val classes = files(listOfNotNull(test.testClassesDirs)).files
    return sourceSets.find { set -> set.output.classesDirs.any { it in classes } } ?: testSourceSet
}

/** With no name it is `test`, unless just one other task has tests and `test` has none. */
internal fun Project.testTaskNamed(name: String?): Test {
    val all = tasks.withType(Test::class.java)
    if (name != null && name !in all.names) {
        throw GradleException("There is no test task `$name`. Name one with --test-task: ${all.names.joinToString()}.")
    }
    val usual = all.getByName(name ?: JavaPlugin.TEST_TASK_NAME)
    if (name != null || all.names.size == 1 || testSourceSet.hasSources()) return usual
    return all.names.map(all::getByName).singleOrNull { sourceSetOf(it).hasSources() } ?: usual
}

/** The configuration cache notices a change in what `File` has listed, but not in what a source set has. */
private fun SourceSet.hasSources(): Boolean {
    fun holdsAFile(folder: File): Boolean = folder.listFiles().orEmpty().any { it.isFile || holdsAFile(it) }
    return (allSource.srcDirs - resources.srcDirs).any(::holdsAFile)
}
