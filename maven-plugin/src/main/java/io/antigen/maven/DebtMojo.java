package io.antigen.maven;

@Goal(name = "debt", description = "Ranks the code that is untested or weakly tested.")
public final class DebtMojo extends CodeMojo {}
