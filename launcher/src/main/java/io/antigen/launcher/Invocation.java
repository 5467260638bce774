package io.antigen.launcher;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One command of the binary on one project. The environment is added to the build's own. */
public record Invocation(String command, Path project, List<String> options, Map<String, String> environment) {
    List<String> arguments() {
        Stream<String> first = Stream.of(command, "--project", project.toString(), "--format", "json", "--watch-stdin");
        return Stream.concat(first, options.stream()).toList();
    }
}
