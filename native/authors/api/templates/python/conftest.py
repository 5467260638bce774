{% if has_own_code %}
"""Run these tests with `pytest -m api`. A plain `pytest` leaves them out."""

FOLDER = Path(__file__).resolve().parent
{% else %}
"""Gives each test a client for the API."""
{% endif %}


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "api: calls the running API")
{% if has_own_code %}


def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Item]
) -> None:
    named = [Path(argument.partition("::")[0]).resolve() for argument in config.args]
    is_named = any(path.is_relative_to(FOLDER) for path in named)
    if not is_named and not re.search(r"\bapi\b", config.getoption("markexpr")):
        own = [item for item in items if item.path.resolve().is_relative_to(FOLDER)]
        config.hook.pytest_deselected(items=own)
        items[:] = [item for item in items if item not in own]
{% endif %}


@pytest.fixture(scope="session")
{% if application %}
def api_base_url(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    if given := os.environ.get({{ base_url.variable }}):
        yield given.rstrip("/")
    else:
        with running_application(tmp_path_factory.mktemp("api")) as url:
            yield url
{% else %}
def api_base_url() -> str:
    return setting({{ base_url.variable }}, {{ default_base_url }}).rstrip("/")
{% endif %}


@pytest.fixture(scope="session")
def api_http({{ "api_base_url: str" if has_tls }}) -> Iterator[{{ session }}]:
{% if has_tls %}
    # A local server's certificate is commonly its own.
    is_local = urlsplit(api_base_url).hostname in ("localhost", "127.0.0.1")
{% endif %}
    with {{ session }}({{ "verify=not is_local" if has_tls and not uses_requests }}) as http:
{% if has_tls and uses_requests %}
        http.verify = not is_local
{% endif %}
        yield http


@pytest.fixture
def api(api_base_url: str, api_http: {{ session }}) -> Iterator[Api]:
    client = Api(api_base_url, api_http)
{% if uses("useCredentials") %}
    use_credentials(client)
{% endif %}
    yield client
    client.clean_up()
