"""httpx when it calls an application: Starlette's and FastAPI's TestClient, ASGITransport and WSGITransport."""

from __future__ import annotations

import re
from typing import Any

from antigen_exchange import IS_SERVING, Call, Exchange, Reply, save_spec


class Transport:
    def __init__(self, httpx: Any, real: Any) -> None:
        self.httpx, self.real = httpx, real
        save_spec(getattr(real, "app", None))

    def handle_request(self, request: Any) -> Any:
        exchange, own = self.begin(request, request.read()), None
        for call in exchange.calls():
            with exchange.answering(call) as replies:
                response = self.real.handle_request(self.request_for(call, request))
                own = own if call.is_probe else response
                replies.append(self.reply_of(response, b"".join(response.stream)))
        return self.end(exchange, own, request)

    async def handle_async_request(self, request: Any) -> Any:
        exchange, own = self.begin(request, await request.aread()), None
        for call in exchange.calls():
            with exchange.answering(call) as replies:
                response = await self.real.handle_async_request(self.request_for(call, request))
                own = own if call.is_probe else response
                replies.append(self.reply_of(response, b"".join([part async for part in response.stream])))
        return self.end(exchange, own, request)

    def begin(self, request: Any, body: bytes) -> Exchange:
        return Exchange(request.method, str(request.url), request.headers.multi_items(), body)

    def request_for(self, call: Call, request: Any) -> Any:
        if not call.is_probe:
            return request
        headers = [(name, value) for name, value in request.headers.multi_items() if name != "content-length"]
        url = request.url.copy_with(query=call.query.encode() or None)
        return self.httpx.Request(request.method, url, headers=headers, content=call.body)

    def reply_of(self, response: Any, body: bytes) -> Reply:
        response.stream = self.httpx.ByteStream(body)
        return Reply(response.status_code, response.headers.multi_items(), body)

    def end(self, exchange: Exchange, own: Any, request: Any) -> Any:
        if not exchange.reply:
            return own
        status, headers, body = exchange.reply
        response = self.httpx.Response(status, headers=headers, stream=self.httpx.ByteStream(body), request=request)
        # Starlette adds the template that was rendered, and its context.
        vars(response).update({name: getattr(own, name) for name in ("template", "context") if hasattr(own, name)})
        return response


def patch(httpx: Any) -> None:
    def wrap(real_choice: Any) -> Any:
        def choose_transport(client: Any, url: Any) -> Any:
            real = real_choice(client, url)
            calls_application = any(re.search("ASGI|WSGI|TestClient", kind.__name__) for kind in type(real).__mro__)
            is_watched = calls_application and url.scheme.startswith("http") and not IS_SERVING.get()
            return Transport(httpx, real) if is_watched else real

        return choose_transport

    for client in (httpx.Client, httpx.AsyncClient):
        client._transport_for_url = wrap(client._transport_for_url)
