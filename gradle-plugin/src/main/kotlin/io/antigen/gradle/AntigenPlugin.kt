package io.antigen.gradle

import org.gradle.api.GradleException
import org.gradle.api.Plugin
import org.gradle.api.Project
import org.gradle.api.plugins.JavaPlugin
import org.gradle.api.provider.Provider
import org.gradle.api.tasks.ClasspathNormalizer
import org.gradle.api.tasks.PathSensitivity
import org.gradle.api.tasks.TaskProvider
import org.gradle.api.tasks.testing.Test
import org.gradle.build.event.BuildEventsListenerRegistry
import org.gradle.util.GradleVersion
import java.util.concurrent.Callable
import javax.inject.Inject

private val READERS_OF_TESTS =
    setOf(JavaPlugin.COMPILE_TEST_JAVA_TASK_NAME, "compileTestKotlin", "compileApiTestJava", "processApiTestResources")

/** Registers Antigen's tasks, and gives the project's test tasks the server that antigen.yml describes. */
abstract class AntigenPlugin @Inject constructor(private val buildEvents: BuildEventsListenerRegistry) :
    Plugin<Project> {
    override fun apply(project: Project) {
        requireSupportedGradle(GradleVersion.current())

        val generate = project.registerCommand<GenerateApiTests>(
            name = "generateAITests",
            command = "generate",
            description = "Writes API tests from the spec in antigen.yml and proves them by injecting faults.",
        )
        val simulate = project.registerCommand<SimulateFaults>(
            name = "simulateFaults",
            command = "simulate",
            description = "Judges the existing API tests by injecting faults into the responses they receive.",
        )
        val generateUnits = project.registerCommand<GenerateUnitTests>(
            name = "generateUnitTests",
            command = "unit",
            description = "Writes unit tests and proves them by coverage and mutants.",
        )
        val debt = project.registerCommand<MeasureCode>(
            name = "testDebt",
            command = "debt",
            description = "Ranks the code that is untested or weakly tested.",
        )
        val init = project.registerCommand<InitAntigen>(
            name = "initAntigen",
            command = "init",
            description = "Finds the OpenAPI file and writes a commented antigen.yml.",
        )
        generate.configure { it.mustRunAfter(init) }
        simulate.configure { it.mustRunAfter(generate) }
        generateUnits.configure { it.mustRunAfter(generate) }

        project.pluginManager.withPlugin("java") {
            val test = project.tasks.named(JavaPlugin.TEST_TASK_NAME, Test::class.java)
            val judges = listOfNotNull(project.reportFaultsAfter(test), debt)
            val writers = listOf(init, generate, generateUnits)
            val judged = project.provider { project.testTaskNamed(simulate.get().testTask.orNull) }
            project.describeTestsTo(project.provider { test.get() }, "", writers, judges)
            project.describeTestsTo(judged, "Judged", emptyList(), listOf(simulate))
            project.serveTestTasks()
            project.tasks.named { it in READERS_OF_TESTS }.configureEach { it.mustRunAfter(writers) }
        }
    }

    private inline fun <reified T : CommandTask> Project.registerCommand(
        name: String,
        command: String,
        description: String,
    ) = tasks.register(name, T::class.java) { task ->
        task.group = "antigen"
        task.description = description
        task.command.set(command)
        task.failsBelowGoal.convention(true)
        task.binary.set(Binary.of(this))
        task.configFiles.from(
            configFile,
            providers.of(SpecFile::class.java) {
                it.parameters.config.set(configFile)
            },
        )
    }

    /** MetaTest's switch. As there, what escapes is reported and fails nothing. */
    private fun Project.reportFaultsAfter(test: TaskProvider<Test>): TaskProvider<SimulateFaults>? {
        if (!providers.systemProperty("runWithMetatest").orNull.toBoolean()) return null
        val report = registerCommand<SimulateFaults>(
            name = "reportFaults",
            command = "simulate",
            description = "Judges the tests after they have run, and only reports.",
        )
        report.configure { task ->
            task.failsBelowGoal.set(false)
            task.threshold.convention("0")
            // A finalizer that depends on its task does not run when that fails.
            task.dependsOn(test)
        }
        test.configure { it.finalizedBy(report) }
        return report
    }

    /** [role] tells apart the configurations of each call. */
    private fun Project.describeTestsTo(
        test: Provider<Test>,
        role: String,
        writers: List<TaskProvider<out CommandTask>>,
        judges: List<TaskProvider<out CommandTask>>,
    ) {
        val launcher = missingJUnitParts(test, "antigen${role}JUnit")
        val tools = if (writers.isEmpty()) null else unitTools()
        for (command in judges + writers) {
            command.configure { task ->
                val facts = ProjectFacts.of(this, test)
                facts.runtimeClasspath.from(launcher)
                task.facts.set(facts)
                task.dependsOn(ProjectFacts.prerequisites(this, test))
                if (task is MeasureCode) {
                    facts.mainCode.set(provider { describeMainCode() })
                    facts.unitTools.from(listOfNotNull(tools))
                }
                if (task is MeasureCode || command in judges) {
                    facts.addFilters(test)
                    task.whyTestsAreSkipped.set(provider { whySkipped(test.get(), task is MeasureCode).orEmpty() })
                }
                if (command in judges) {
                    facts.testClasses.from(Callable { test.get().testClassesDirs })
                    task.dependsOn(Callable { test.get().classpath })
                }
                // Mapping the test task's own provider would make this task depend on it.
                task.testJvm.set(provider { jvmOf(test.get()) })
                task.jvmArgumentProviders.set(provider { TestJvm.argumentProvidersOf(test.get()) })
            }
        }
    }

    private fun Project.jvmOf(test: Test): TestJvm {
        // Reading a task's environment freezes it. If that task runs too, its cache entry must not outlive a change.
        if (gradle.taskGraph.hasTask(test)) providers.environmentVariablesPrefixedBy("").get()
        return TestJvm.of(test)
    }

    private fun Project.serveTestTasks() {
        // One service a project: projects may load this plugin through different class loaders.
        val servers = gradle.sharedServices.registerIfAbsent("antigenServers$buildTreePath", TestServers::class.java) {}
        buildEvents.onTaskCompletion(servers)

        tasks.withType(Test::class.java).configureEach { test ->
            val facts = ProjectFacts.of(this, provider { test })
            val taskPath = "${buildTreePath.removeSuffix(":")}:${test.name}"
            test.usesService(servers)
            test.inputs.files(configFile).withPropertyName("antigenConfig").withPathSensitivity(PathSensitivity.NONE)
            test.inputs.files(facts.serverClasspath)
                .withPropertyName("antigenServerClasspath")
                .withNormalizer(ClasspathNormalizer::class.java)
            test.doFirst("startAntigenServer", StartTestServer(taskPath, servers, Binary.of(this), facts))
            test.doLast("stopAntigenServer") { servers.get().stop(taskPath) }
        }
    }

    private val Project.configFile get() = layout.projectDirectory.file(AntigenConfig.FILE_NAME)
}

internal fun requireSupportedGradle(version: GradleVersion) {
    val oldest = GradleVersion.version("8.11")
    if (version.baseVersion < oldest) {
        throw GradleException(
            "The io.antigen plugin needs Gradle ${oldest.version} or newer, but this build runs on " +
                "${version.version}. Upgrade with: ./gradlew wrapper --gradle-version latest",
        )
    }
}
