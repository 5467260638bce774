"""Clients that call a WSGI application: Werkzeug's, which is Flask's too, and WebTest."""

from __future__ import annotations

from collections.abc import Iterable
from http.client import responses
from io import BytesIO
from typing import Any
from wsgiref.util import request_uri

from antigen_exchange import IS_SERVING, Call, Exchange, Reply


def begin(environ: dict[str, Any]) -> Exchange:
    length = int(environ.get("CONTENT_LENGTH") or 0) if str(environ.get("CONTENT_LENGTH")).isdigit() else 0
    body = environ["wsgi.input"].read(length) if length else b""
    names = [key for key in environ if key.startswith("HTTP_") or key == "CONTENT_TYPE"]
    headers = [(key.replace("HTTP_", "", 1).replace("_", "-"), environ[key]) for key in names if environ[key]]
    return Exchange(environ["REQUEST_METHOD"], request_uri(environ), headers, body)


def environ_for(call: Call, environ: dict[str, Any]) -> dict[str, Any]:
    if call.is_probe:
        environ = {key: value for key, value in environ.items() if not key.startswith(("webob.", "werkzeug."))}
        environ.update(QUERY_STRING=call.query, CONTENT_LENGTH=str(len(call.body)))
    if call.body:
        environ["wsgi.input"] = BytesIO(call.body)
    return environ


def run(application: Any, environ: dict[str, Any]) -> tuple[str, Reply]:
    head: list[Any] = []
    parts: list[bytes] = []

    def start_response(status: str, headers: Any, exc_info: Any = None) -> Any:
        head[:] = status, list(headers)
        return parts.append

    body = application(environ, start_response)
    try:
        parts.extend(body)
    finally:
        getattr(body, "close", lambda: None)()
    return head[0], Reply(int(head[0].split()[0]), head[1], b"".join(parts))


class Watched:
    """The application, with Antigen between it and the test."""

    def __init__(self, application: Any) -> None:
        self.application = application

    def __getattr__(self, name: str) -> Any:
        return getattr(self.application, name)

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if IS_SERVING.get() or "event-stream" in environ.get("HTTP_ACCEPT", ""):
            return self.application(environ, start_response)  # type: ignore[no-any-return]
        exchange, pristine, own = begin(environ), dict(environ), ("", Reply(0, [], b""))
        for call in exchange.calls():
            with exchange.answering(call) as replies:
                result = run(self.application, environ_for(call, pristine if call.is_probe else environ))
                own = own if call.is_probe else result
                replies.append(result[1])
        status, headers, body = exchange.reply or own[1]
        # A test may compare the whole line. Werkzeug writes its words in capitals.
        usual = responses.get(status, "Unknown")
        line = f"{status} {usual.upper() if 'RAW_URI' in environ else usual}"
        headers = [(name.title() if exchange.reply else name, value) for name, value in headers]
        start_response(own[0] if own[1].status == status else line, headers)
        return [body]


def patch_werkzeug(module: Any) -> None:
    real = module.run_wsgi_app
    module.run_wsgi_app = lambda application, *rest, **options: real(Watched(application), *rest, **options)


def patch_webtest(module: Any) -> None:
    real = module.TestApp.do_request

    def do_request(client: Any, *arguments: Any, **options: Any) -> Any:
        application = client.app
        client.app = Watched(application)
        try:
            return real(client, *arguments, **options)
        finally:
            client.app = application

    module.TestApp.do_request = do_request
