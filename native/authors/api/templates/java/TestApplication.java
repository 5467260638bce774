/** Starts the application once, unless {@code API_BASE_URL} names a server. Spring's test annotations go here. */
@SpringBootTest(classes = {{ application.class }}.class, webEnvironment = RANDOM_PORT{{ ", args = {" ~ application.arguments | join(", ") ~ "}" if application.arguments }})
final class TestApplication {
    private static String baseUrl;

    private TestApplication() {}

    static synchronized String start() {
        if (baseUrl == null) {
            var context = new TestContextManager(TestApplication.class).getTestContext().getApplicationContext();
            baseUrl = "http://localhost:" + context.getEnvironment().getProperty("local.server.port"){% if application.base_path %} + {{ application.base_path }}{% endif %};
        }
        return baseUrl;
    }
}
