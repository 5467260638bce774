/** Reads and writes the parts of URLs and headers. */
final class ApiUrls {
    private ApiUrls() {}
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
{% if uses("queryValue") or uses("byCursor") %}

    /** A parameter of this URL, or null. Of the URLs in a {@code Link} header, the next page's counts. */
    static String queryValue(String urls, String name) {
        String url = Arrays.stream(urls.split("<")).filter(link -> link.contains("rel=\"next\"")).findFirst().orElse(urls);
        var parameter = Pattern.compile("[?&]" + Pattern.quote(name) + "=([^&>]*)").matcher(url);
        return parameter.find() ? URLDecoder.decode(parameter.group(1), UTF_8) : null;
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
}
