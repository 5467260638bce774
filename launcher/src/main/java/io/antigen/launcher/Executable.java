package io.antigen.launcher;

import static io.antigen.launcher.Retrying.retrying;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * The antigen binary: the user's own, or else the one in this jar.
 *
 * @param buildTool its name, for messages
 * @param own null unless the user names a binary
 */
public record Executable(String buildTool, Path own, Path unpackDir) {
    public static final String OWN_PROPERTY = "antigen.binary";
    public static final String UNPACK_DIR_PROPERTY = "antigen.unpackDir";

    Process launch(ProcessBuilder builder, List<String> arguments) throws InterruptedException {
        Path file = own == null ? unpackBundled() : requireOwn();
        builder.command(Stream.concat(Stream.of(file.toString()), arguments.stream()).toList());
        try {
            // A new file stays busy while another thread of the build is between fork and exec.
            return retrying(error -> String.valueOf(error.getMessage()).contains("Text file busy"), builder::start);
        } catch (IOException error) {
            Throwable cause = Objects.requireNonNullElse(error.getCause(), error);
            throw new AntigenFailure("Cannot start %s: %s. %s".formatted(file, cause.getMessage(), waysOut()));
        }
    }

    String ownProperty() {
        return buildTool + " property " + OWN_PROPERTY;
    }

    private Path requireOwn() {
        if (Files.isRegularFile(own)) return own;
        throw new AntigenFailure("The %s names %s, which is not a file. ".formatted(ownProperty(), own)
                + "Correct it, or remove it to use the plugin's own binary.");
    }

    private Path unpackBundled() throws InterruptedException {
        Platform platform = Platform.current();
        String resource = "bin/" + platform.id() + "/" + platform.executableName();
        try (InputStream content = Executable.class.getResourceAsStream(resource)) {
            if (content == null) {
                throw new AntigenFailure("This build of Antigen's plugin has no binary for " + platform.id()
                        + ". Build one with `cargo build --release` in a clone of Antigen, and name it in the "
                        + ownProperty() + ".");
            }
            return Unpacker.unpack(content.readAllBytes(), unpackDir, platform.executableName());
        } catch (IOException error) {
            throw new AntigenFailure("Cannot unpack antigen into %s: %s. %s".formatted(unpackDir, error, waysOut()));
        }
    }

    private String waysOut() {
        return "Set the %s property %s to a folder where programs may be written and run, or %s to an executable "
                .formatted(buildTool, UNPACK_DIR_PROPERTY, OWN_PROPERTY) + "antigen binary.";
    }
}
