package io.antigen.maven;

import io.antigen.launcher.AntigenFailure;
import io.antigen.launcher.BuildLog;
import io.antigen.launcher.Executable;
import io.antigen.launcher.Invocation;
import io.antigen.launcher.PrivateFolder;
import io.antigen.launcher.Run;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.plugin.AbstractMojo;
import org.apache.maven.plugin.MojoExecution;
import org.apache.maven.plugin.MojoExecutionException;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.project.MavenProject;

/** Runs one command of the binary, and fails the build unless it meets its goal. */
abstract class CommandMojo extends AbstractMojo {
    @FromMaven("${session}")
    MavenSession session;

    @FromMaven("${project}")
    MavenProject project;

    @FromMaven("${mojoExecution}")
    MojoExecution execution;

    @Parameter(description = "An antigen executable to use in place of the plugin's own.")
    File binary;

    @Parameter(description = "Where the binary is unpacked. Programs must be allowed to run there.")
    File unpackDir;

    @Parameter(description = "Skips the goal.")
    boolean skip;

    /** Of the modules that the goal is asked of, those to run it in. One run covers the modules below it. */
    List<MavenProject> choose(List<MavenProject> asked) throws MojoFailureException {
        return Modules.topmost(asked);
    }

    @Override
    public void execute() throws MojoExecutionException, MojoFailureException {
        if (skip || InnerMaven.isThisOne()) {
            getLog().info(skip ? "Skipped, as antigen.skip is set." : "Skipped, as Antigen started this build.");
            return;
        }
        List<MavenProject> chosen = choose(Modules.asked(session, project, execution));
        if (!chosen.contains(project)) {
            getLog().info("This goal runs in " + Modules.names(chosen) + ".");
            return;
        }
        try {
            // Each run compiles the whole build, so two modules of a parallel build must take turns.
            synchronized (CommandMojo.class) {
                run();
            }
        } catch (AntigenFailure failure) {
            throw new MojoFailureException(failure.getMessage());
        } catch (IOException error) {
            throw new MojoExecutionException("Cannot write into %s: %s. Set the Maven property %s to another folder."
                    .formatted(unpackDir(), error, Executable.UNPACK_DIR_PROPERTY));
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
            throw new MojoExecutionException("antigen was cancelled.", interrupt);
        }
    }

    private void run() throws IOException, InterruptedException {
        Executable executable = new Executable("Maven", binary == null ? null : binary.toPath(), unpackDir());
        BuildLog log = new BuildLog(getLog()::info, getLog()::warn, getLog()::error);
        try (PrivateFolder folder = PrivateFolder.create(unpackDir());
                Run run = Run.start(executable, invocation(folder), folder, log)) {
            // Ctrl-C ends Maven's JVM, and interrupts no goal.
            Thread stop = new Thread(run::close, "antigen stop");
            Runtime.getRuntime().addShutdownHook(stop);
            try {
                run.awaitEnd(true);
            } finally {
                removeShutdownHook(stop);
            }
        }
    }

    private Invocation invocation(PrivateFolder folder) throws IOException {
        List<String> options = new ArrayList<>(List.of("--build-tool=maven"));
        options.addAll(Parameters.options(this));
        List<String> ownProperties =
                Parameters.marked(Parameter.class, getClass()).stream().map(Parameters::property).toList();
        InnerMaven maven = new InnerMaven(session.getRequest(), ownProperties);
        return new Invocation(execution.getGoal(), Modules.folder(project), options, maven.install(folder.path()));
    }

    // Not the temporary folder, which hardened hosts mount as noexec.
    private Path unpackDir() {
        return unpackDir == null ? Path.of(System.getProperty("user.home"), ".m2", "antigen") : unpackDir.toPath();
    }

    private static void removeShutdownHook(Thread hook) {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException shuttingDown) {
            // The hook is running.
        }
    }
}
