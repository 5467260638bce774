package io.antigen.maven;

import static java.util.stream.Collectors.joining;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.model.Plugin;
import org.apache.maven.plugin.MojoExecution;
import org.apache.maven.project.MavenProject;

/** Picks among the modules of a build. */
final class Modules {
    private Modules() {}

    /** Those in which Maven calls this execution: all that the command line selects, or all that bind it. */
    static List<MavenProject> asked(MavenSession session, MavenProject current, MojoExecution execution) {
        if (execution.getSource() == MojoExecution.Source.CLI) return session.getProjects();
        return session.getProjects().stream().filter(it -> it.equals(current) || binds(it, execution)).toList();
    }

    static List<MavenProject> topmost(List<MavenProject> modules) {
        return modules.stream().filter(it -> modules.stream().noneMatch(other -> gathers(other, it))).toList();
    }

    /** Those with an antigen.yml, or all if none has one. */
    static List<MavenProject> configured(List<MavenProject> modules) {
        List<MavenProject> configured = modules.stream().filter(Modules::isConfigured).toList();
        return configured.isEmpty() ? modules : configured;
    }

    static boolean isConfigured(MavenProject module) {
        return Files.exists(folder(module).resolve("antigen.yml"));
    }

    static Path folder(MavenProject module) {
        return module.getBasedir().toPath();
    }

    static String names(List<MavenProject> modules) {
        return modules.stream().map(MavenProject::getArtifactId).collect(joining(", "));
    }

    private static boolean gathers(MavenProject upper, MavenProject lower) {
        return !folder(upper).equals(folder(lower)) && folder(lower).startsWith(folder(upper));
    }

    private static boolean binds(MavenProject module, MojoExecution execution) {
        Plugin plugin = module.getPlugin(execution.getPlugin().getKey());
        return plugin != null && plugin.getExecutions().stream().anyMatch(it ->
                it.getId().equals(execution.getExecutionId())
                        && it.getGoals().contains(execution.getGoal())
                        && execution.getLifecyclePhase().equals(it.getPhase()));
    }
}
