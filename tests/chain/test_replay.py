import re
import shutil
import sqlite3
from contextlib import closing

import pytest
import rlp
from eth_utils import keccak
from support.probe import deploy_probe, emit, new_chain
from uavchain.chain.connection import advance_past
from uavchain.chain.replay import replay


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Blocks 1 to 4: a creation, a call, an empty block a day later, and another call."""
    path = tmp_path_factory.mktemp("replay") / "chain"
    with new_chain(path) as sender:
        probe = deploy_probe(sender, 5)
        sender.send(probe, emit(1, 2))
        advance_past(sender.w3, sender.w3.eth.get_block("latest")["timestamp"] + 86_400)
        sender.send(probe, emit(2, 2))
    return path


def test_an_untouched_chain_has_no_findings_and_stays_untouched(original):
    before, steps = original.read_bytes(), []
    assert replay(original, lambda label, done, total: steps.append((done, total))) == []
    assert steps == [(done, 5) for done in range(1, 6)]
    assert original.read_bytes() == before
    assert list(original.parent.iterdir()) == [original]


def flip(blob):
    return blob[:-1] + bytes([blob[-1] ^ 1])


def with_field(header, index):
    fields = rlp.decode(header)
    fields[index] = flip(fields[index])
    return rlp.encode(fields)


def rehashed_header(field, block):
    edited = f"with_field(header_rlp, {field})"
    return (
        f"UPDATE blocks SET header_rlp = {edited}, hash = keccak({edited}) WHERE number = {block}"
    )


EDITS = {
    "UPDATE genesis SET balance_wei = '1' || balance_wei": "Block 0: .* header",
    "UPDATE genesis SET balance_wei = 'much'": "Block 0 cannot",
    "UPDATE genesis SET sponsor = x'00'": "Block 0 cannot",
    "DELETE FROM genesis": "Block 0 cannot",
    "UPDATE blocks SET header_rlp = flip(header_rlp) WHERE number = 2": "Block 2 cannot",
    "UPDATE blocks SET header_rlp = x'01', hash = keccak(x'01') WHERE number = 2": "Block 2 cannot",
    rehashed_header(field=3, block=4): "Block 4: .* header",  # the state root
    rehashed_header(field=10, block=2): "Block 2: .* header",  # the gas used
    rehashed_header(field=11, block=3): "Block [34]: .* header",  # the time
    "DELETE FROM blocks WHERE number = 3": "Block 3 cannot",
    "DELETE FROM blocks WHERE number = 4": "list of transactions",
    "INSERT INTO blocks VALUES (-1, x'00', x'00')": "list of blocks",
    "UPDATE transactions SET raw = flip(raw) WHERE block = 2": "Block 2 cannot",
    "UPDATE transactions SET sender = flip(sender) WHERE block = 2": "Block 2: .* receipt",
    "UPDATE transactions SET created = flip(created) WHERE block = 1": "Block 1: .* receipt",
    "UPDATE transactions SET gas_price_wei = '1' WHERE block = 4": "Block 4: .* receipt",
    "UPDATE transactions SET raw = 'text' WHERE block = 2": "Block 2 cannot",
    "DELETE FROM transactions WHERE block = 2": "Block 2: .* header",
    "UPDATE logs SET data = flip(data) WHERE block = 2": "Block 2: .* logs",
    "UPDATE logs SET topics = flip(topics) WHERE block = 4": "Block 4: .* logs",
    "DELETE FROM logs WHERE block = 4 AND position = 1": "Block 4: .* logs",
    "INSERT INTO logs VALUES (3, 0, x'00', x'', x'')": "Block 3: .* logs",
    "INSERT INTO logs VALUES (9, 0, x'00', x'', x'')": "list of logs",
    "UPDATE evm SET value = flip(value) WHERE rowid = 12": "stored state",
    "DELETE FROM evm WHERE rowid = 20": "stored state",
    "INSERT INTO evm VALUES (x'01', x'02')": "stored state",
    "CREATE TRIGGER t AFTER INSERT ON logs BEGIN DELETE FROM logs; END": "schema",
}


@pytest.mark.parametrize(("sql", "finding"), EDITS.items())
def test_an_edit_is_found(original, tmp_path, sql, finding):
    path = shutil.copy(original, tmp_path / "edited")
    with closing(sqlite3.connect(path)) as database, database:
        database.create_function("flip", 1, flip)
        database.create_function("keccak", 1, keccak)
        database.create_function("with_field", 2, with_field)
        database.execute(sql)
    assert re.search(finding, "\n".join(replay(path)))


def test_an_index_that_disagrees_with_its_table_is_found(original, tmp_path):
    with closing(sqlite3.connect(original)) as database:
        (digest,) = database.execute("SELECT hash FROM transactions WHERE block = 2").fetchone()
        query = "SELECT rootpage FROM sqlite_schema WHERE name = 'sqlite_autoindex_transactions_1'"
        (page,) = database.execute(query).fetchone()
    content = bytearray(original.read_bytes())
    content[content.index(digest, (page - 1) * 4096) + 31] ^= 1
    (tmp_path / "edited").write_bytes(content)
    assert "integrity check" in replay(tmp_path / "edited")[0]
