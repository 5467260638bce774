package io.antigen.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** A running binary. It lives as long as its stdin is open, so it ends even when the build is killed. */
public final class Run implements AutoCloseable {
    private static final String PROTOCOL = "1";
    private static final String STDERR_FILE = "stderr.txt";
    private static final int STDERR_LINES = 50;
    private static final long POLL_MILLIS = 100;

    // Gradle kills a daemon whose cancelled build has not ended within ten seconds.
    private static final long GRACE_SECONDS = 7;

    private final Executable executable;
    private final Process process;
    private final PrivateFolder folder;
    private final BuildLog log;
    private final BlockingQueue<String> lines = new LinkedBlockingQueue<>();

    // Reading a pipe cannot be interrupted, and an interrupt is how a build cancels its work.
    private final Thread reader = new Thread(this::readLines, "antigen events");

    private Run(Executable executable, Process process, PrivateFolder folder, BuildLog log) {
        this.executable = executable;
        this.process = process;
        this.folder = folder;
        this.log = log;
    }

    /** The run deletes the folder when it is closed. */
    public static Run start(Executable executable, Invocation invocation, PrivateFolder folder, BuildLog log)
            throws InterruptedException {
        ProcessBuilder builder = new ProcessBuilder()
                .directory(invocation.project().toFile())
                .redirectError(folder.path().resolve(STDERR_FILE).toFile());
        builder.environment().putAll(invocation.environment());
        Run run = new Run(executable, executable.launch(builder, invocation.arguments()), folder, log);
        run.reader.setDaemon(true);
        run.reader.start();
        return run;
    }

    /** Shows all events. Fails on an error, and if it is a gate, on a missed goal. */
    public void awaitEnd(boolean isGate) throws InterruptedException {
        Event finished = showUpTo("finished");
        if (!isGate && finished.get("outcome").equals("below_goal")) return;
        if (!finished.get("outcome").equals("success")) throw failure(finished);
        if (!hasExited() || process.exitValue() != 0) throw crash("after it had reported success");
    }

    /** Shows events up to the first of this kind, and fails when the run ends without one. */
    public void await(String kind) throws InterruptedException {
        showUpTo(kind);
    }

    /** Asks the binary to stop, then kills whatever is left of it and its children. */
    @Override
    public synchronized void close() {
        boolean wasInterrupted = Thread.interrupted();
        List<ProcessHandle> children = process.descendants().toList();
        try {
            process.getOutputStream().close();
            hasExited();
        } catch (IOException | InterruptedException cannotWait) {
            wasInterrupted |= cannotWait instanceof InterruptedException;
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.toHandle().destroyForcibly();
            children.forEach(ProcessHandle::destroyForcibly);
            folder.close();
            if (wasInterrupted) Thread.currentThread().interrupt();
        }
    }

    private Event showUpTo(String kind) throws InterruptedException {
        while (true) {
            Event event = nextEvent();
            if (event.kind().equals("started")) requireKnownProtocol(event.get("protocol"));
            log.show(event);
            if (event.kind().equals(kind)) return event;
            if (event.kind().equals("finished")) throw failure(event);
        }
    }

    private void readLines() {
        try {
            process.inputReader(UTF_8).lines().forEach(lines::add);
        } catch (UncheckedIOException closed) {
            // The output ends here, and a missing result is reported by the thread that waits for it.
        }
    }

    private Event nextEvent() throws InterruptedException {
        String line = null;
        while (line == null && process.isAlive()) line = lines.poll(POLL_MILLIS, MILLISECONDS);
        // Bounded, since a child that outlives the binary may hold the pipe open.
        if (line == null && lines.isEmpty()) reader.join(SECONDS.toMillis(1));
        if (line == null) line = lines.poll();
        if (line == null) throw crash("without a result");
        return Event.parse(line);
    }

    private boolean hasExited() throws InterruptedException {
        return process.waitFor(GRACE_SECONDS, SECONDS);
    }

    private void requireKnownProtocol(String protocol) {
        if (protocol.equals(PROTOCOL)) return;
        throw new AntigenFailure(
                "The antigen binary speaks protocol %s, but this plugin speaks %s. ".formatted(protocol, PROTOCOL)
                        + "Use a binary of the plugin's version, or remove the " + executable.ownProperty() + ".");
    }

    private static AntigenFailure failure(Event finished) {
        String message = finished.get("message");
        return new AntigenFailure(
                message.isEmpty() ? "antigen ended early with the outcome " + finished.get("outcome") + "." : message);
    }

    private AntigenFailure crash(String moment) throws InterruptedException {
        String ending = hasExited() ? "exited with code " + process.exitValue() : "did not exit";
        return new AntigenFailure("antigen %s %s. %s".formatted(ending, moment, describeErrorOutput()));
    }

    private String describeErrorOutput() {
        try {
            byte[] bytes = Files.readAllBytes(folder.path().resolve(STDERR_FILE));
            List<String> all = new String(bytes, UTF_8).lines().toList();
            List<String> last = all.subList(Math.max(0, all.size() - STDERR_LINES), all.size());
            return last.isEmpty() ? "It printed no error." : "Its error output:\n" + String.join("\n", last);
        } catch (IOException error) {
            return "Its error output cannot be read: " + error;
        }
    }
}
