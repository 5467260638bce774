package io.antigen.worker;

import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.core.env.Environment;

/** Tells Antigen the port of an application that a test has started, as {@code @SpringBootTest} does on a random port. */
public final class SpringWatcher implements ApplicationListener<ApplicationReadyEvent> {
    /** For Spring's own loader. */
    public SpringWatcher() {}

    @Override
    public void onApplicationEvent(ApplicationReadyEvent event) {
        Environment settings = event.getApplicationContext().getEnvironment();
        Integer port = settings.getProperty("local.server.port", Integer.class);
        if (port != null && Reporter.current() != null) {
            Reporter.current().listening(port);
            String path = settings.getProperty("server.servlet.context-path", "") + settings.getProperty("springdoc.api-docs.path", "/v3/api-docs");
            Reporter.current().specFile().ifPresent(file -> saveSpec("http://localhost:" + port + path, file));
        }
    }

    private static void saveSpec(String url, Path file) {
        try (InputStream spec = URI.create(url).toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            Files.copy(spec, file);
        } catch (IOException | IllegalArgumentException refused) {
            // There is then no spec to offer.
        }
    }
}
