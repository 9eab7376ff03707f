"""A JSON-RPC proxy on loopback that misbehaves as hosted nodes do. Set its fields at any time."""

import json
import threading
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import requests
from eth_utils import keccak


@dataclass
class Proxy:
    upstream: str
    url: str = ""
    max_log_blocks: int | None = None
    max_log_results: int | None = None
    omit_log: Callable[[dict], bool] | None = None
    """Leaves the logs for which it is true out of eth_getLogs."""
    drop_transactions: int = 0
    """Acknowledges this many transactions without passing them on."""
    hang_before: set[str] = field(default_factory=set)
    """Methods that never reach the node and get no answer."""
    hang_after: set[str] = field(default_factory=set)
    """Methods that reach the node, but whose answer is lost."""
    replies: dict[str, dict] = field(default_factory=dict)
    """A fixed {"result": ...} or {"error": ...} for a method."""
    statuses: list[int] = field(default_factory=list)
    """HTTP statuses with which to turn away the next requests."""
    seen: list[tuple[str, list]] = field(default_factory=list)
    closing: threading.Event = field(default_factory=threading.Event)

    def reply(self, message):
        """Return the body of the answer, or None for no answer."""
        method, params = message["method"], message.get("params", [])
        self.seen.append((method, params))
        if method in self.hang_before:
            return None
        if method in self.replies:
            return self.replies[method]
        if method == "eth_sendRawTransaction" and self.drop_transactions:
            self.drop_transactions -= 1
            return {"result": "0x" + keccak(hexstr=params[0]).hex()}
        with requests.Session() as session:
            session.trust_env = False
            reply = session.post(self.upstream, json=message, timeout=60).json()
        if method in self.hang_after:
            return None
        if method == "eth_getLogs" and "result" in reply:
            return self.limit_logs(params[0], reply["result"])
        return reply

    def limit_logs(self, query, logs):
        blocks = int(query["toBlock"], 16) - int(query["fromBlock"], 16) + 1
        if self.max_log_blocks is not None and blocks > self.max_log_blocks:
            return {"error": {"code": -32602, "message": "block range is too wide"}}
        if self.max_log_results is not None and len(logs) > self.max_log_results:
            return {"error": {"code": -32005, "message": "query returned too many results"}}
        return {"result": [log for log in logs if not (self.omit_log and self.omit_log(log))]}


@contextmanager
def proxy(upstream, **settings):
    """Stand in front of the node at `upstream`. Any path under the proxy's `url` reaches it."""
    state = Proxy(upstream, **settings)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if state.statuses:
                self.send_error(state.statuses.pop(0))
            elif (reply := state.reply(message)) is None:
                state.closing.wait()
            else:
                self.send_response(200)
                self.end_headers()
                self.wfile.write(
                    json.dumps({"jsonrpc": "2.0", "id": message["id"]} | reply).encode()
                )

        def log_message(self, format, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        state.url = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield state
        finally:
            state.closing.set()
            server.shutdown()
            thread.join()
