/** Adds one user's credentials to each request, keeps to the rate limit, and waits out a 429 or a 503. */
final class ApiUser implements Filter {
{% if uses("CURRENT_ETAG") %}
    /** As the value of {@code If-Match}, it stands for the ETag that the address has just before the request. */
    static final String CURRENT_ETAG = "current";

{% endif %}
    final Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
{% if uses("authenticateInQuery") %}
    final Map<String, String> query = new LinkedHashMap<>();
{% endif %}
{% if uses("renewCredentialsWith") %}
    Runnable logIn;
{% endif %}

    @Override
    public Response filter(FilterableRequestSpecification request, FilterableResponseSpecification spec,
            FilterContext context) {
{% if uses("CURRENT_ETAG") %}
        if (CURRENT_ETAG.equals(request.getHeaders().getValue("If-Match"))) {
            String tag = read(request, request.getURI().split("\\?")[0]).header("ETag");
            request.replaceHeader("If-Match", Objects.requireNonNullElse(tag, "\"none\""));
        }
{% endif %}
        Headers own = request.getHeaders();
        Response response = context.next(prepare(request, own), spec);
        for (int retries = 0; retries < {{ max_retries }} && mayTryAgain(response, retries); retries++) {
            response = sendAgain(prepare(request, own));
        }
{% if has_waits %}
        if (response.statusCode() == 202 && !request.getMethod().equals("GET")) {
            awaitWork(request, response);
        }
{% endif %}
        return response;
    }

    private FilterableRequestSpecification prepare(FilterableRequestSpecification request, Headers own) {
        awaitTurn();
{% if has_cookies %}
        headers.forEach((name, value) -> {
            String more = name.equalsIgnoreCase("Cookie") ? "; " + value : "";
            request.replaceHeader(name, own.hasHeaderWithName(name) && !name.equals("Accept") ? own.getValue(name) + more : value);
        });
{% else %}
        headers.forEach((name, value) -> request.replaceHeader(
                name, own.hasHeaderWithName(name) && !name.equals("Accept") ? own.getValue(name) : value));
{% endif %}
{% if uses("authenticateInQuery") %}
        query.forEach((name, value) -> request.removeQueryParam(name).queryParam(name, value));
{% endif %}
        return request;
    }

    private static Response sendAgain(FilterableRequestSpecification request) {
        var copy = given().config(request.getConfig()).urlEncodingEnabled(false).headers(request.getHeaders());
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
        Object body = request.getBody();
        if (body != null) {
            copy.body(body instanceof byte[] bytes ? bytes : body.toString().getBytes(UTF_8));
        }
        return (request.getContentType() == null ? copy.noContentType() : copy).request(request.getMethod(), request.getURI());
    }

    private boolean mayTryAgain(Response response, int retries) {
        int status = response.statusCode();
{% if uses("renewCredentialsWith") %}
        if (status == 401 && retries == 0 && logIn != null) {
            Runnable once = logIn;
            logIn = null;
            headers.keySet().removeIf(name -> name.matches("(?i)Authorization|Cookie"));
            // The test may have deleted its own account.
            return catchThrowable(once::run) == null;
        }
{% endif %}
        long millis = askedWait(response, (status == 429 ? 1000L : 100L) << retries);
        return (status == 429 || status == 503) && millis <= {{ max_wait_seconds }}_000 && sleep(millis);
    }
{% if has_waits %}

    /** Waits as long as a 202 asks, and then until its {@code Location} shows a thing that is no longer under way. */
    private void awaitWork(FilterableRequestSpecification request, Response accepted) {
        Instant end = Instant.now().plusSeconds({{ max_work_seconds }});
        sleep(Math.min(askedWait(accepted, 0), {{ max_work_seconds }}_000));
        String location = request.getMethod().equals("DELETE") ? null : accepted.header("Location");
        String url = location == null ? "" : URI.create(request.getURI()).resolve(location).toString();
        while (url.startsWith(request.getBaseUri() + "/") && isUnderWay(read(request, url)) && Instant.now().isBefore(end)) {
            sleep(500);
        }
    }

    private static boolean isUnderWay(Response poll) {
        Pattern unfinished = Pattern.compile({{ under_way }}, Pattern.CASE_INSENSITIVE);
        return poll.statusCode() == 202 || poll.statusCode() == 404 || unfinished.matcher(poll.asString()).find();
    }
{% endif %}
{% if has_waits or uses("CURRENT_ETAG") %}

    private Response read(FilterableRequestSpecification like, String url) {
        return given().config(like.getConfig()).urlEncodingEnabled(false).accept({{ accept }}).filter(this).get(url);
    }
{% endif %}

    private static long askedWait(Response response, long usualMillis) {
        String seconds = String.valueOf(response.header("Retry-After"));
        return seconds.matches("\\d{1,9}") ? Long.parseLong(seconds) * 1000 : usualMillis;
    }

    /** Tests that run in parallel queue here. */
    private static synchronized void awaitTurn() {
        double perSecond = Double.parseDouble(ApiTestBase.setting({{ rate_limit.property }}, {{ rate_limit.variable }}, {{ default_rate_limit }}));
        sleep(perSecond > 0 ? (long) Math.ceil(1000 / perSecond) : 0);
    }

    private static boolean sleep(long millis) {
        try {
            TimeUnit.MILLISECONDS.sleep(millis);
            return true;
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
