"""Who may ask: checks on the host name, the token and the origin, before any route is reached."""

from base64 import b64decode
from collections.abc import Iterable
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# An orchestrator asks these with no token, and they tell nothing of the data.
PROBES = ("/healthz", "/readyz")
RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, hosts: Iterable[str]) -> None:
        self._app = app
        self._token = token
        self._hosts = {"localhost", *(host.lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if not self._is_ours(headers.get("host", "")):
            return PlainTextResponse("Unknown host name. Add it to --allowed-hosts.\n", 400)
        needs_token = self._token and scope["path"] not in PROBES
        if needs_token and not compare_digest(_presented(headers), (self._token or "").encode()):
            return PlainTextResponse(
                "Give the token as the password, or as `Authorization: Bearer TOKEN`.\n",
                401,
                {"WWW-Authenticate": 'Basic realm="streamnb", charset="UTF-8"'},
            )
        if scope["method"] not in ("GET", "HEAD") and _is_cross_site(headers):
            return PlainTextResponse("Another site's page may not post here.\n", 403)
        return None

    def _is_ours(self, host: str) -> bool:
        """Another site can point its name at this machine, but cannot pose as a bare address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name not in self._hosts:
                ip_address(name)
        except ValueError:
            return False
        return True


def _presented(headers: Headers) -> bytes:
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials.encode("latin-1")
    try:
        return b64decode(credentials).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""


def _is_cross_site(headers: Headers) -> bool:
    """Browsers send one of these headers with every POST. Other programs send neither."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers["host"]
