"""A small real task, and the command line in this process."""

import contextlib
import io
import json
import shutil
from dataclasses import dataclass

from uavchain.chain.connection import embedded, external
from uavchain.cli.app import app
from uavchain.cli.errors import exit_status

# Four UAVs and a thin MLP on the bundled digits: a round takes a few hundredths of a second.
SMALL = {
    "users.count": 16,
    "users.field_m": 200,
    "users.samples": 60,
    "market.max_uavs": 4,
    "model.name": "mlp",
    "model.hidden": [16],
    "task.rounds": 3,
}


def sets(overrides=None):
    """SMALL and the overrides, as --set options."""
    settings = SMALL | (overrides or {})
    texts = {key: "" if value is None else json.dumps(value) for key, value in settings.items()}
    return [
        part for key, text in texts.items() for part in ("--set", f"{key}={text.strip(chr(34))}")
    ]


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def error(self):
        """The message, without its line breaks."""
        return " ".join(self.err.split())


def cli(*arguments, expect=0):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = exit_status(lambda: app([*map(str, arguments)], prog_name="uavchain"))
    ran = Ran(status, out.getvalue(), err.getvalue())
    assert expect is None or status == expect, ran
    return ran


def copy_of(task, folder):
    return shutil.copytree(task, folder / "task")


def outcome(task, rpc=None):
    """The model, and what each account earned and holds, by id. Equal for equal runs."""
    status = cli("status", "--dir", task, "--json", *(["--rpc", rpc] if rpc else [])).json
    rpc = rpc or json.loads((task / "private/keys.json").read_text())["rpc"]
    with external(rpc) if rpc else embedded(task / "chain.sqlite", True) as w3:
        money = {
            account["id"]: (
                account["earned_wei"],
                account["withdrawn_wei"],
                # The sponsor's balance also pays for gas.
                None if account["role"] == "sponsor" else w3.eth.get_balance(account["payee"]),
            )
            for account in status["accounts"]
        }
    return status["phase"], status["model_hash"], (task / "model.safetensors").read_bytes(), money
