"""The HTTP server, on a thread of its own."""

import logging
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address

import uvicorn

from streamnb.dashboard.app import Site
from streamnb.dashboard.board import Board
from streamnb.dashboard.guard import Guard
from streamnb.errors import StreamnbError
from streamnb.settings import Settings

log = logging.getLogger(__name__)

SEND_BUFFER_BYTES = 32 << 10
STOP_SECONDS = 2.0  # a browser that has stalled is not waited for


@contextmanager
def serving(board: Board, settings: Settings, default_port: int = 0) -> Iterator[str]:
    """Serve a board, and give its URL."""
    token = settings.token.get_secret_value() if settings.token else None
    port = default_port if settings.port is None else settings.port
    with _listen(settings.host, port, bool(token)) as listener:
        # Left to itself, the kernel would hold minutes of frames for a browser that has stalled.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER_BYTES)
        site = Site(board, settings, closing=lambda: server.should_exit)
        config = uvicorn.Config(
            Guard(site.app, token, [settings.host, *settings.allowed_hosts]),
            log_config=None,
            log_level="error",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
        )
        server: uvicorn.Server = uvicorn.Server(config)
        url = _url(*listener.getsockname()[:2])
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        log.info("serving the dashboard at %s", url)
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join(STOP_SECONDS)


def _listen(host: str, port: int, has_token: bool) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise StreamnbError(f"--host {host} is not an address of this machine: {error}") from None
    family, *_, address = min(found, key=lambda each: each[0])  # IPv4 first
    if not (has_token or ip_address(address[0]).is_loopback):
        raise StreamnbError(
            f"on {host}, other machines could read events from the dashboard. Set STREAMNB_TOKEN "
            "to a secret of 16 characters or more, or leave out --host"
        )
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        raise StreamnbError(
            f"cannot serve on {host} port {port}: {os.strerror(error.errno or 0).lower()}. "
            "Choose another --port"
        ) from None


def _url(host: str, port: int) -> str:
    if ip_address(host).is_unspecified:
        host = "localhost"
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
