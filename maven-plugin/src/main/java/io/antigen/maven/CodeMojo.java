package io.antigen.maven;

import java.util.List;

/** A command whose subject is the project's main code. */
abstract class CodeMojo extends CommandMojo {
    @Parameter(option = "--target", description = "Source files, folders, classes or packages.")
    List<String> target;

    @Parameter(option = "--exclude", description = "Files or classes to leave out, as globs.")
    List<String> exclude;

    @Parameter(option = "--changed", description = "Only the changed files: uncommitted, staged, or a Git ref.")
    String changed;

    @Parameter(option = "--tier", description = "light, standard or thorough.")
    String tier;

    @Parameter(option = "--tests", description = "Of the tests that are there, counts only these.")
    List<String> tests;

    @Parameter(option = "--baseline", description = "An earlier report: fails only on mutants that did not live then.")
    String baseline;
}
