"""The embedded chain as a read-only JSON-RPC server on loopback, for any Ethereum tool."""

import json
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from .. import InputError, WorkError
from .embedded.provider import INVALID_PARAMS, EmbeddedProvider
from .rpc import Provider, Refused, Reverted, to_hex

HOST = "127.0.0.1"
DEFAULT_PORT = 8545
MAX_PORT = 65_535
MAX_REQUEST_BYTES = 5_000_000
MAX_BATCH_REQUESTS = 1_000
IDLE_TIMEOUT_S = 120
STOP_POLL_S = 0.05

REVERTED = 3
PARSE_ERROR = -32700
INVALID_REQUEST = -32600
INTERNAL_ERROR = -32603


@contextmanager
def serve(path: Path, port: int = DEFAULT_PORT) -> Iterator[str]:
    """Serve the chain in `path` from a background thread, and yield its URL.

    Port 0 takes any free port. Blocks that another process adds show at once.
    """
    if not 0 <= port <= MAX_PORT:
        raise InputError(f"There is no port {port}. Choose one from 1 to {MAX_PORT}.")
    with closing(EmbeddedProvider(path, read_only=True)) as provider:
        try:
            server = _Server(port, provider)
        except OSError as error:
            raise WorkError(
                f"Cannot listen on port {port}: {error.strerror}. Choose another port."
            ) from error
        with server:
            threading.Thread(target=server.serve_forever, args=(STOP_POLL_S,), daemon=True).start()
            try:
                yield f"http://{HOST}:{server.server_port}"
            finally:
                server.shutdown()


def _error(identifier: Any, code: int, message: str, **more: str) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": identifier, "error": {"code": code, "message": message, **more}}


def _reply(provider: Provider, message: Any) -> dict[str, Any] | None:
    """Answer one request. A notification, which has no id, gets no answer."""
    if not isinstance(message, dict) or not isinstance(message.get("method"), str):
        return _error(None, INVALID_REQUEST, "invalid request")
    if "id" not in message:
        return None
    identifier, params = message["id"], message.get("params") or []
    if not isinstance(params, list):
        return _error(identifier, INVALID_PARAMS, "params must be a list")
    try:
        result = provider.answer(message["method"], params)
    except Reverted as revert:
        return _error(identifier, REVERTED, "execution reverted", data=to_hex(revert.data))
    except Refused as refusal:
        return _error(identifier, refusal.code, refusal.reason)
    except WorkError as error:
        return _error(identifier, INTERNAL_ERROR, str(error))
    return {"jsonrpc": "2.0", "id": identifier, "result": result}


def _replies(provider: Provider, body: bytes) -> Any:
    """Answer a request or a batch of them."""
    try:
        message = json.loads(body)
    except (ValueError, RecursionError):
        return _error(None, PARSE_ERROR, "the request is not JSON")
    if not isinstance(message, list):
        return _reply(provider, message)
    if not 1 <= len(message) <= MAX_BATCH_REQUESTS:
        return _error(None, INVALID_REQUEST, f"a batch holds 1 to {MAX_BATCH_REQUESTS} requests")
    return [reply for each in message if (reply := _reply(provider, each))]


class _Server(ThreadingHTTPServer):
    request_queue_size = socket.SOMAXCONN

    def __init__(self, port: int, provider: Provider) -> None:
        super().__init__((HOST, port), _Handler)
        self.provider = provider

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # A client may hang up at any time.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = IDLE_TIMEOUT_S
    server: _Server  # pyright: ignore[reportIncompatibleVariableOverride]

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        # A web page can point its own name at loopback, or post a form here, but can then set
        # neither this Host nor this Content-Type.
        if self.headers.get("Host", "").lower().partition(":")[0] not in (HOST, "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN, f"Address this node as {HOST} or localhost")
        elif self.headers.get_content_type() != "application/json":
            self.send_error(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Send application/json")
        elif not length.isdecimal():
            self.send_error(HTTPStatus.LENGTH_REQUIRED)
        elif int(length) > MAX_REQUEST_BYTES:
            self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        else:
            replies = _replies(self.server.provider, self.rfile.read(int(length)))
            body = json.dumps(replies).encode() if replies else b""
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep quiet: library code prints nothing."""
