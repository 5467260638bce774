/** Gives each test a client and a user of its own, and deletes what the test has made. */
abstract class ApiTestBase {
    private final RestAssuredConfig config = newConfig();
    private final Map<Response, FilterableRequestSpecification> requests = new IdentityHashMap<>();
    private final Map<String, Runnable> cleanUps = new LinkedHashMap<>();
{% if uses("credentialsOf") %}
    private final Map<String, ApiUser> users = new HashMap<>();
{% endif %}
    private ApiUser user = new ApiUser();
{% if uses("switchBack") %}
    private ApiUser previousUser;
{% endif %}

    RequestSpecification api() {
        return api(user);
    }

    RequestSpecification anonymous() {
        return api(new ApiUser());
    }

    RequestSpecification api(ApiUser sender) {
        RequestSpecification request = given().config(config).baseUri(baseUrl()).contentType(JSON);
{% if has_tls %}
        if (baseUrl().matches("https://(localhost|127\\.0\\.0\\.1)(:\\d+)?(/.*)?")) {
            request.relaxedHTTPSValidation();
        }
{% endif %}
        // RestAssured would leave each connection open, until the server has none to spare.
        return request.header("Connection", "close").accept({{ accept }}).filters(this::send, sender);
    }

    /** The body of the request that got this response. */
    JsonPath sent(Response response) {
{% if has_forms %}
        FilterableRequestSpecification request = requests.get(response);
        Map<String, Object> form = new HashMap<>(request.getFormParams());
        request.getMultiPartParams().forEach(part -> form.put(part.getControlName(), part.getContent()));
        return form.isEmpty() ? parse(request.getBody()) : parse(JsonOutput.toJson(form));
{% else %}
        return parse(requests.get(response).getBody());
{% endif %}
    }
{% if uses("pathValue") %}

    String pathValue(Response response, String name) {
        return requests.get(response).getPathParams().get(name);
    }
{% endif %}
{% if uses("pathOf") %}

    /** The path of the request that got this response, below the base URL. */
    String pathOf(Response response) {
        return requests.get(response).getURI().substring(baseUrl().length()).split("\\?")[0];
    }
{% endif %}
{% if uses("origin") %}

    String origin() {
        return baseUrl().replaceFirst("(//[^/]*).*", "$1");
    }
{% endif %}
{% if uses("authenticate") %}

    void authenticate(String header, String value) {
        user.headers.put(header, value);
    }
{% endif %}
{% if uses("authenticateInQuery") %}

    void authenticateInQuery(String parameter, String value) {
        user.query.put(parameter, value);
    }
{% endif %}
{% if uses("renewCredentialsWith") %}

    /** What to do when the server no longer takes the current user's token. */
    void renewCredentialsWith(Runnable logIn) {
        ApiUser current = user;
        current.logIn = () -> actAs(current, logIn);
    }
{% endif %}
{% if uses("credentialsOf") %}

    /** A user who logs in once in a test. The current user stays the same. */
    ApiUser credentialsOf(String name, Runnable logIn) {
        return users.computeIfAbsent(name, absent -> actAs(new ApiUser(), logIn));
    }
{% endif %}
{% if uses("switchUser") %}

    /** Goes on with no credentials. What was made so far is still deleted by the user who made it. */
    void switchUser() {
{% if uses("switchBack") %}
        previousUser = user;
{% endif %}
        user = new ApiUser();
    }
{% endif %}
{% if uses("switchBack") %}

    void switchBack() {
        user = previousUser;
    }
{% endif %}
{% if uses("withAlteredToken") %}

    /** The current user, with one character of this header changed. A signature's very end may mean nothing. */
    ApiUser withAlteredToken(String header) {
        ApiUser forger = new ApiUser();
        forger.headers.putAll(user.headers);
{% if uses("authenticateInQuery") %}
        forger.query.putAll(user.query);
{% endif %}
        char[] token = user.headers.get(header).toCharArray();
        int index = Math.max(0, token.length - 4);
        token[index] = token[index] == '0' ? '1' : '0';
        forger.headers.put(header, new String(token));
        return forger;
    }
{% endif %}
{% if uses("assumeAbsent") %}

    /** Skips the test if something is there already, since the test could overwrite it. */
    void assumeAbsent(Response found) {
        assumeTrue(found.statusCode() / 100 == 4, "The key may be someone else's");
    }
{% endif %}
{% if uses("assumeDisposableServer") %}

    void assumeDisposableServer() {
{% if application %}
        String usual = String.valueOf(setting({{ base_url.property }}, {{ base_url.variable }}, "").isEmpty());
{% endif %}
        assumeTrue(Boolean.parseBoolean(setting({{ disposable.property }}, {{ disposable.variable }}, {{ 'usual' if application else '"false"' }})),
                {{ disposable_reason }});
    }
{% endif %}

    void deleteAfterTest(String path, Object... values) {
        deleteAfterTest(api(), path, values);
    }

    void deleteAfterTest(RequestSpecification request, String path, Object... values) {
        cleanUps.put(path + List.of(values), () -> request.delete(path, values));
    }

    /** The newest goes first. No status is checked, as a thing may be gone with its parent. */
    @AfterEach
    void cleanUp() {
        new ArrayDeque<>(cleanUps.values()).descendingIterator().forEachRemaining(Runnable::run);
    }

{% if uses("setting") %}
    static String setting(String property, String variable) {
        return setting(property, variable, null);
    }

{% endif %}
    static String setting(String property, String variable, String fallback) {
        String value = System.getProperty(property, System.getenv().getOrDefault(variable, fallback));
        return Objects.requireNonNull(value, "Set the system property " + property + " or the variable " + variable);
    }

    private static String baseUrl() {
{% if application %}
        String url = setting({{ base_url.property }}, {{ base_url.variable }}, "");
        return url.isEmpty() ? TestApplication.start() : url.replaceAll("/+$", "");
{% else %}
        return setting({{ base_url.property }}, {{ base_url.variable }}, {{ default_base_url }}).replaceAll("/+$", "");
{% endif %}
    }

    private Response send(FilterableRequestSpecification request, FilterableResponseSpecification spec,
            FilterContext context) {
        // An empty segment would turn a call on one resource into a call on all of them.
        assertThat(request.getUnnamedPathParamValues()).noneMatch(value -> value.matches("\\.*"));
        if (request.getBody() == null && "application/json".equals(request.getContentType())) {
            request.noContentType();
        }
        Response response = context.next(request, spec);
        requests.put(response, request);
        // The server may give the id of a deleted thing to someone else's.
        if (request.getMethod().equals("DELETE") && response.statusCode() < 300) {
            cleanUps.remove(request.getUserDefinedPath() + request.getUnnamedPathParamValues());
        }
        return response;
    }
{% if uses("renewCredentialsWith") or uses("credentialsOf") %}

    private ApiUser actAs(ApiUser other, Runnable action) {
        ApiUser current = user;
        user = other;
        try {
            action.run();
        } finally {
            user = current;
        }
        return other;
    }
{% endif %}

    @SuppressWarnings("deprecation")
    private static RestAssuredConfig newConfig() {
        var client = new org.apache.http.impl.client.DefaultHttpClient();
        // A body that is not read would keep the connection from the next request.
        client.addResponseInterceptor((response, context) -> response.setEntity(
                response.getEntity() == null ? null : new BufferedHttpEntity(response.getEntity())));
        return RestAssuredConfig.config()
                .httpClient(httpClientConfig().httpClientFactory(() -> client).reuseHttpClientInstance()
                        .setParam("http.connection.timeout", 30_000).setParam("http.socket.timeout", 30_000))
                .redirect(redirectConfig().followRedirects(false))
                .encoderConfig(encoderConfig(){{ ".defaultContentCharset(UTF_8)" if has_forms }}.appendDefaultContentCharsetToContentTypeIfUndefined(false))
                .jsonConfig(jsonConfig().numberReturnType(BIG_DECIMAL))
                .failureConfig(failureConfig().failureListeners((request, spec, response) -> response.print()));
    }
}
