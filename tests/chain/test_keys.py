import json
import random

import pytest
from eth_account import Account
from uavchain import InputError
from uavchain.chain.keys import KEY_VARIABLE, PASSWORD_VARIABLE, new_account, sponsor_account

ACCOUNT = Account.from_key(random.Random(0).randbytes(32))
KEY = ACCOUNT.key.hex()
PASSWORD = "pässword 1"


@pytest.fixture(autouse=True)
def empty_environment(monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    monkeypatch.delenv(PASSWORD_VARIABLE, raising=False)


@pytest.fixture
def keystore(tmp_path):
    path = tmp_path / "keystore.json"
    path.write_text(json.dumps(Account.encrypt(KEY, PASSWORD, iterations=16)))
    return path


def assert_refused_quietly(message, *arguments):
    with pytest.raises(InputError, match=message) as failure:
        sponsor_account(*arguments)
    assert failure.value.__context__ is None and failure.value.__cause__ is None
    assert KEY[8:24] not in repr(failure.value) and "ssword 1" not in repr(failure.value)


def test_new_keys_do_not_follow_a_seed():
    state, keys = random.getstate(), set()
    for _ in range(2):
        random.setstate(state)
        keys.add(new_account().key)
    assert len(keys) == 2


def test_there_is_no_sponsor_unless_one_is_given():
    assert sponsor_account() is None


@pytest.mark.parametrize("text", [KEY, f"0x{KEY}\n", f" 0X{KEY.upper()}"])
def test_the_key_comes_from_the_environment(monkeypatch, text):
    monkeypatch.setenv(KEY_VARIABLE, text)
    account = sponsor_account()
    assert account.address == ACCOUNT.address
    assert KEY not in repr(account) + str(account)


@pytest.mark.parametrize(
    "text", [KEY[:-1], KEY[:-2], KEY + "00", KEY[:-1] + "g", "0" * 64, "f" * 64]
)
def test_a_malformed_key_is_not_repeated(monkeypatch, text):
    monkeypatch.setenv(KEY_VARIABLE, text)
    assert_refused_quietly(KEY_VARIABLE)


def test_a_keystore_opens_with_a_typed_or_a_set_password_and_wins_over_a_key(keystore, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, new_account().key.hex())
    assert sponsor_account(keystore, lambda: PASSWORD).address == ACCOUNT.address
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    assert sponsor_account(keystore).address == ACCOUNT.address


def test_a_wrong_or_missing_password_is_named_and_not_repeated(keystore):
    assert_refused_quietly("password is wrong", keystore, lambda: PASSWORD + "2")
    assert_refused_quietly(f"Set {PASSWORD_VARIABLE}", keystore)


@pytest.mark.parametrize("content", [KEY, f'"{KEY}"', f'{{"key": "{KEY}"}}', '{"crypto": 1}'])
def test_a_file_that_is_no_keystore_is_not_repeated(keystore, content):
    keystore.write_text(content)
    assert_refused_quietly("keystore", keystore, lambda: PASSWORD)


def test_a_key_given_in_place_of_a_path_is_not_repeated(tmp_path):
    assert_refused_quietly("No such file", tmp_path / KEY)
