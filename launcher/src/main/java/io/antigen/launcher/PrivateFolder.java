package io.antigen.launcher;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Holds the files of one run, which may have secrets. The JDK makes temporary folders for their owner alone. */
public record PrivateFolder(Path path) implements AutoCloseable {
    public static PrivateFolder create(Path parent) throws IOException {
        return new PrivateFolder(Files.createTempDirectory(Files.createDirectories(parent), "antigen"));
    }

    @Override
    public void close() {
        File[] files = path.toFile().listFiles();
        if (files == null) return;
        for (File file : files) file.delete();
        path.toFile().delete();
    }
}
