package io.antigen.worker;

import java.io.IOException;
import java.net.CookieHandler;
import java.net.ProxySelector;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Stream;
import org.junit.platform.commons.JUnitException;
import org.junit.platform.engine.ConfigurationParameters;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs tests through the JUnit Platform, each time from the state that a new JVM would give them. */
final class TestRunner {
    private static final String DETECT_EXTENSIONS = "junit.jupiter.extensions.autodetection.enabled";

    private final Channel channel;
    private final Router router;
    private final Output output;
    private final RestAssuredSettings restAssured = new RestAssuredSettings();
    private Launcher launcher;
    private ProjectClasses classes;
    /** Whether the project adds nothing to what the launcher does for each test. */
    private boolean isLauncherPlain;

    TestRunner(Channel channel, Router router, Output output) {
        this.channel = channel;
        this.router = router;
        this.output = output;
    }

    /**
     * Arguments: the suite's description, the mode, the proxy's port, the API's host, port and base URL (all empty if
     * there is none), "ids" or "matching", then the ids or patterns.
     */
    void run(List<String> arguments) throws IOException {
        String mode = arguments.get(1);
        if (!arguments.get(5).isEmpty()) {
            System.setProperty("api.baseUrl", arguments.get(5));
        }
        router.route(Integer.parseInt(arguments.get(2)), arguments.get(3), arguments.get(4));
        prepare(!mode.equals("Reference"));
        if (classes == null || !classes.suite.file().equals(arguments.get(0))) {
            var configuration = LauncherDiscoveryRequestBuilder.request().build().getConfigurationParameters();
            boolean detectsExtensions = configuration.getBoolean(DETECT_EXTENSIONS).orElse(false);
            classes = new ProjectClasses(Suite.read(arguments.get(0)), detectsExtensions);
            isLauncherPlain = !detectsExtensions && !classes.suite.staysLoaded() && !isCustomised(configuration);
        }

        Thread thread = Thread.currentThread();
        Properties properties = (Properties) System.getProperties().clone();
        thread.setContextClassLoader(classes.load());
        output.keep(mode.equals("Shown"));
        try {
            execute(arguments.get(6).equals("ids"), arguments.subList(7, arguments.size()), mode.equals("Fast"));
        } finally {
            Thread.interrupted();
            thread.setContextClassLoader(TestRunner.class.getClassLoader());
            // Classes that stay loaded would not set these up a second time.
            if (!classes.suite.staysLoaded()) {
                System.setProperties(properties);
                CookieHandler.setDefault(null);
                restAssured.restore();
            }
        }
        if (mode.equals("Shown")) {
            channel.note("output", output.text());
        }
    }

    /** Loads JUnit, the client and the assertions. A warm-up test is missing in a project that lacks its libraries. */
    void warmUp() throws IOException {
        var warmUpTests = Stream.of("WarmUpTest", "AssertJWarmUpTest")
                .filter(name -> TestRunner.class.getResource(name + ".class") != null)
                .map(name -> DiscoverySelectors.selectClass("io.antigen.worker." + name))
                .toList();
        if (warmUpTests.isEmpty()) {
            return;
        }
        try (StandInServer server = new StandInServer()) {
            router.route(server.port(), "127.0.0.1", "1");
            prepare(true);
            launcher.execute(LauncherDiscoveryRequestBuilder.request()
                    .selectors(warmUpTests)
                    .configurationParameter(DETECT_EXTENSIONS, "false")
                    .build());
        }
    }

    private void execute(boolean isByIds, List<String> items, boolean takesShortCuts) throws IOException {
        Reporter reporter = Reporter.start(channel, router, classes, !isByIds);
        if (takesShortCuts && isLauncherPlain && isByIds && items.size() == 1) {
            Optional<PlainTest> plain = classes.plainTest(items.get(0));
            if (plain.isPresent()) {
                plain.get().run(reporter);
                return;
            }
        }
        try {
            var request = isByIds
                    ? Discovery.byIds(items)
                    : Discovery.matching(classes.suite, items, Thread.currentThread().getContextClassLoader());
            request.configurationParameter(DETECT_EXTENSIONS, "true")
                    // An exchange belongs to the test that is running, so only one may be.
                    .configurationParameter("junit.jupiter.execution.parallel.enabled", "false")
                    .configurationParameter("junit.vintage.execution.parallel.enabled", "false")
                    // JUnit 4 shows a failed clean-up by its frames alone.
                    .configurationParameter("junit.platform.stacktrace.pruning.enabled", "false");
            launcher.execute(request.build(), reporter);
        } catch (ClassNotFoundException | LinkageError | JUnitException failure) {
            reporter.couldNotDiscover(failure);
        }
    }

    private static boolean isCustomised(ConfigurationParameters configuration) throws IOException {
        if (Stream.of("testinstance.lifecycle.default", "execution.timeout.default", "execution.timeout.test.method.default",
                        "execution.timeout.testable.method.default", "execution.timeout.lifecycle.method.default")
                .anyMatch(key -> configuration.get("junit.jupiter." + key).isPresent())) {
            return true;
        }
        for (String service : List.of("TestExecutionListener", "LauncherInterceptor")) {
            var files = TestRunner.class.getClassLoader().getResources("META-INF/services/org.junit.platform.launcher." + service);
            if (Collections.list(files).stream().anyMatch(file -> !file.toString().contains("junit-platform-"))) {
                return true;
            }
        }
        return false;
    }

    private void prepare(boolean takesShortCuts) {
        // First, since a client that a library builds once keeps the selector that it found.
        ProxySelector.setDefault(router);
        if (launcher == null) {
            if (takesShortCuts) {
                ClassPatch.cacheGroovyScripts();
            }
            ClassPatch.watchMockMvc();
            launcher = LauncherFactory.openSession().getLauncher();
        }
    }
}
