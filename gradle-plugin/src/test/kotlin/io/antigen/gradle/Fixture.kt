package io.antigen.gradle

import org.assertj.core.api.Assertions.assertThat
import org.assertj.core.api.Assertions.assertThatThrownBy
import org.gradle.testkit.runner.BuildResult
import org.gradle.testkit.runner.GradleRunner
import org.gradle.tooling.BuildCancelledException
import org.gradle.tooling.GradleConnector
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.ValueSource
import java.io.ByteArrayOutputStream
import java.io.File
import java.util.concurrent.CompletableFuture
import java.util.concurrent.TimeUnit.MINUTES
import java.util.concurrent.TimeUnit.SECONDS

const val OLDEST_GRADLE = "8.11.1"
const val NEWEST_GRADLE = "9.3.1"

@ParameterizedTest(name = "on Gradle {0}")
@ValueSource(strings = [OLDEST_GRADLE, NEWEST_GRADLE])
annotation class OnEachGradle

/** A copy of a project in src/test/fixtures, built with the published plugin and the configuration cache. */
class Fixture(name: String, parent: File, private val gradleVersion: String) {
    val dir: File = parent.canonicalFile.resolve("my $name")

    init {
        File("src/test/fixtures", name).copyRecursively(dir)
        file("antigen.sh").setExecutable(true)
        write(
            "settings.gradle",
            """
            pluginManagement {
                plugins { id 'io.antigen' version '${System.getProperty("plugin.version")}' }
                repositories {
                    maven { url = uri('${System.getProperty("plugin.repository")}') }
                    mavenCentral()
                }
            }
            """,
        )
    }

    fun file(path: String) = dir.resolve(path)

    fun write(path: String, text: String) = file(path).apply { parentFile.mkdirs() }.writeText(text.trimIndent() + "\n")

    fun append(path: String, text: String) = file(path).appendText(text.trimIndent() + "\n")

    fun dropLines(path: String, containing: String) =
        write(path, file(path).readLines().filterNot { containing in it }.joinToString("\n"))

    fun succeeds(vararg arguments: String, environment: Map<String, String> = emptyMap()): BuildResult =
        runner(arguments).apply { if (environment.isNotEmpty()) withEnvironment(System.getenv() + environment) }.build()

    fun fails(vararg arguments: String): BuildResult = runner(arguments).buildAndFail()

    /** The processes that have noted their start in the file "pids". */
    fun startedPids() = file("pids").takeIf { it.exists() }?.readLines().orEmpty().map { it.toLong() }

    /** Cancels [task] once it prints [cue], and checks that the processes that [watched] gives by then all end. */
    fun assertCancelEnds(task: String, cue: String, watched: () -> List<Long>) {
        val connector = GradleConnector.newConnector()
            .forProjectDirectory(dir)
            .useInstallation(installation())
            .useGradleUserHomeDir(TEST_KIT_DIR)
        val cancellation = GradleConnector.newCancellationTokenSource()
        val output = ByteArrayOutputStream()
        try {
            val launcher = connector.connect().newBuild()
                .withArguments(task, "--configuration-cache")
                .withCancellationToken(cancellation.token())
                .setStandardOutput(output)
                .setStandardError(output)
            val build = CompletableFuture.runAsync { launcher.run() }
            val deadline = System.nanoTime() + MINUTES.toNanos(3)
            while (cue !in output.toString() && !build.isDone && System.nanoTime() < deadline) Thread.sleep(20)
            assertThat(output.toString()).contains(cue)
            val pids = watched()

            cancellation.cancel()

            assertThatThrownBy { build.get(1, MINUTES) }.hasCauseInstanceOf(BuildCancelledException::class.java)
            // Before disconnecting: the end of the daemon would close their stdin too.
            assertEnded(pids)
        } finally {
            connector.disconnect()
        }
    }

    // TestKit cannot cancel a build, so it only tells where its Gradle is.
    private fun installation(): File {
        write("home.gradle", "println 'home=' + gradle.gradleHomeDir")
        val output = succeeds("help", "--init-script", "home.gradle").output
        return File(output.substringAfter("home=").lineSequence().first())
    }

    private fun runner(arguments: Array<out String>) = GradleRunner.create()
        .withGradleVersion(gradleVersion)
        .withTestKitDir(TEST_KIT_DIR)
        .withProjectDir(dir)
        .withArguments(*arguments, "--configuration-cache", "--warning-mode=fail", SHORT_LIVED_DAEMON)

    private companion object {
        // The tests are over before the optimising compiler would pay off.
        const val SHORT_LIVED_DAEMON = "-Dorg.gradle.jvmargs=-Xmx512m -XX:MaxMetaspaceSize=384m -XX:TieredStopAtLevel=1"
        val TEST_KIT_DIR = File(System.getProperty("testkit.dir"))
    }
}

fun assertEnded(pids: List<Long>) {
    assertThat(pids).isNotEmpty()
    val deadline = System.nanoTime() + SECONDS.toNanos(2)

    // A killed orphan that nothing has reaped yet counts as alive, but has no command.
    fun running() = pids.mapNotNull { pid -> ProcessHandle.of(pid).flatMap { it.info().commandLine() }.orElse(null) }
    while (running().isNotEmpty() && System.nanoTime() < deadline) Thread.sleep(20)
    assertThat(running()).describedAs("processes left behind").isEmpty()
}

/** What Gradle shows as the reason for a failed build. */
val BuildResult.reason get() = output.substringAfter("* What went wrong:", "").substringBefore("* Try:")
