package io.antigen.worker;

import java.io.EOFException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** Compiles and runs tests on request. It uses nothing but the JDK and the project's own JUnit. */
public final class Worker {
    /** Tests that never stop their servers or clients leave threads behind, run after run. */
    private static final int MAX_THREADS = 500;

    private Worker() {}

    public static void main(String[] arguments) {
        serve();
    }

    /** Never returns. It halts rather than exits, so that no thread or shutdown hook of a test can hold it up. */
    public static void serve() {
        PrintStream errors = System.err;
        ProcessHandle.current().parent().ifPresent(parent -> parent.onExit().thenRun(() -> halt(1)));
        try {
            Router router = new Router();
            router.interceptChannels();
            Trust.install(System.getenv("ANTIGEN_WORKER_AUTHORITY"));
            Channel channel = Channel.connect(System.getenv("ANTIGEN_WORKER_CONTROL"));
            String policy = System.getenv("ANTIGEN_WORKER_FENCE");
            if (policy != null) {
                // The class is compiled only for a JDK that has a security manager.
                Class.forName("io.antigen.worker.Fence")
                        .getDeclaredMethod("install", String.class, Router.class)
                        .invoke(null, policy, router);
            }
            Output output = new Output();
            PrintStream printed = new PrintStream(output, false, StandardCharsets.UTF_8);
            System.setOut(printed);
            System.setErr(printed);
            answer(channel, new TestRunner(channel, router, output));
        } catch (EOFException closed) {
            halt(0);
        } catch (Throwable fatal) {
            fatal.printStackTrace(errors);
            halt(1);
        }
    }

    private static void answer(Channel channel, TestRunner runner) throws Exception {
        while (true) {
            List<String> command = channel.receive();
            List<String> arguments = command.subList(1, command.size());
            switch (command.get(0)) {
                case "compile" -> SuiteCompiler.compile(arguments, channel);
                case "run" -> runner.run(arguments);
                case "warm up" -> runner.warmUp();
                default -> throw new IllegalArgumentException("Unknown command " + command.get(0));
            }
            channel.send(Thread.activeCount() > MAX_THREADS ? "worn" : "done");
        }
    }

    private static void halt(int status) {
        Runtime.getRuntime().halt(status);
    }
}
