/** Gives each test a client and a user of its own, and deletes what the test has made. */
abstract class ApiTestBase {
{% if uses("CURRENT_ETAG") %}
    /** As the value of {@code If-Match}, it stands for the ETag that the address has just before the request. */
    static final String CURRENT_ETAG = "current";

{% endif %}
    private final RestAssuredConfig config = newConfig();
    private final Map<Response, FilterableRequestSpecification> requests = new IdentityHashMap<>();
    private final Map<String, Runnable> cleanUps = new LinkedHashMap<>();
{% if uses("noteId") %}
    private final Map<Response, String> ids = new IdentityHashMap<>();
{% endif %}
{% if uses("credentialsOf") %}
    private final Map<String, ApiUser> users = new HashMap<>();
{% endif %}
    private ApiUser user = new ApiUser();
{% if uses("switchBack") %}
    private ApiUser previousUser;
{% endif %}

    /** What one user sends with each request. */
    static final class ApiUser {
        final Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
{% if uses("authenticateInQuery") %}
        final Map<String, String> query = new LinkedHashMap<>();
{% endif %}
{% if uses("renewCredentialsWith") %}
        Runnable logIn;
{% endif %}
    }

    RequestSpecification api() {
        return api(user);
    }

{% if uses("anonymous") or uses("authenticate") or uses("authenticateInQuery") %}
    RequestSpecification anonymous() {
        return api(new ApiUser());
    }

{% endif %}
    RequestSpecification api(ApiUser sender) {
        RequestSpecification request = given().config(config).baseUri(baseUrl()).contentType(JSON);
{% if has_tls %}
        if (baseUrl().matches("https://(localhost|127\\.0\\.0\\.1)(:\\d+)?(/.*)?")) {
            request.relaxedHTTPSValidation();
        }
{% endif %}
        // RestAssured would leave each connection open, until the server has none to spare.
        return request.header("Connection", "close").accept({{ accept }})
                .filter((filled, spec, context) -> send(filled, sender, () -> context.next(filled, spec)));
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
{% if uses("noteId") %}

    /** For a create that does not tell the id of the new thing. */
    void noteId(Response created, String id) {
        ids.put(created, id);
    }
{% endif %}
{% if uses("idOf") %}

    String idOf(Response created) {
        return ids.get(created);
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
{% if uses("encode") or uses("encodeList") or uses("basicAuth") %}

    static String encode(Object value) {
        return URLEncoder.encode(String.valueOf(Objects.requireNonNull(value)), UTF_8).replace("+", "%20");
    }
{% endif %}
{% if uses("encodeList") %}

    /** For a list in one parameter, such as {@code sizes=S,M}, whose separators must stay as they are. */
    static String encodeList(String list) {
        return encode(list).replace("%2C", ",").replace("%3D", "=");
    }
{% endif %}
{% if uses("joined") %}

    static String joined(String separator, Object... items) {
        return Arrays.stream(items).map(String::valueOf).collect(joining(separator));
    }
{% endif %}
{% if uses("basicAuth") %}

    /** For an OAuth 2 client, whose id and secret are each encoded as in a form. */
    static String basicAuth(String client, String secret) {
        return "Basic " + Base64.getEncoder().encodeToString((encode(client) + ":" + encode(secret)).getBytes(UTF_8));
    }
{% endif %}
{% if uses("idInLocation") %}

    static String idInLocation(Response created) {
        String segment = created.header("Location").replaceAll("/*([?#].*)?$", "").replaceAll(".*/", "");
        return URLDecoder.decode(segment.replace("+", "%2B"), UTF_8);
    }
{% endif %}
{% if uses("lastSegment") %}

    static String lastSegment(String address) {
        return address.replaceAll("/+$", "").replaceAll(".*/", "");
    }
{% endif %}
{% if uses("cookiesOf") %}

    /** The cookies that it sets, as a request sends them back. */
    static String cookiesOf(Response response) {
        return response.headers().getValues("Set-Cookie").stream().map(it -> it.split(";")[0]).collect(joining("; "));
    }
{% endif %}
{% if uses("cookieOf") %}

    static String cookieOf(Response response, String name) {
        return URLDecoder.decode(response.cookie(name).replace("+", "%2B"), UTF_8);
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

    /** Keeps to the rate limit, and waits out a 429 or a 503. */
    private Response send(FilterableRequestSpecification request, ApiUser sender, Supplier<Response> firstTry) {
        // An empty segment would turn a call on one resource into a call on all of them.
        assertThat(request.getUnnamedPathParamValues()).noneMatch(value -> value.matches("\\.*"));
        if (request.getBody() == null && "application/json".equals(request.getContentType())) {
            request.noContentType();
        }
{% if uses("CURRENT_ETAG") %}
        if (CURRENT_ETAG.equals(request.getHeaders().getValue("If-Match"))) {
            String tag = api(sender).urlEncodingEnabled(false).get(request.getURI().split("\\?")[0]).header("ETag");
            request.replaceHeader("If-Match", Objects.requireNonNullElse(tag, "\"none\""));
        }
{% endif %}
{% if has_cookies %}
        String ownCookie = request.getHeaders().getValue("Cookie");
{% endif %}
        Response response = null;
        for (int tries = 0; tries == 0 || tries <= {{ max_retries }} && mayTryAgain(response, {{ "sender, " if uses("renewCredentialsWith") }}tries); tries++) {
            awaitTurn();
            sender.headers.forEach(request::replaceHeader);
{% if has_cookies %}
            if (ownCookie != null && sender.headers.containsKey("Cookie")) {
                request.replaceHeader("Cookie", ownCookie + "; " + sender.headers.get("Cookie"));
            }
{% endif %}
{% if uses("authenticateInQuery") %}
            sender.query.forEach((name, value) -> request.removeQueryParam(name).queryParam(name, value));
{% endif %}
            response = tries == 0 ? firstTry.get() : copyOf(request).request(request.getMethod(), request.getURI());
        }
{% if has_waits %}
        if (response.statusCode() == 202 && !request.getMethod().equals("GET")) {
            awaitWork(request, sender, response);
        }
{% endif %}
        // The server may give the id of a deleted thing to someone else's.
        if (request.getMethod().equals("DELETE") && response.statusCode() < 300) {
            cleanUps.remove(request.getUserDefinedPath() + request.getUnnamedPathParamValues());
        }
        requests.put(response, request);
        return response;
    }

    private RequestSpecification copyOf(FilterableRequestSpecification request) {
        var copy = given().config(config).urlEncodingEnabled(false).headers(request.getHeaders());
{% if has_forms %}
        for (var part : request.getMultiPartParams()) {
            if (part.getContent() instanceof ByteArrayInputStream file) {
                file.reset();
                copy.multiPart(part.getControlName(), part.getFileName(), file, part.getMimeType());
            } else {
                copy.multiPart(part.getControlName(), part.getContent().toString(), part.getMimeType());
            }
        }
        copy.urlEncodingEnabled(!request.getFormParams().isEmpty()).formParams(request.getFormParams());
{% endif %}
{% if uses("getBytes") or uses("content") %}
        if (request.getBody() instanceof byte[] bytes) {
            return copy.body(bytes);
        }
{% endif %}
        String body = request.getBody();
        return body != null ? copy.body(body) : request.getContentType() == null ? copy.noContentType() : copy;
    }

    private static boolean mayTryAgain(Response response, {{ "ApiUser sender, " if uses("renewCredentialsWith") }}int tries) {
        int status = response.statusCode();
{% if uses("renewCredentialsWith") %}
        if (status == 401 && tries == 1 && sender.logIn != null) {
            Runnable logIn = sender.logIn;
            sender.logIn = null;
            sender.headers.keySet().removeIf(name -> name.matches("(?i)Authorization|Cookie"));
            // The test may have deleted its own account.
            return catchThrowable(logIn::run) == null;
        }
{% endif %}
        String asked = String.valueOf(response.header("Retry-After"));
        long millis = asked.matches("\\d{1,9}") ? Long.parseLong(asked) * 1000 : (status == 429 ? 500L : 50L) << tries;
        boolean isBusy = (status == 429 || status == 503) && millis <= {{ max_wait_seconds }}_000;
        LockSupport.parkNanos(isBusy ? millis * 1_000_000 : 0);
        return isBusy;
    }

    /** Tests that run in parallel queue here. */
    private static synchronized void awaitTurn() {
        double perSecond = Double.parseDouble(setting({{ rate_limit.property }}, {{ rate_limit.variable }}, {{ default_rate_limit }}));
        LockSupport.parkNanos(perSecond > 0 ? (long) (1e9 / perSecond) : 0);
    }
{% if has_waits %}

    /** Waits as long as a 202 asks, and then until its {@code Location} shows a thing that is no longer under way. */
    private void awaitWork(FilterableRequestSpecification request, ApiUser sender, Response accepted) {
        Instant end = Instant.now().plusSeconds({{ max_work_seconds }});
        String asked = String.valueOf(accepted.header("Retry-After"));
        LockSupport.parkNanos(asked.matches("\\d{1,9}") ? Math.min(Long.parseLong(asked), {{ max_work_seconds }}) * 1_000_000_000 : 0);
        String location = request.getMethod().equals("DELETE") ? null : accepted.header("Location");
        String url = location == null ? "" : URI.create(request.getURI()).resolve(location).toString();
        var unfinished = Pattern.compile("(?i)\"stat(us|e)\"\\s*:\\s*\""
                + "({{ unfinished }})\"");
        while (url.startsWith(baseUrl() + "/") && Instant.now().isBefore(end)) {
            Response poll = api(sender).urlEncodingEnabled(false).get(url);
            if (poll.statusCode() != 202 && poll.statusCode() != 404 && !unfinished.matcher(poll.asString()).find()) {
                return;
            }
            LockSupport.parkNanos(500_000_000);
        }
    }
{% endif %}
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
                .encoderConfig(encoderConfig(){{ ".defaultContentCharset(UTF_8)\n                        " if has_forms }}.appendDefaultContentCharsetToContentTypeIfUndefined(false))
                .jsonConfig(jsonConfig().numberReturnType(BIG_DECIMAL))
                .failureConfig(failureConfig().failureListeners((request, spec, response) -> response.print()));
    }
}
