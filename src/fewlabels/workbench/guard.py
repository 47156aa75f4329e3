"""What every request passes through before a route sees it."""

from urllib.parse import urlsplit

import anyio
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fewlabels.project.log import Log
from fewlabels.project.people import Rater
from fewlabels.project.store import StoreError

MOST_BYTES = 4_000_000
PATIENCE = 30.0
"""The most seconds to wait for the next part of a body."""
LOOPBACK = ("127.0.0.1", "localhost", "::1")
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; connect-src 'self'; "
    "font-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Refusal(Exception):
    """A status, and a sentence for the user."""

    def response(self) -> JSONResponse:
        """As the answer to a request."""
        status, message = self.args
        # A message may quote text that cannot be encoded.
        body = {"error": message.encode(errors="replace").decode()}
        return JSONResponse(body, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)


class Guard:
    """Checks the host, the origin, the token and the size. Only the pages' own files need no token."""

    def __init__(self, app: ASGIApp, log: Log, public: str | None) -> None:
        self._app, self._log = app, log
        self._public = urlsplit(public) if public else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        is_page = scope["path"] == "/" or scope["path"].startswith("/static/")

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(
                    {**_HEADERS, "Cache-Control": "no-cache" if is_page else "no-store"}
                )
            await send(message)

        headers = Headers(scope=scope)
        try:
            self._check_address(headers)
            if not is_page:
                scheme, _, token = headers.get("authorization", "").partition(" ")
                rater = await run_in_threadpool(self._holder, token.strip() if scheme.lower() == "bearer" else "")
                scope["state"] = {"rater": rater, "token": token.strip()}
            if not is_page and scope["method"] == "POST":
                receive = await _read_whole(receive, int(headers.get("content-length", 0)))
                # Every body is JSON, whatever a script's library calls it.
                MutableHeaders(scope=scope)["content-type"] = "application/json"
        except Refusal as refusal:
            return await refusal.response()(scope, receive, send_guarded)
        return await self._app(scope, receive, send_guarded)

    def _check_address(self, headers: Headers) -> None:
        """A strange Host is how a foreign site reaches a server on loopback, by pointing its own name there."""
        host, public = headers.get("host", "").lower(), self._public
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if name not in LOOPBACK and not (public and name == public.hostname):
            raise Refusal(403, "This is not the server's address. To serve under it, start with --public-url.")
        origins = [f"http://{host}"] * (name in LOOPBACK) + ([f"{public.scheme}://{public.netloc}"] if public else [])
        if "origin" in headers and headers["origin"] not in origins:
            raise Refusal(403, "Requests from other sites are refused.")

    def _holder(self, token: str) -> Rater:
        try:
            with self._log.reading():
                rater = self._log.people.holding(token)
        except StoreError as error:  # the caller is not known yet, and the message has a path in it
            raise Refusal(503, "The project's file is damaged or cannot be read. Tell its owner.") from error
        if rater is None:
            raise Refusal(401, "This link is not valid, or has been revoked. Ask the project's owner for a new one.")
        return rater


async def _read_whole(receive: Receive, stated: int) -> Receive:
    """Read a body up to the limit, whatever length is `stated`, and give it out again."""
    body, more = bytearray(), True
    while more and max(stated, len(body)) <= MOST_BYTES:
        message: Message = {}
        with anyio.move_on_after(PATIENCE):
            message = await receive()
        if message.get("type") != "http.request":
            raise Refusal(408, "The request was cut off, or is shorter than it says. Send it again.")
        body += message.get("body", b"")
        more = message.get("more_body", False)
    if max(stated, len(body)) > MOST_BYTES:
        raise Refusal(413, f"The request is over {MOST_BYTES // 10**6} MB. Send it in parts.")
    waiting: list[Message] = [{"type": "http.request", "body": bytes(body)}]

    async def again() -> Message:
        return waiting.pop() if waiting else await receive()

    return again
