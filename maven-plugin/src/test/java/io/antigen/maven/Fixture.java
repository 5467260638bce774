package io.antigen.maven;

import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A project that the real Maven builds with the published plugin. Its own mvn is not the one on the PATH. */
record Fixture(Path dir, Path repository) {
    static final Path FIXTURES = Path.of("src/test/fixtures").toAbsolutePath();
    static final Optional<Path> MAVEN = Stream.of(System.getenv("PATH").split(File.pathSeparator))
            .map(folder -> Path.of(folder, "mvn"))
            .filter(Files::isExecutable)
            .findFirst();

    static Fixture of(Path parent, Path repository, Path... sources) throws IOException {
        Fixture project = new Fixture(parent.toRealPath().resolve("my project"), repository);
        for (Path source : sources) {
            try (Stream<Path> files = Files.walk(source)) {
                for (Path file : files.filter(Files::isRegularFile).toList()) {
                    Path copy = project.dir.resolve(source.relativize(file));
                    Files.createDirectories(copy.getParent());
                    Files.copy(file, copy, COPY_ATTRIBUTES);
                }
            }
        }
        Files.copy(FIXTURES.resolve("settings.xml"), project.file("my settings.xml"));
        for (String other : List.of("other/mvn", "mvnw")) {
            project.write(other, "#!/bin/sh\necho 'Another Maven was run.'\nexit 1\n").toFile().setExecutable(true);
        }
        return project;
    }

    Path file(String path) {
        return dir.resolve(path);
    }

    Path write(String path, String text) throws IOException {
        Files.createDirectories(file(path).getParent());
        return Files.writeString(file(path), text);
    }

    String succeeds(String... arguments) throws Exception {
        return outputOf(start(arguments), 0);
    }

    String fails(String... arguments) throws Exception {
        return outputOf(start(arguments), 1);
    }

    String output() throws IOException {
        return Files.readString(file("output.log"));
    }

    Process start(String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(MAVEN.orElseThrow().toString(), "-B", "-ntp"));
        command.addAll(List.of("-s", "my settings.xml", "-Dmaven.repo.local=" + repository));
        command.add("-Dantigen.unpackDir=" + file("unpacked"));
        command.add("-Dantigen.version=" + System.getProperty("plugin.version"));
        command.addAll(List.of(arguments));
        ProcessBuilder builder = new ProcessBuilder(command).directory(dir.toFile()).redirectErrorStream(true);
        builder.environment().putAll(Map.of(
                "PATH", file("other") + File.pathSeparator + System.getenv("PATH"),
                "MAVEN_OPTS", System.getenv().getOrDefault("MAVEN_OPTS", "") + " -XX:TieredStopAtLevel=1",
                "PLUGIN_REPOSITORY", System.getProperty("plugin.repository"),
                "USER_REPOSITORY", Path.of(System.getProperty("user.home"), ".m2", "repository").toUri().toString()));
        return builder.redirectOutput(file("output.log").toFile()).start();
    }

    String outputOf(Process maven, int exitCode) throws Exception {
        if (!maven.waitFor(5, MINUTES)) maven.destroy();
        assertThat(maven.waitFor()).describedAs(output()).isEqualTo(exitCode);
        return output();
    }
}
