package io.antigen.maven;

@Goal(name = "unit", description = "Writes unit tests and proves them by coverage and mutants.")
public final class UnitMojo extends CodeMojo {
    @Parameter(option = "--threshold", description = "The percentage of each file's lines to cover.")
    String threshold;

    @Parameter(option = "--mutation-threshold", description = "The percentage of mutants to kill.")
    String mutationThreshold;

    @Parameter(option = "--author", description = "Who writes the tests, such as builtin.")
    String author;

    @Parameter(option = "--loop", description = "How many rounds a model may have.")
    String loop;

    @Parameter(option = "--step", description = "Runs one phase: analyze, strategize, generate or validate.")
    String step;

    @Parameter(option = "--validate-only", description = "Adds tests only where the goal is missed.")
    boolean validateOnly;

    @Parameter(option = "--check-env", description = "Says which test libraries are missing.")
    boolean checkEnv;
}
