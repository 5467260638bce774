package io.antigen.maven;

/** A command whose subject is an API. */
abstract class ApiMojo extends CommandMojo {
    @Parameter(option = "--threshold", description = "The share of faults to catch: 0.9 or 90%.")
    String threshold;

    @Parameter(option = "--behaviour-threshold", description = "The share of behaviour faults to catch: 0.8 or 80%.")
    String behaviourThreshold;

    @Parameter(option = "--fresh", description = "Reuses no verdict of an earlier run.")
    boolean fresh;

    @Parameter(option = "--fail-on-findings", description = "Fails if a finding is not waived.")
    boolean failOnFindings;
}
