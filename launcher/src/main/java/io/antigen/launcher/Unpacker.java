package io.antigen.launcher;

import static io.antigen.launcher.Retrying.retrying;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;

/**
 * Puts an executable on disk once, in a folder named for its content. Builds may race: the file appears whole, by a
 * rename, and whoever wins wrote the same bytes.
 */
final class Unpacker {
    // Half of a SHA-256, which keeps paths short for Windows.
    private static final int DIGEST_BYTES = 16;

    private Unpacker() {}

    static synchronized Path unpack(byte[] content, Path parent, String name) throws IOException, InterruptedException {
        Path target = parent.resolve(digest(content)).resolve(name);
        if (holds(target, content)) return target;

        Path draft = Files.createTempFile(Files.createDirectories(target.getParent()), name, ".part");
        try {
            Files.write(draft, content);
            draft.toFile().setReadable(true, false);
            draft.toFile().setExecutable(true, false);
            // Virus scanners on Windows hold a new file for a while.
            retrying(error -> true, () -> holds(target, content) ? target : Files.move(draft, target, ATOMIC_MOVE));
        } finally {
            draft.toFile().delete();
        }
        if (holds(target, content)) return target;
        throw new IOException(target + " is not executable, or changed after it was written");
    }

    private static boolean holds(Path file, byte[] content) throws IOException {
        if (!Files.isRegularFile(file) || !Files.isExecutable(file)) return false;
        // Files.readAllBytes leaves each thread a direct buffer of the file's size, and a daemon has many threads.
        try (InputStream stored = new FileInputStream(file.toFile())) {
            return Arrays.equals(stored.readAllBytes(), content);
        }
    }

    private static String digest(byte[] content) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(content), 0, DIGEST_BYTES);
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }
}
