package io.antigen.explorer;

import io.antigen.worker.Channel;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;

/** The built-in author's JVM. It runs the project's code behind the fence, one unit after another. */
public final class Explorer {
    private static final long INTERRUPT_AFTER = TimeUnit.SECONDS.toNanos(3);
    private static final long GIVE_UP_AFTER = TimeUnit.SECONDS.toNanos(6);

    private Explorer() {}

    public static void main(String[] ignored) throws IOException {
        PrintStream errors = System.err;
        Channel channel = Channel.connect(System.getenv("ANTIGEN_WORKER_CONTROL"));
        System.setIn(InputStream.nullInputStream());
        System.setOut(new PrintStream(OutputStream.nullOutputStream()));
        System.setErr(System.out);
        Thread main = Thread.currentThread();
        new Thread(() -> watch(main, channel)).start();
        System.setProperty("antigen.fence", "all");
        try {
            while (true) {
                new Recording(new Order(channel.receive()), channel).make();
                channel.send("done");
            }
        } catch (EOFException closed) {
            Runtime.getRuntime().halt(0);
        } catch (Throwable fatal) {
            fatal.printStackTrace(errors);
            Runtime.getRuntime().halt(1);
        }
    }

    /** Fuel ends a loop in the project's own code. This is for a wait, or a loop in a library. */
    private static void watch(Thread main, Channel channel) {
        try {
            while (true) {
                Thread.sleep(100);
                long started = Run.startedAt;
                Op op = Run.current;
                if (started == 0 || op == null) {
                    continue;
                }
                if (System.nanoTime() - started > GIVE_UP_AFTER) {
                    channel.send("stuck", op.label(), Arrays.toString(main.getStackTrace()));
                    Runtime.getRuntime().halt(0);
                } else if (System.nanoTime() - started > INTERRUPT_AFTER) {
                    op.isBanned = true;
                    main.interrupt();
                }
            }
        } catch (InterruptedException | IOException closed) {
            Runtime.getRuntime().halt(1);
        }
    }
}
