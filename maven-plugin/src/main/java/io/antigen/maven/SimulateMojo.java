package io.antigen.maven;

import java.util.List;
import org.apache.maven.project.MavenProject;

@Goal(name = "simulate", description = "Judges the existing API tests by injecting faults into their responses.")
public final class SimulateMojo extends ApiMojo {
    @Parameter(option = "--tests", description = "Judges only these tests, such as UserApiTest or *.creates*.")
    List<String> tests;

    @Parameter(option = "--baseline", description = "An earlier report: fails only on faults that did not escape then.")
    String baseline;

    @Parameter(option = "--test-task", description = "Whose tests are judged: test for Surefire's, or failsafe.")
    List<String> testTask;

    @Override
    List<MavenProject> choose(List<MavenProject> asked) {
        return Modules.topmost(Modules.configured(asked));
    }
}
