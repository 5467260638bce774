package io.antigen.pit;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;

/** Counts in the length of a file, which several of PIT's JVMs can add to while Antigen reads it. */
final class Tally {
    private Tally() {}

    static void add(String name) {
        try (OutputStream file = new FileOutputStream(
                Path.of(System.getProperty("antigen.pit"), name).toFile(), true)) {
            file.write('.');
        } catch (IOException unwritable) {
            throw new UncheckedIOException(unwritable);
        }
    }
}
