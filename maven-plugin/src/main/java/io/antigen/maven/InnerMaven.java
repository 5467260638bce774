package io.antigen.maven;

import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.maven.execution.MavenExecutionRequest;

/**
 * The Maven that the binary asks for the project's facts: this installation, with this build's options. It is a script,
 * since MAVEN_ARGS is unknown before Maven 3.9 and cannot hold a space.
 *
 * @param ownProperties the goal's parameters, which mean nothing to the project's tests
 */
record InnerMaven(MavenExecutionRequest outer, List<String> ownProperties) {
    private static final String VARIABLE = "ANTIGEN_INNER_MAVEN";
    private static final boolean IS_WINDOWS = File.separatorChar == '\\';
    private static final String PROGRAM = IS_WINDOWS ? "mvn.cmd" : "mvn";

    /** A goal that is bound to an early phase would else start itself without end. */
    static boolean isThisOne() {
        return System.getenv(VARIABLE) != null;
    }

    /** Writes the script, and gives the variables with which the binary finds it. */
    Map<String, String> install(Path folder) throws IOException {
        Path script = Files.writeString(folder.resolve(PROGRAM), IS_WINDOWS ? batchFile() : shellScript());
        script.toFile().setExecutable(true);
        // Windows spells it Path, and a second spelling would be a second variable.
        String pathName = System.getenv().keySet().stream()
                .filter(name -> IS_WINDOWS && name.equalsIgnoreCase("PATH"))
                .findFirst()
                .orElse("PATH");
        String path = folder + File.pathSeparator + System.getenv().getOrDefault(pathName, "");
        return Map.of(VARIABLE, script.toString(), pathName, path);
    }

    // MAVEN_ARGS is cleared because the command already holds what it gave, and its paths may be relative.
    private String shellScript() {
        String command = command().stream().map(InnerMaven::quoteForShell).collect(joining(" "));
        return "#!/bin/sh\nunset MAVEN_ARGS\nexport JAVA_HOME=%s\nexec %s \"$@\"\n"
                .formatted(quoteForShell(System.getProperty("java.home")), command);
    }

    private String batchFile() {
        String command = command().stream().map(InnerMaven::quoteForBatch).collect(joining(" "));
        String javaHome = quoteForBatch("JAVA_HOME=" + System.getProperty("java.home"));
        return "@echo off\r\nchcp 65001 >nul\r\nset MAVEN_ARGS=\r\nset %s\r\n%s %%*\r\n".formatted(javaHome, command);
    }

    private List<String> command() {
        List<String> command = new ArrayList<>();
        command.add(Path.of(outer.getSystemProperties().getProperty("maven.home"), "bin", PROGRAM).toString());
        addFile(command, "--settings", outer.getUserSettingsFile());
        addFile(command, "--global-settings", outer.getGlobalSettingsFile());
        addFile(command, "--toolchains", outer.getUserToolchainsFile());
        addFile(command, "--global-toolchains", outer.getGlobalToolchainsFile());
        if (outer.isOffline()) command.add("--offline");
        Stream.concat(outer.getActiveProfiles().stream(), outer.getInactiveProfiles().stream().map(id -> "!" + id))
                .forEach(profile -> command.add("-P" + profile));
        outer.getUserProperties().forEach((name, value) -> {
            if (!ownProperties.contains(name) && !name.equals("maven.repo.local")) {
                command.add("-D" + name + "=" + value);
            }
        });
        command.add("-Dmaven.repo.local=" + outer.getLocalRepositoryPath().getAbsolutePath());
        return command;
    }

    private static void addFile(List<String> command, String option, File file) {
        if (file != null && file.isFile()) command.addAll(List.of(option, file.getAbsolutePath()));
    }

    private static String quoteForShell(String word) {
        return "'" + word.replace("'", "'\\''") + "'";
    }

    private static String quoteForBatch(String word) {
        return '"' + word.replace("%", "%%").replace("\"", "\"\"").replaceAll("(\\\\+)$", "$1$1") + '"';
    }
}
