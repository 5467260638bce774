package io.antigen.launcher;

import java.util.function.Consumer;

/** Where the lines of each level go. */
public record BuildLog(Consumer<String> info, Consumer<String> warning, Consumer<String> error) {
    void show(Event event) {
        event.text().forEach(switch (event.kind()) {
            case "error" -> error;
            case "warning" -> warning;
            default -> info;
        });
    }
}
