package io.antigen.gradle

import groovy.json.JsonSlurper
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.condition.DisabledOnOs
import org.junit.jupiter.api.condition.OS
import org.junit.jupiter.api.io.TempDir
import java.io.File
import java.nio.file.Files
import java.nio.file.attribute.PosixFilePermissions

/** The plugin's side of the contract, with a script that shows what it was given and misbehaves on request. */
@DisabledOnOs(OS.WINDOWS, disabledReason = "The stand-in for the binary is a shell script")
class ScriptedBinaryTest {
    @TempDir
    lateinit var tempDir: File

    @OnEachGradle
    fun `the binary is told how the tests run, although they do not compile`(gradle: String) {
        val project = Fixture("scripted", tempDir, gradle)
        project.write("src/main/java/Main.java", "class Main {}")
        project.write("src/test/java/Broken.java", "not Java")
        project.write("src/test/resources/data.txt", "data")
        project.append(
            "build.gradle",
            """
            apply plugin: 'jacoco'
            compileTestJava.options.release = 11
            test {
                maxHeapSize = '300m'
                jvmArgs '-Xss2m', '-Dfrom.arguments=a=b'
                jvmArgumentProviders.add({ ['-XX:+UseSerialGC'] } as CommandLineArgumentProvider)
                systemProperty 'region', 'Zürich'
                environment 'STAGE', 'test'
                workingDir = file('src')
            }
            """,
        )
        project.behaves("""echo '{"event":"unheard_of","text":["one {}","two"]}'; echo 'no event'""", SUCCEED)

        assertThat(project.succeeds("generateAITests").output).contains("one {}\ntwo\nno event\n")
        project.file("facts.json").delete()
        assertThat(project.succeeds("generateAITests").output).contains("Reusing configuration cache")

        assertThat(project.file("arguments")).content()
            .startsWith("generate --project ${project.dir} --format json --watch-stdin --facts ").endsWith(".json\n")
        assertThat(Files.getPosixFilePermissions(project.file("facts.json").toPath()))
            .isEqualTo(PosixFilePermissions.fromString("rw-------"))
        assertThat(project.file("build/tmp/generateAITests")).isEmptyDirectory()
        assertThat(project.file("build/classes/java/main/Main.class")).exists()
        assertThat(project.file("build/resources/test/data.txt")).exists()

        val facts = JsonSlurper().parse(project.file("facts.json")) as Map<*, *>
        fun paths(key: String) = (facts[key] as List<*>).map { it.toString().removePrefix("${project.dir}/") }
        assertThat(facts["buildFile"]).isEqualTo(project.file("build.gradle").path)
        assertThat(facts["workingDir"]).isEqualTo(project.file("src").path)
        assertThat(File(facts["javaHome"].toString(), "bin/javac")).exists()
        assertThat(facts["release"]).isEqualTo(11)
        assertThat(facts["jvmArgs"]).isEqualTo(listOf("-Xmx300m", "-ea", "-Xss2m", "-XX:+UseSerialGC"))
        assertThat(facts["environment"]).isEqualTo(mapOf("STAGE" to "test"))
        assertThat((facts["systemProperties"] as Map<*, *>).toList())
            .contains("region" to "Zürich", "from.arguments" to "a=b")
        assertThat(paths("testSourceDirs")).containsExactly("src/test/java")
        assertThat(paths("serverClasspath")).containsExactly("build/classes/java/main", "build/resources/main")
        assertThat(paths("compileClasspath")).anyMatch { it.endsWith("junit-jupiter-api-5.14.5.jar") }
        assertThat(paths("runtimeClasspath"))
            .contains("build/resources/test", "build/classes/java/main")
            .doesNotContain("build/classes/java/test")
            .anyMatch { it.endsWith("junit-platform-launcher-1.14.5.jar") }
    }

    @OnEachGradle
    fun `tests that the build does not run are not given to the binary`(gradle: String) {
        val project = Fixture("scripted", tempDir, gradle)
        project.write("src/test/java/PurgeTest.java", "class PurgeTest {}")
        project.append(
            "build.gradle",
            """
            def pause = file('pause')
            test.onlyIf { !pause.exists() }
            test.exclude { it.name.startsWith('Purge') }
            """,
        )
        project.behaves(SUCCEED)

        project.succeeds("simulateFaults")
        val facts = JsonSlurper().parse(project.file("facts.json")) as Map<*, *>
        assertThat((facts["filters"] as Map<*, *>)["leftOutFiles"]).isEqualTo(listOf("PurgeTest.class"))

        project.write("pause", "")
        assertThat(project.succeeds("simulateFaults").output)
            .contains("Skipping :simulateFaults", "the onlyIf of :test is false")
        assertThat(project.startedPids()).hasSize(1)
    }

    @Test
    fun `another test task is judged when it is named, or when it alone has tests`() {
        val project = Fixture("scripted", tempDir, NEWEST_GRADLE)
        project.behaves(SUCCEED)
        project.append("build.gradle", "testing.suites { apiTest(JvmTestSuite) }")
        project.write("src/apiTest/java/ApiTest.java", "class ApiTest {}")
        fun judgedClasses(vararg options: String): String {
            project.succeeds("simulateFaults", *options)
            return (JsonSlurper().parse(project.file("facts.json")) as Map<*, *>)["testClasses"].toString()
        }

        assertThat(judgedClasses()).endsWith("/test]")
        assertThat(judgedClasses("--test-task", "apiTest")).endsWith("apiTest]")
        assertThat(project.file("build/classes/java/apiTest/ApiTest.class")).exists()
        project.file("src/test").deleteRecursively()
        assertThat(judgedClasses()).endsWith("apiTest]")
    }

    @Test
    fun `anything short of success fails the build with its reason`() {
        val project = Fixture("scripted", tempDir, NEWEST_GRADLE)
        fun reason(vararg arguments: String) = project.fails("generateAITests", *arguments).reason

        project.behaves("""echo '{"event":"finished","outcome":"below_goal","message":"3 faults escaped"}'""")
        assertThat(reason("--accept", "--fail-on-findings")).contains("3 faults escaped")
        assertThat(project.file("arguments")).content().endsWith(" --fail-on-findings --accept\n")

        project.behaves("echo 'panicked at main.rs' >&2; exit 101")
        assertThat(reason()).contains("exited with code 101 without a result", "panicked at main.rs")

        project.behaves(SUCCEED, "exit 1")
        assertThat(reason()).contains("exited with code 1 after it had reported success")

        project.write("behaviour.sh", """echo '{"event":"started","protocol":2}'; cat""")
        assertThat(reason()).contains("speaks protocol 2, but this plugin speaks 1")

        assertThat(reason("-Pantigen.binary=absent")).contains("antigen.binary names ${project.file("absent")}")
        assertThat(reason("-Pantigen.binary=antigen.yml")).contains("Cannot start", "antigen.unpackDir")

        project.write("build.gradle", "plugins { id 'io.antigen' }")
        assertThat(reason()).contains(":generateAITests needs the java plugin")
    }

    @OnEachGradle
    fun `tests get the variables of serve, which ends with their task`(gradle: String) {
        val project = Fixture("scripted", tempDir, gradle)
        project.append(
            "build.gradle",
            """
            dependencies { testRuntimeOnly 'org.junit.platform:junit-platform-launcher' }
            test {
                systemProperty 'expected', findProperty('expected')
                if (project.hasProperty('noApi')) useJUnitPlatform { excludeTags 'api' }
            }
            def stopped = file('stopped')
            test.finalizedBy tasks.register('awaitStop') {
                doLast {
                    for (int i = 0; i < 50 && !stopped.exists(); i++) sleep 100
                    println 'stopped during the build: ' + stopped.delete()
                }
            }
            """,
        )
        project.behaves(
            """[ -z "${'$'}ENV_FILE" ] && $SUCCEED && exit""",
            """echo '{"API_BASE_URL":"served","API_TOKEN":"s3cret"}' >"${'$'}ENV_FILE"""",
            """echo '{"event":"server_ready"}'; cat; touch stopped""",
        )

        assertThat(project.succeeds("test", "-Pexpected=served s3cret").output).contains("during the build: true")
        assertThat(project.file("arguments")).content().startsWith("serve ").doesNotContain("--base-url")
        assertThat(project.file("build/tmp/test/antigen-env.json")).doesNotExist()

        assertThat(project.fails("test", "-Pexpected=other").output).contains("1 failed", "during the build: true")
        assertEnded(project.startedPids())

        // The second build must not get the first one's address out of the configuration cache.
        project.append("build.gradle", "test.outputs.upToDateWhen { false }")
        val both = arrayOf("generateAITests", "test", "-Pexpected=own s3cret")
        project.fails(*both)
        project.succeeds(*both, environment = mapOf("API_BASE_URL" to "own"))
        assertThat(project.file("arguments")).content().endsWith(" --base-url own\n")

        project.file("pids").delete()
        project.succeeds("test", "-PnoApi", "-Pexpected=null null", "-x", "awaitStop")
        assertThat(project.startedPids()).isEmpty()
    }

    @Test
    fun `cancelling kills a binary that does not stop, and its children`() {
        val project = Fixture("scripted", tempDir, OLDEST_GRADLE)
        project.behaves("sleep 300 & echo $! >>pids", "echo hanging; wait")

        project.assertCancelEnds("generateAITests", cue = "hanging") {
            project.startedPids().also { assertThat(it).hasSize(2) }
        }
    }

    @Test
    fun `in an isolated subproject, nothing is done until one of its tasks is asked for`() {
        val project = Fixture("scripted", tempDir, NEWEST_GRADLE)
        project.append("settings.gradle", "include 'api', 'plain'")
        project.append("gradle.properties", "org.gradle.unsafe.isolated-projects=true")
        val watched = project.file("build.gradle").readText() +
            """
            def label = project.name
            tasks.configureEach { println label + " configured " + it.name }
            configurations.configureEach { it.incoming.beforeResolve { println label + " resolved " + it.name } }
            """
        project.write("api/build.gradle", watched)
        project.write("plain/build.gradle", watched.replace("id 'io.antigen'", ""))
        project.write("api/antigen.yml", "spec: api-spec.yaml")

        val lines = project.succeeds(":help").output.lines()
        val (with, without) = listOf("api ", "plain ").map { label ->
            lines.filter { it.startsWith(label) }.map { it.removePrefix(label) }
        }
        // Gradle itself configures `clean` in every build.
        assertThat(with).isEqualTo(without).containsExactly("configured clean")
        project.write("api/antigen.yml", "spec: other.yaml")
        assertThat(project.succeeds(":help").output).contains("Reusing configuration cache")
        assertThat(project.file("api/pids")).doesNotExist()

        project.behaves(SUCCEED)
        project.file("behaviour.sh").copyTo(project.file("api/behaviour.sh"))
        assertThat(project.succeeds(":api:generateAITests").output).contains("api configured test", "api resolved ")
        assertThat(project.file("api/arguments")).content().startsWith("generate --project ${project.file("api")} ")
    }

    private fun Fixture.behaves(vararg lines: String) =
        write("behaviour.sh", lines.joinToString("\n", prefix = """echo '{"event":"started","protocol":1}'""" + "\n"))

    private companion object {
        const val SUCCEED = """echo '{"event":"finished","outcome":"success"}'"""
    }
}
