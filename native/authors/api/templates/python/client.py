"""A thin layer over {{ http }}: the base URL, credentials, retries and clean-up."""

{% if uses("CURRENT_ETAG") %}
# As the value of If-Match, it stands for the ETag that the address has just before.
CURRENT_ETAG = "current"
{% endif %}
{% if has_waits %}
_UNFINISHED = (
    r'"stat(us|e)"\s*:\s*'
    r'"({{ unfinished }})"'
)
{% endif %}
_SENT: WeakKeyDictionary[Response, dict[str, Any]] = WeakKeyDictionary()


def setting(variable: str, default: str | None = None) -> str:
    value = os.environ.get(variable, default)
    if value is None:
        pytest.fail(f"Set the environment variable {variable}")
    return value


def sent(response: Response) -> Any:
    """The body of the request that got this response."""
    return _SENT[response]["body"]
{% if uses("pathValue") %}


def path_value(response: Response, name: str) -> Any:
    return _SENT[response]["values"][name]
{% endif %}
{% if uses("pathOf") %}


def path_of(response: Response) -> str:
    """The path of the request that got this response, below the base URL."""
    return str(_SENT[response]["path"])
{% endif %}
{% if uses("noteId") %}


def note_id(created: Response, new_id: Any) -> None:
    """For a create that does not tell the id of the new thing."""
    _SENT[created]["id"] = new_id
{% endif %}
{% if uses("idOf") %}


def id_of(created: Response) -> Any:
    return _SENT[created]["id"]
{% endif %}
{% if uses("idInLocation") %}


def id_in_location(created: Response) -> str:
    path = urlsplit(created.headers["Location"]).path
    return unquote(path.rstrip("/").rpartition("/")[2])
{% endif %}
{% if uses("lastSegment") %}


def last_segment(address: str) -> str:
    return address.rstrip("/").rpartition("/")[2]
{% endif %}
{% if uses("queryValue") or uses("byCursor") %}


def query_value(urls: str, name: str) -> str | None:
    """A parameter of this URL. Of the URLs in a Link header, the next page's counts."""
    url = next((link for link in urls.split("<") if 'rel="next"' in link), urls)
    return dict(parse_qsl(url.partition("?")[2].partition(">")[0])).get(name)
{% endif %}
{% if uses("cookiesOf") or uses("cookieOf") %}


def cookies_of(response: Response) -> str:
    """The cookies that it sets, as a request sends them back."""
    headers = response.{{ 'raw.headers.getlist' if uses_requests else 'headers.get_list' }}("Set-Cookie")
    return "; ".join(header.partition(";")[0] for header in headers)
{% endif %}
{% if uses("cookieOf") %}


def cookie_of(response: Response, name: str) -> str:
    cookies = dict(cookie.split("=", 1) for cookie in cookies_of(response).split("; "))
    return unquote(cookies[name])
{% endif %}
{% if uses("basicAuth") %}


def basic_auth(client: str, secret: str) -> str:
    """For an OAuth 2 client, whose id and secret are each encoded as in a form."""
    pair = f"{_encode(client)}:{_encode(secret)}"
    return "Basic " + base64.b64encode(pair.encode()).decode()
{% endif %}
{% if uses("joined") %}


class _Joined(str):
    pass


def joined(separator: str, *items: Any) -> str:
    """A list in one parameter, such as sizes=S,M."""
    text = separator.join(_text(item) for item in items)
    return _Joined(text) if separator in ",." else text
{% endif %}
{% if uses("toJson") %}


def to_json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))
{% endif %}


@dataclass
class User:
    """What one user sends with each request."""

    headers: dict[str, str] = field(default_factory=dict)
{% if uses("authenticateInQuery") %}
    query: dict[str, str] = field(default_factory=dict)
{% endif %}
{% if uses("renewCredentialsWith") %}
    log_in: Callable[[], object] | None = None
{% endif %}


class Api:
    """A path is a template, such as /users/{id}, and its values follow it."""

    def __init__(self, base_url: str, http: {{ session }}) -> None:
        self.base_url = base_url
        self.user = User()
        self._http = http
        self._clean_ups: dict[str, Callable[[], object]] = {}
{% if uses("credentialsOf") %}
        self._users: dict[str, User] = {}
{% endif %}
{% if uses("switchBack") %}
        self._previous_user = self.user
{% endif %}
{% for method in ["get", "post", "put", "patch", "delete"] %}

    def {{ method }}(self, path: str, *values: Any, **options: Any) -> Response:
        return self.request("{{ method | upper }}", path, *values, **options)
{% endfor %}

    def request(self, method: str, path: str, *values: Any, **options: Any) -> Response:
        """The options are params, headers, json, data, content and user."""
        user = options.pop("user", self.user)
        address = _fill(path, values)
        url = self.base_url + address if path.startswith("/") else address
        body = options.get("json", options.get("data"))
{% if uses("CURRENT_ETAG") %}
        if options.get("headers", {}).get("If-Match") == CURRENT_ETAG:
            tag = self._send("GET", url, user).headers.get("ETag", '"none"')
            options["headers"] = {**options["headers"], "If-Match": tag}
{% endif %}
        response = self._send(method, url, user, **options)
{% if uses("renewCredentialsWith") %}
        if response.status_code == 401 and self._renew(user):
            response = self._send(method, url, user, **options)
{% endif %}
{% if has_waits %}
        if response.status_code == 202 and method != "GET":
            self._await_work(response, method, url, user)
{% endif %}
        if method == "DELETE" and response.status_code < 300:
            # The server may give the id of a deleted thing to someone else's.
            self._clean_ups.pop(address, None)
        named = dict(zip(re.findall(r"\{(.*?)}", path), values, strict=True))
        _SENT[response] = {"body": body, "path": address, "values": named}
        return response
{% if uses("origin") %}

    def origin(self) -> str:
        return urljoin(self.base_url, "/").rstrip("/")
{% endif %}
{% if uses("authenticate") %}

    def authenticate(self, header: str, value: str) -> None:
        self.user.headers[header] = value
{% endif %}
{% if uses("authenticateInQuery") %}

    def authenticate_in_query(self, parameter: str, value: str) -> None:
        self.user.query[parameter] = value
{% endif %}
{% if uses("renewCredentialsWith") %}

    def renew_credentials_with(self, log_in: Callable[[], object]) -> None:
        """What to do when the server no longer takes the current user's token."""
        self.user.log_in = log_in
{% endif %}
{% if uses("credentialsOf") %}

    def credentials_of(self, name: str, log_in: Callable[[], object]) -> User:
        """A user who logs in once in a test. The current user stays the same."""
        if name not in self._users:
            self._users[name] = self._act_as(User(), log_in)
        return self._users[name]
{% endif %}
{% if uses("switchUser") %}

    def switch_user(self) -> None:
        """Goes on with no credentials. Each user still deletes what they made."""
{% if uses("switchBack") %}
        self._previous_user = self.user
{% endif %}
        self.user = User()
{% endif %}
{% if uses("switchBack") %}

    def switch_back(self) -> None:
        self.user = self._previous_user
{% endif %}
{% if uses("withAlteredToken") %}

    def with_altered_token(self, header: str) -> User:
        """The current user, with one character of this header changed."""
        token = list(self.user.headers[header])
        # The very end of a signature may mean nothing.
        index = max(0, len(token) - 4)
        token[index] = "1" if token[index] == "0" else "0"
        return User({**self.user.headers, header: "".join(token)}{{ ", self.user.query" if uses("authenticateInQuery") }})
{% endif %}
{% if uses("assumeAbsent") %}

    def assume_absent(self, path: str, *values: Any, **options: Any) -> None:
        """Skips the test if something is there already, which it could overwrite."""
        if self.get(path, *values, **options).status_code // 100 != 4:
            pytest.skip(f"{path} may be someone else's")
{% endif %}
{% if uses("assumeDisposableServer") %}

    def assume_disposable_server(self) -> None:
{% if application %}
        usual = "false" if os.environ.get({{ base_url.variable }}) else "true"
{% endif %}
        if setting({{ disposable.variable }}, {{ 'usual' if application else '"false"' }}) != "true":
            pytest.skip({{ disposable_reason }})
{% endif %}

    def delete_after_test(self, path: str, *values: Any, **options: Any) -> None:
        options.setdefault("user", self.user)
        delete = partial(self.delete, path, *values, **options)
        self._clean_ups[_fill(path, values)] = delete

    def clean_up(self) -> None:
        """No status is checked, as a thing may be gone with its parent."""
        for delete in reversed(list(self._clean_ups.values())):
            delete()

    def _send(self, method: str, url: str, user: User, **options: Any) -> Response:
        own = {name: _text(value) for name, value in options.pop("headers", {}).items()}
        headers = {"Accept": {{ accept }}, **own, **user.headers}
{% if has_cookies %}
        if "Cookie" in own and "Cookie" in user.headers:
            headers["Cookie"] = own["Cookie"] + "; " + user.headers["Cookie"]
{% endif %}
{% if uses("authenticateInQuery") %}
        if query := _form({**options.pop("params", {}), **user.query}):
{% else %}
        if query := _form(options.pop("params", {})):
{% endif %}
            url += ("&" if "?" in url else "?") + query
{% if uses("multipart") %}
        if "multipart" in options:
            options["files"] = _parts(options.pop("data"), options.pop("multipart"))
{% endif %}
        if "data" in options:
            headers["Content-Type"] = "application/x-www-form-urlencoded"
            options["content"] = _form(options.pop("data"))
{% if uses_requests %}
        options.update(data=options.pop("content", None), allow_redirects=False)
{% endif %}
        options.update(headers=headers, timeout=30)
        per_second = float(setting({{ rate_limit.variable }}, {{ default_rate_limit }}))
        retries = 0
        while True:
            time.sleep(1 / per_second if per_second else 0)
            self._http.cookies.clear()
            response = self._http.request(method, url, **options)
            status = response.status_code
            wait = _asked_wait(response, (1 if status == 429 else 0.1) * 2**retries)
            if status not in (429, 503) or retries == {{ max_retries }} or wait > {{ max_wait_seconds }}:
                return response
            time.sleep(wait)
            retries += 1
{% if uses("renewCredentialsWith") %}

    def _renew(self, user: User) -> bool:
        log_in, user.log_in = user.log_in, None
        if log_in is None:
            return False
        user.headers.pop("Authorization", None)
        user.headers.pop("Cookie", None)
        try:
            self._act_as(user, log_in)
        except AssertionError:
            # The test may have deleted its own account.
            return False
        return True
{% endif %}
{% if uses("renewCredentialsWith") or uses("credentialsOf") %}

    def _act_as(self, user: User, action: Callable[[], object]) -> User:
        current, self.user = self.user, user
        try:
            action()
        finally:
            self.user = current
        return user
{% endif %}
{% if has_waits %}

    def _await_work(
        self, accepted: Response, method: str, url: str, user: User
    ) -> None:
        """Waits as a 202 asks, and until its Location shows that the work is done."""
        deadline = time.monotonic() + {{ max_work_seconds }}
        time.sleep(min(_asked_wait(accepted, 0), {{ max_work_seconds }}))
        if method == "DELETE" or "Location" not in accepted.headers:
            return
        location = urljoin(url, accepted.headers["Location"])
        while location.startswith(self.base_url + "/") and time.monotonic() < deadline:
            poll = self._send("GET", location, user)
            is_waiting = re.search(_UNFINISHED, poll.text, re.IGNORECASE)
            if poll.status_code not in (202, 404) and not is_waiting:
                return
            time.sleep(0.5)
{% endif %}


def _asked_wait(response: Response, usual: float) -> float:
    seconds = response.headers.get("Retry-After", "")
    return int(seconds) if seconds.isdecimal() else usual


def _text(value: Any) -> str:
    assert value is not None, "An earlier response lacks a value for this request"
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def _encode(value: Any) -> str:
{% if uses("joined") %}
    return quote(_text(value), safe=",=" if isinstance(value, _Joined) else "")
{% else %}
    return quote(_text(value), safe="")
{% endif %}


def _fill(path: str, values: tuple[Any, ...]) -> str:
    # An empty segment would turn a call on one resource into a call on all of them.
    assert all(_text(value).strip(".") for value in values), f"{path} lacks a value"
    return re.sub(r"\{.*?}", "{}", path).format(*map(_encode, values))


def _form(fields: dict[str, Any]) -> str:
    """A list is a field that comes more than once."""
    return "&".join(
        f"{_encode(name)}={_encode(item)}"
        for name, value in fields.items()
        for item in (value if isinstance(value, list) else [value])
    )
{% if uses("multipart") %}


def _parts(fields: dict[str, Any], json_parts: list[str]) -> list[tuple[str, Any]]:
    parts: list[tuple[str, Any]] = []
    for name, value in fields.items():
        is_json = name in json_parts
        for item in value if isinstance(value, list) and not is_json else [value]:
            if isinstance(item, SampleFile):
                parts.append((name, item))
            elif is_json or isinstance(item, dict):
                parts.append((name, (None, json.dumps(item), "application/json")))
            else:
                parts.append((name, (None, _text(item))))
    return parts
{% endif %}
{% if uses("toXml") %}


def to_xml(fields: dict[str, Any]) -> str:
    """A name that begins with @ is an attribute's, and a list repeats its element."""
    return "".join(_element(*pair) for pair in fields.items() if pair[0][:1] != "@")


def _element(name: str, value: Any) -> str:
    if isinstance(value, list):
        return "".join(_element(name, item) for item in value)
    if not isinstance(value, dict):
        return f"<{name}>{html.escape(_text(value))}</{name}>"
    attributes = "".join(
        f' {key[1:]}="{html.escape(_text(item))}"'
        for key, item in value.items()
        if key.startswith("@")
    )
    return f"<{name}{attributes}>{to_xml(value)}</{name}>"
{% endif %}
