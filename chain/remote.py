"""An external node over HTTP. Its URL often holds an API key, so only its origin is ever shown."""

import logging
import re
import time
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import requests
from web3 import Web3

from .. import InputError, WorkError
from .rpc import Provider, Refused, Reverted, from_hex

BUSY_STATUSES = (429, 502, 503, 504)
RETRY_PAUSES_S = (0.25, 1, 4, 10)
SECRET_MIN_CHARS = 4  # Shorter parts of a URL, such as "v3", are too common to blank out.
REASON_MAX_CHARS = 300

# urllib3 logs the path and query of each request.
_REQUEST_LOGGERS = [
    logging.getLogger(f"urllib3.{name}") for name in ("connectionpool", "connection")
]


def redact(url: str) -> str:
    """Return the URL's scheme, host and port: the part that is safe to show or to export."""
    try:
        parts = urlsplit(url.strip())
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = parts = None
    # An "@" after the host means a password with a bare "/", "?" or "#", read as the host.
    if not parts or not host or parts.scheme not in ("http", "https"):
        raise _malformed()
    if "@" in parts.path + parts.query + parts.fragment and "@" not in parts.netloc:
        raise _malformed()
    if not re.fullmatch(r"[\w.:-]+", host):
        raise _malformed()
    origin = f"{parts.scheme}://[{host}]" if ":" in host else f"{parts.scheme}://{host}"
    return origin if port is None else f"{origin}:{port}"


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def _malformed() -> InputError:
    return InputError(
        "The node's URL is malformed. Write it as http://HOST:PORT or https://HOST/PATH, "
        "with any special character of a password percent-encoded."
    )


def _secrets(url: str) -> list[str]:
    parts = urlsplit(url)
    pieces = [parts.username or "", parts.password or "", *parts.path.split("/"), parts.query]
    pieces += [value for _, value in parse_qsl(parts.query)]
    forms = {form for piece in pieces for form in (piece, unquote(piece))}
    return sorted((form for form in forms if len(form) >= SECRET_MIN_CHARS), key=len, reverse=True)


class RemoteProvider(Provider):
    """Posts each request over a kept-alive connection, and waits out a busy node."""

    def __init__(self, url: str, timeout_s: float) -> None:
        super().__init__()
        self.origin = redact(url)
        self.timeout_s = timeout_s
        self._url = url.strip()
        self._secrets = _secrets(self._url)
        self._session = requests.Session()
        self._session.trust_env = not is_loopback(self._url)
        for logger in _REQUEST_LOGGERS:
            logger.addFilter(self._keeps_secrets)

    def close(self) -> None:
        self._session.close()
        for logger in _REQUEST_LOGGERS:
            logger.removeFilter(self._keeps_secrets)

    def _keeps_secrets(self, record: logging.LogRecord) -> bool:
        return not any(secret in record.getMessage() for secret in self._secrets)

    def answer(self, method: str, params: list[Any]) -> Any:
        message: Any = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        body = Web3.to_json(message)
        response = self._post(body)
        for pause_s in RETRY_PAUSES_S:
            if response.status_code not in BUSY_STATUSES:
                break
            time.sleep(pause_s)
            response = self._post(body)
        try:
            reply = response.json()
        except ValueError:
            reply = None
        if response.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise WorkError(f"The node at {self.origin} denies access. Check the key in its URL.")
        if isinstance(reply, dict) and reply.get("error"):
            raise self._failure(reply["error"])
        if isinstance(reply, dict) and "result" in reply:
            return reply["result"]
        if response.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            raise Refused("oversized request or response")
        raise WorkError(
            f"{self.origin} did not answer as an Ethereum node (HTTP {response.status_code}). "
            "Check the URL, or try again later."
        )

    def _post(self, body: str) -> requests.Response:
        headers = {"Content-Type": "application/json"}
        try:
            return self._session.post(
                self._url, body, headers=headers, timeout=self.timeout_s, allow_redirects=False
            )
        except requests.Timeout:
            problem = f"did not answer within {self.timeout_s:g} s"
        except requests.exceptions.SSLError:
            problem = "offers no secure connection that can be trusted"
        except (requests.RequestException, ValueError):
            problem = "cannot be reached"
        # Raised out here so that the library's exception, which quotes the URL, is not chained.
        raise WorkError(
            f"The node at {self.origin} {problem}. Check that it is running and that the URL is "
            "right, then run the command again."
        )

    def _failure(self, error: Any) -> WorkError:
        error = error if isinstance(error, dict) else {"message": error}
        reason = str(error.get("message"))
        # Clients put revert data in `data` itself, in `data.data`, or after the word "Reverted".
        detail = str(error.get("data", ""))
        if "revert" in (reason + detail).lower():
            nested = error["data"].get("data") if isinstance(error.get("data"), dict) else detail
            data = re.search(r"0x(?:[0-9a-fA-F]{2})*", str(nested))
            return Reverted(from_hex(data[0]) if data else b"")
        for secret in self._secrets:
            reason = reason.replace(secret, "***")
        return Refused("".join(filter(str.isprintable, reason))[:REASON_MAX_CHARS])
