"""Django's test client, and that of Django REST framework, which is built on it."""

from __future__ import annotations

import json
from contextlib import suppress
from importlib import import_module
from typing import Any

from antigen_exchange import IS_SERVING, Reply
from antigen_wsgi import begin, environ_for


def reply_of(response: Any) -> Reply:
    cookies = [("Set-Cookie", cookie.OutputString()) for cookie in response.cookies.values()]
    return Reply(response.status_code, [*response.items(), *cookies], response.content)


def changed(data: Any, old: Any, new: Any) -> Any:
    """Gives `data`, whose JSON was `old`, the changes that lead to `new`. The rest of it keeps its types."""
    if json.dumps(old) == json.dumps(new):
        return data
    if isinstance(data, dict) and isinstance(old, dict) and isinstance(new, dict):
        return {key: changed(data[key], old[key], it) if key in data and key in old else it for key, it in new.items()}
    if isinstance(data, (list, tuple)) and isinstance(old, list) and isinstance(new, list) and len(data) == len(old):
        indexes = [old.index(item) if item in old else index for index, item in enumerate(new)]
        return [
            changed(data[index], old[index], it) if index < len(old) else it
            for index, it in zip(indexes, new, strict=False)
        ]
    return new


def apply(reply: Reply, response: Any, has_data: bool) -> None:
    with suppress(ValueError):
        if has_data:
            old = json.loads(response.content or "null")
            response.data = changed(getattr(response, "data", None), old, json.loads(reply.body or "null"))
    response.status_code, response.content = reply.status, reply.body
    for name, _ in list(response.items()):
        del response[name]
    for name, value in reply.headers:
        if name != "set-cookie":
            response[name.title()] = value
        elif value.partition("=")[0] not in response.cookies:
            response.cookies.load(value)


def patch(module: Any) -> None:
    real = module.ClientHandler.__call__

    def call_handler(handler: Any, environ: dict[str, Any]) -> Any:
        if IS_SERVING.get():
            return real(handler, environ)
        exchange, pristine, own = begin(environ), dict(environ), None
        for call in exchange.calls():
            with exchange.answering(call) as replies:
                response = real(handler, environ_for(call, pristine if call.is_probe else environ))
                own = own if call.is_probe else response
                replies.extend([] if response.streaming else [reply_of(response)])
        if exchange.reply:
            has_data = own is None or hasattr(own, "data")
            if own is None:
                own = import_module("django.http").HttpResponse()
                own.wsgi_request = module.WSGIRequest(environ)
            apply(exchange.reply, own, has_data)
        return own

    module.ClientHandler.__call__ = call_handler
