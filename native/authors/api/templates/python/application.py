"""Starts the application on a free port, as `server` in antigen.yml does."""

PROJECT = Path(__file__).resolve().parents[{{ depth }}]
COMMAND = {{ application.command }}
ENVIRONMENT: dict[str, str] = {{ application.environment }}
BASE_URL = {{ application.base_url }}
TIMEOUT_SECONDS = {{ application.seconds }}


@contextmanager
def running_application(folder: Path) -> Iterator[str]:
    """Gives the base URL. `folder` stands for {tempDir}."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = str(listener.getsockname()[1])

    def fill(text: str) -> str:
        return text.replace("{port}", port).replace("{tempDir}", str(folder))

    own = {name: fill(value) for name, value in ENVIRONMENT.items()}
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    server = subprocess.Popen(
{% if application.is_shell_line %}
        fill(COMMAND),
        shell=True,
{% else %}
        [fill(word) for word in COMMAND],
{% endif %}
        cwd=PROJECT,
        env={**os.environ, "PATH": path, **own},
        start_new_session=True,
    )
    try:
        url = fill(BASE_URL)
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not _is_ready(url):
            if server.poll() or time.monotonic() > deadline:
                pytest.fail(f"The application did not start at {url}")
            time.sleep(0.1)
        yield url
    finally:
        if sys.platform == "win32":
            server.terminate()
        else:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def _is_ready(base_url: str) -> bool:
    try:
{% if application.ready_path %}
        return {{ http }}.get(urljoin(base_url, {{ application.ready_path }}), timeout=10).status_code < 500
{% else %}
        {{ http }}.get(base_url, timeout=10)
{% endif %}
    except {{ "requests.RequestException" if uses_requests else "httpx.TransportError" }}:
        return False
{% if not application.ready_path %}
    return True
{% endif %}
