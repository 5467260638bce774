package io.antigen.maven;

import java.util.List;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.project.MavenProject;

@Goal(name = "generate", description = "Writes API tests from the spec and proves them by injecting faults.")
public final class GenerateMojo extends ApiMojo {
    @Parameter(option = "--accept", description = "The API was meant to change: rewrites the proved tests that fail.")
    boolean accept;

    /** A suite belongs in one module, so a run covers no other. */
    @Override
    List<MavenProject> choose(List<MavenProject> asked) throws MojoFailureException {
        List<MavenProject> configured = Modules.configured(asked);
        List<MavenProject> chosen = configured.stream().filter(it -> !it.getPackaging().equals("pom")).toList();
        if (chosen.size() == 1 || !chosen.isEmpty() && chosen.stream().allMatch(Modules::isConfigured)) return chosen;
        throw new MojoFailureException("No module that can hold tests has an antigen.yml. Write one in the module "
                + "that the tests belong in: mvn antigen:init -pl MODULE");
    }
}
