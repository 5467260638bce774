package io.antigen.maven;

import static io.antigen.maven.Fixture.FIXTURES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@DisabledOnOs(value = OS.WINDOWS, disabledReason = "The fixtures have shell scripts")
class MavenPluginTest {
    private static final Path LIBRARY = Path.of("../gradle-plugin/src/test/fixtures/library");

    @TempDir
    static Path repository;

    @TempDir
    Path tempDir;

    @BeforeAll
    static void requireMaven() {
        assumeTrue(Fixture.MAVEN.isPresent() || System.getenv("CI") != null, "mvn is not on the PATH");
    }

    @Test
    void generateProvesASuiteAndAMissedGoalFailsTheBuild() throws Exception {
        Fixture project = Fixture.of(tempDir, repository, LIBRARY, FIXTURES.resolve("library"));
        project.write("src/test/java/StatusOnlyTest.java", """
                class StatusOnlyTest {
                    @org.junit.jupiter.api.Test
                    void listsBooks() {
                        io.restassured.RestAssured.get(System.getenv("API_BASE_URL") + "/books").then().statusCode(200);
                    }
                }
                """);

        assertThat(project.succeeds("antigen:generate", "-Papi", "-Dassertj.version=3.27.7"))
                .containsSubsequence("[INFO] === Attempt 1/", "=== SUCCESS ===", "src/test/java/generated/BookApi");
        assertThat(project.file("target/antigen/index.html")).content().contains("The goal is met.");

        String missed = project.fails("antigen:simulate", "-Papi", "-Dassertj.version=3.27.7",
                "-Dantigen.tests=StatusOnlyTest", "-Dantigen.threshold=40%");
        assertThat(missed).containsSubsequence("Fault Detection Rate: 0.0%", "BUILD FAILURE", ":simulate", "40");
    }

    @Test
    void eachGoalRunsOnceInAReactorAndTheInnerMavenHasTheOuterOnesOptions() throws Exception {
        Fixture project = Fixture.of(tempDir, repository, FIXTURES.resolve("reactor"));
        String awkward = "it's $HOME, \"quoted\"";

        project.succeeds("antigen:generate", "antigen:simulate", "antigen:unit",
                "-Dantigen.fresh", "-Dantigen.accept=false", "-Dantigen.target=Cart,a b");
        project.succeeds("validate", "--offline", "-P!slow", "-Ddepth=" + awkward, "-Dantigen.changed=main");

        assertThat(Files.readAllLines(project.file("runs"))).containsExactly(
                "unit in my project: --target=Cart --target=a b",
                "generate in api: --fresh",
                "simulate in api: --fresh",
                "debt in my project: --changed=main --tier=" + awkward);
        assertThat(project.file("inner.log")).content()
                .contains("Reading user settings from " + project.file("my settings.xml"))
                .contains("Using local repository at " + repository)
                .contains("tier = " + awkward, "Skipped, as Antigen started this build.");
        assertThat(project.file("script")).content().contains("--offline", "-P!slow").doesNotContain(".changed");
        assertThat(project.file("unpacked")).isEmptyDirectory();
    }

    @Test
    @Timeout(120)
    void endingMavenStopsTheBinaryAndKillsItsChildren() throws Exception {
        Fixture project = Fixture.of(tempDir, repository, FIXTURES.resolve("reactor"));
        Process maven = project.start("antigen:init");
        Matcher waiting = Pattern.compile("waiting in (\\d+)\n").matcher("");
        while (!waiting.reset(project.output()).find() && maven.isAlive()) Thread.sleep(50);

        maven.destroy();

        project.outputOf(maven, 143);
        assertThat(project.file("stopped")).exists();
        // A killed orphan that nothing has reaped yet counts as alive, but has no command.
        assertThat(ProcessHandle.of(Long.parseLong(waiting.group(1))).flatMap(it -> it.info().command())).isEmpty();
        assertThat(project.file("unpacked")).isEmptyDirectory();
    }
}
