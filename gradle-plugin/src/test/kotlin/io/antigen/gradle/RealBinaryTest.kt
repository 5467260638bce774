package io.antigen.gradle

import org.assertj.core.api.Assertions.assertThat
import org.gradle.testkit.runner.TaskOutcome
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.io.TempDir
import java.io.File

/** The plugin with the binary from its own jar, against a real server. */
class RealBinaryTest {
    @TempDir
    lateinit var tempDir: File

    @Test
    fun `a proven suite passes under plain test, with the server started and stopped`() {
        val project = Fixture("library", tempDir, NEWEST_GRADLE)

        assertThat(project.succeeds("generateAITests", "test").output)
            .containsSubsequence("=== Attempt 1/", "=== SUCCESS ===", "src/test/java/generated/BookApiTest.java")
        assertThat(project.file("fault_simulation_report.json")).content().contains("/books/{bookId}")
        assertEnded(project.startedPids())

        project.file("pids").delete()
        project.file("build/test-results").deleteRecursively()
        assertThat(project.succeeds("test").task(":test")?.outcome).isEqualTo(TaskOutcome.SUCCESS)
        assertThat(project.file("build/test-results/test/TEST-generated.BookApiTest.xml"))
            .content().contains("<testcase", """skipped="0" failures="0" errors="0"""")
        assertEnded(project.startedPids())

        val again = project.succeeds("test")
        assertThat(again.output).contains("Reusing configuration cache")
        assertThat(again.task(":test")?.outcome).isEqualTo(TaskOutcome.UP_TO_DATE)
        assertThat(project.startedPids()).hasSize(1)
    }

    @Test
    fun `a suite that checks no body fails the build, also with no launcher declared`() {
        val project = Fixture("library", tempDir, OLDEST_GRADLE)
        project.dropLines("build.gradle", containing = "junit-platform-launcher")
        project.write(
            "src/test/java/StatusOnlyTest.java",
            """
            class StatusOnlyTest {
                @org.junit.jupiter.api.Test
                void listsBooks() {
                    io.restassured.RestAssured.get(System.getenv("API_BASE_URL") + "/books").then().statusCode(200);
                }
            }
            """,
        )

        val result = project.fails("simulateFaults")

        assertThat(result.task(":simulateFaults")?.outcome).isEqualTo(TaskOutcome.FAILED)
        assertThat(result.output).contains("Fault Detection Rate: 0.0%")
        assertEnded(project.startedPids())
    }

    @Test
    fun `MetaTest's switch judges the JUnit 4 tests that were asked for, and only reports`() {
        val project = Fixture("library", tempDir, OLDEST_GRADLE)
        project.dropLines("build.gradle", containing = "org.junit")
        project.dropLines("build.gradle", containing = "useJUnitPlatform")
        project.append("build.gradle", "dependencies { testImplementation 'junit:junit:4.13.2' }")
        project.write(
            "src/test/java/OldTest.java",
            """
            public class OldTest {
                @org.junit.Test
                public void listsBooks() {
                    io.restassured.RestAssured.get(System.getenv("API_BASE_URL") + "/books").then().statusCode(200);
                }

                @org.junit.Test
                public void fails() {
                    org.junit.Assert.fail();
                }
            }
            """,
        )
        val report = project.file("fault_simulation_report.json")

        project.succeeds("test", "--tests", "*.listsBooks", "-DrunWithMetatest=false")
        assertThat(project.fails("test", "-DrunWithMetatest=true").output).doesNotContain("State 2")
        assertThat(report).doesNotExist()

        assertThat(project.succeeds("test", "--tests", "*.listsBooks", "-DrunWithMetatest=true").output)
            .containsSubsequence("Fault Detection Rate: 0.0%", "Tests:       1,")
        report.copyTo(project.file("baseline.json"))
        assertThat(project.succeeds("simulateFaults", "--tests", "listsBooks", "--baseline", "baseline.json").output)
            .contains("0 better, 0 worse")
        assertEnded(project.startedPids())
    }

    @Test
    fun `mistakes in the set-up are explained by the binary, not by a stack trace`() {
        val project = Fixture("library", tempDir, OLDEST_GRADLE)

        project.dropLines("build.gradle", containing = "rest-assured")
        project.dropLines("build.gradle", containing = "assertj")
        assertThat(project.fails("generateAITests").output)
            .containsPattern("testImplementation.+io.rest-assured:rest-assured")
            .containsPattern("testImplementation.+org.assertj:assertj-core")

        project.file("api-spec.yaml").delete()
        assertThat(project.fails("generateAITests").reason).contains("api-spec.yaml").doesNotContain("input file")

        project.write("antigen.yml", "spec: [api-spec.yaml")
        assertThat(project.fails("generateAITests").reason).contains("antigen.yml").doesNotContain("snakeyaml")

        project.file("antigen.yml").delete()
        assertThat(project.fails("generateAITests").output).contains("antigen.yml", "hint:")

        project.succeeds("initAntigen", "--base-url", "http://localhost:8080")
        assertThat(project.file("antigen.yml")).content().contains("\nbaseUrl: http://localhost:8080\n")
    }

    @Test
    fun `unit tests are written, run by the same build, and leave no debt`() {
        val project = Fixture("library", tempDir, NEWEST_GRADLE)
        project.file("antigen.yml").delete()
        project.write(
            "src/main/java/library/Fine.java",
            "package library; class Fine { static int of(int days) { return days > 14 ? days - 14 : 0; } }",
        )
        val scope = arrayOf("--target", "Fine", "--tier", "light")

        val written = project.succeeds("generateUnitTests", *scope, "--author", "builtin", "test", "testDebt", *scope)

        assertThat(written.output).containsSubsequence("FineTest.java", ":test", ":testDebt", "100.0%")
        assertThat(project.file("build/test-results/test/TEST-library.FineTest.xml"))
            .content().contains("<testcase", """skipped="0" failures="0" errors="0"""")
    }

    @Test
    fun `cancelling leaves no process and no half-written suite`() {
        val project = Fixture("library", tempDir, NEWEST_GRADLE)

        project.assertCancelEnds("generateAITests", cue = "State 3") {
            val server = ProcessHandle.of(project.startedPids().single()).get()
            val antigen = server.parent().get()
            assertThat(antigen.info().commandLine().get()).contains("antigen generate")
            (antigen.descendants().toList() + antigen).map { it.pid() }
        }

        assertThat(project.file("src/test/java/generated/BookApiTest.java")).doesNotExist()
    }
}
