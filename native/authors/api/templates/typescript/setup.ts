{% if has_tls %}
// A local server's certificate is commonly its own.
if (/^https:\/\/(localhost|127\.0\.0\.1)[:/]/.test(`${api.baseUrl}/`)) {
  process.env.NODE_TLS_REJECT_UNAUTHORIZED = "0";
}

{% endif %}
{% if uses("useCredentials") %}
beforeEach(() => useCredentials());

{% endif %}
afterEach(() => api.cleanUp());
