package io.antigen.tools;

import io.antigen.worker.Channel;
import java.io.EOFException;
import java.nio.file.Path;
import java.util.List;

/** A warm JVM that compiles and reads class files on request. It runs none of the project's code. */
public final class Tools {
    private Tools() {}

    public static void main(String[] ignored) throws Exception {
        Channel channel = Channel.connect(System.getenv("ANTIGEN_WORKER_CONTROL"));
        try {
            while (true) {
                List<String> command = channel.receive();
                List<String> arguments = command.subList(1, command.size());
                switch (command.get(0)) {
                    case "java" -> Compilers.java(arguments, channel);
                    case "kotlin" -> Compilers.kotlin(arguments, channel);
                    case "fence" -> FencePatch.write(Path.of(arguments.get(0)));
                    case "classes" -> ClassFiles.list(arguments, channel);
                    case "describe" -> ClassFiles.describe(arguments, channel);
                    case "coverage" -> Coverage.analyze(arguments, channel);
                    case "made" -> CompilerMade.find(arguments, channel);
                    case "mutant" -> Mutants.write(arguments, channel);
                    case "initializing" -> Mutants.findInitializing(arguments, channel);
                    case "modules" -> Modules.resolve(arguments, channel);
                    default -> throw new IllegalArgumentException("Unknown command " + command.get(0));
                }
                channel.send("done");
            }
        } catch (EOFException closed) {
            Runtime.getRuntime().halt(0);
        }
    }
}
