package io.antigen.gradle

import groovy.json.JsonOutput
import org.gradle.api.JavaVersion
import org.gradle.api.Project
import org.gradle.api.file.ConfigurableFileCollection
import org.gradle.api.file.DirectoryProperty
import org.gradle.api.file.FileCollection
import org.gradle.api.file.RegularFileProperty
import org.gradle.api.provider.MapProperty
import org.gradle.api.provider.Property
import org.gradle.api.provider.Provider
import org.gradle.api.tasks.compile.JavaCompile
import org.gradle.api.tasks.testing.Test
import java.util.concurrent.Callable

/** What the binary needs in order to compile and run a project's tests without Gradle. */
internal abstract class ProjectFacts {
    abstract val projectDir: DirectoryProperty
    abstract val buildFile: RegularFileProperty
    abstract val rootDir: DirectoryProperty
    abstract val buildDir: DirectoryProperty
    abstract val release: Property<Int>
    abstract val compileClasspath: ConfigurableFileCollection
    abstract val runtimeClasspath: ConfigurableFileCollection
    abstract val serverClasspath: ConfigurableFileCollection
    abstract val testSourceDirs: ConfigurableFileCollection
    abstract val testClasses: ConfigurableFileCollection
    abstract val filters: MapProperty<String, List<String>>
    abstract val mainCode: MapProperty<String, List<String>>
    abstract val unitTools: ConfigurableFileCollection
    abstract val allTestFiles: ConfigurableFileCollection
    abstract val chosenTestFiles: ConfigurableFileCollection

    /** For running the tests that the build would choose. */
    fun addFilters(test: Provider<Test>) {
        filters.set(test.map(::filtersOf))
        allTestFiles.from(Callable { test.get().testClassesDirs })
        chosenTestFiles.from(Callable { test.get().candidateClassFiles })
    }

    fun toJson(jvm: TestJvm): String = JsonOutput.toJson(
        mapOf(
            "version" to FORMAT_VERSION,
            "buildFile" to buildFile.get().asFile.path,
            "rootDir" to rootDir.get().asFile.path,
            "buildDir" to buildDir.get().asFile.path,
            "javaHome" to jvm.javaHome.path,
            "release" to release.orNull,
            "compileClasspath" to compileClasspath.paths(),
            "runtimeClasspath" to runtimeClasspath.paths(),
            "serverClasspath" to serverClasspath.paths(),
            "testSourceDirs" to testSourceDirs.paths(),
            "testClasses" to testClasses.paths(),
            "filters" to filters.get() + ("leftOutFiles" to leftOutFiles()),
            "code" to mainCode.get() + ("tools" to unitTools.paths()),
            "jvmArgs" to jvm.arguments,
            "systemProperties" to jvm.systemProperties,
            "environment" to jvm.environment,
            "workingDir" to jvm.workingDir.path,
        ),
    )

    /** Only Gradle can say what `exclude { ... }` leaves out. */
    private fun leftOutFiles(): List<String> {
        val chosen = chosenTestFiles.files
        return allTestFiles.files.flatMap { folder ->
            folder.walk().filter { it.isFile && it !in chosen }.map { it.relativeTo(folder).invariantSeparatorsPath }
        }
    }

    private fun FileCollection.paths() = files.map { it.absolutePath }

    companion object {
        private const val FORMAT_VERSION = 1

        /** The classpaths leave out the tests' own classes: a suite takes their place. */
        fun of(project: Project, test: Provider<Test>): ProjectFacts {
            // The command line may name the task, and it is read after this has run.
            val tests by lazy { project.sourceSetOf(test.get()) }
            val compile by lazy { project.tasks.named(tests.compileJavaTaskName, JavaCompile::class.java) }
            return project.objects.newInstance(ProjectFacts::class.java).apply {
                projectDir.set(project.projectDir)
                buildFile.set(project.buildFile)
                rootDir.set(project.rootDir)
                buildDir.set(project.layout.buildDirectory)
                release.set(project.provider { releaseOf(compile.get()) })
                compileClasspath.from(Callable { tests.compileClasspath - tests.output.classesDirs })
                runtimeClasspath.from(Callable { project.files(test.get().classpath) - tests.output.classesDirs })
                serverClasspath.from(Callable { project.mainSourceSet.runtimeClasspath })
                testSourceDirs.from(Callable { tests.java.sourceDirectories })
            }
        }

        /**
         * What builds the files that the facts name. The runtime classpath is listed in parts, because as a whole it
         * depends on compiling the tests, and a broken suite must not block the task that replaces it.
         */
        fun prerequisites(project: Project, test: Provider<Test>) = Callable {
            val tests = project.sourceSetOf(test.get())
            listOf(
                project.mainSourceSet.runtimeClasspath,
                project.configurations.getByName(tests.runtimeClasspathConfigurationName),
                tests.compileClasspath,
                tests.java.sourceDirectories,
                tests.output.dirs,
                tests.processResourcesTaskName,
            )
        }

        private fun releaseOf(compile: JavaCompile): Int =
            compile.options.release.orNull ?: JavaVersion.toVersion(compile.targetCompatibility).majorVersion.toInt()
    }
}
