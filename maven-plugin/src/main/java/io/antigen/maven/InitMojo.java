package io.antigen.maven;

@Goal(name = "init", description = "Finds the OpenAPI file and writes a commented antigen.yml.")
public final class InitMojo extends CommandMojo {
    @Parameter(option = "--spec", description = "The API's OpenAPI file or its URL; by default it is searched for.")
    String spec;

    @Parameter(option = "--base-url", description = "Where the API runs.")
    String baseUrl;
}
