package io.antigen.explorer;

import io.antigen.worker.Channel;
import java.util.List;

/** A test that is ready to go into its class. */
record WrittenTest(Titles.Title title, Renderer renderer, boolean isMainPath) {
    /** As {@code recording.rs} reads it. */
    void send(Channel channel) {
        List<Class<?>> checked = renderer instanceof JavaRenderer ? renderer.checked() : List.of();
        String throwsClause =
                checked.isEmpty() ? "" : checked.size() == 1 ? renderer.type(checked.get(0)) : "Exception";
        renderer.helpers.forEach(helper -> channel.note("helper", helper));
        channel.note(
                "test",
                title.subject(),
                title.verb(),
                title.rest(),
                throwsClause,
                renderer.used.stream().anyMatch(Op::isDeprecated) ? "deprecated" : "",
                isMainPath ? "main" : "",
                String.join("\n", renderer.imports),
                String.join("\n", renderer.fixture),
                String.join("\n", renderer.lines),
                renderer.test.source == null ? "" : renderer.test.source);
    }
}
