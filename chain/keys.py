"""Private keys: fresh random ones, and the sponsor's own. No message ever holds a secret."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from eth_account import Account
from eth_account.signers.local import LocalAccount

from .. import InputError

KEY_VARIABLE = "UAVCHAIN_SPONSOR_KEY"
PASSWORD_VARIABLE = "UAVCHAIN_KEYSTORE_PASSWORD"
KEY_BYTES = 32
CURVE_ORDER = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141
KEYSTORE_MAX_BYTES = 65_536

# Errors are raised outside `except` blocks here, so that none carries a library's exception,
# whose text or frames could hold the secret.


def new_account() -> LocalAccount:
    """Return an account whose key comes from the operating system's randomness."""
    return Account.create()


def sponsor_account(
    keystore: Path | None = None, ask_password: Callable[[], str] | None = None
) -> LocalAccount | None:
    """Return the account in `keystore`, else the one in $UAVCHAIN_SPONSOR_KEY, else None.

    A keystore's password is $UAVCHAIN_KEYSTORE_PASSWORD, else what `ask_password` returns.
    """
    if keystore is not None:
        return _unlock(keystore, ask_password)
    if not (text := os.environ.get(KEY_VARIABLE, "").strip()):
        return None
    try:
        key = bytes.fromhex(text.lower().removeprefix("0x"))
    except ValueError:
        key = b""
    if not _is_key(key):
        raise InputError(
            f"{KEY_VARIABLE} does not hold a private key. Set it to the key's 64 hexadecimal "
            "digits, with or without 0x."
        )
    return Account.from_key(key)


def _is_key(key: bytes) -> bool:
    return len(key) == KEY_BYTES and 0 < int.from_bytes(key) < CURVE_ORDER


def _unlock(keystore: Path, ask_password: Callable[[], str] | None) -> LocalAccount:
    encrypted = _read_keystore(keystore)
    password = os.environ.get(PASSWORD_VARIABLE)
    if password is None:
        if ask_password is None:
            raise InputError(f"The keystore {keystore} needs a password. Set {PASSWORD_VARIABLE}.")
        password = ask_password()
    try:
        key = bytes(Account.decrypt(encrypted, password))
    except (ValueError, KeyError, TypeError, AttributeError, NotImplementedError):
        key = b""
    if not _is_key(key):
        raise InputError(
            f"Cannot unlock {keystore}: the password is wrong, or the file is damaged. "
            f"Check the password, and {PASSWORD_VARIABLE} if it is set."
        )
    return Account.from_key(key)


def _read_keystore(keystore: Path) -> dict[str, object]:
    try:
        with keystore.open("rb") as file:
            content = json.loads(file.read(KEYSTORE_MAX_BYTES))
    except OSError as error:
        problem = error.strerror
    except ValueError:
        problem = "it is not JSON"
    else:
        if isinstance(content, dict) and "crypto" in map(str.lower, content):
            return content
        problem = "it holds no encrypted key"
    # The path is left out: it may be the key itself, given in the wrong place.
    raise InputError(
        f"Cannot read the keystore: {problem}. Name an encrypted JSON keystore file, as made by "
        f"geth or `cast wallet new`, or put a plain key in {KEY_VARIABLE}."
    )
