package {{ package }};

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Lets a test have the server to itself, among all runs of the suite on this machine. Each test locks one byte of a
 * file, and one that runs alone locks them all.
 */
final class ServerLock {
    private static final long BYTES = 1L << 30;

    private final URI server;
    private FileChannel file;

    ServerLock(URI server) {
        this.server = server;
    }

    void share() {
        take(ThreadLocalRandom.current().nextLong(1, BYTES), 1);
    }

    void takeAlone() {
        release();
        take(1, BYTES);
    }

    void release() {
        try {
            if (file != null) {
                file.close();
            }
            file = null;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private void take(long start, long length) {
        if (file != null) {
            return;
        }
        String name = "api-tests-%x.lock".formatted((System.getProperty("user.name") + server.getAuthority()).hashCode());
        try {
            file = FileChannel.open(Path.of(System.getProperty("java.io.tmpdir"), name), CREATE, WRITE);
            // The first byte is the queue: while one test waits to be alone, no other starts.
            FileLock queue = await(0, 1);
            await(start, length);
            queue.release();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private FileLock await(long start, long length) throws IOException {
        while (true) {
            try {
                return file.lock(start, length, false);
            } catch (OverlappingFileLockException heldInThisJvm) {
                Pace.sleep(Duration.ofMillis(5));
            }
        }
    }
}
