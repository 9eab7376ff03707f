"""A real node for tests: anvil on a free loopback port, under current Ethereum's gas cap."""

import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from eth_account.signers.local import LocalAccount
from uavchain.chain.connection import external
from uavchain.chain.keys import new_account
from uavchain.chain.rpc import request

FOUNDRY = Path(__file__).parents[2] / "contracts/node_modules/@foundry-rs"
SPONSOR_BALANCE_WEI = 10**27


def foundry_tool(name):
    """Return the binary itself: npm's wrapper script would outlive a kill."""
    for binary in FOUNDRY.glob(f"{name}-*/bin/{name}"):
        return binary
    pytest.skip(f"{name} is not installed: run `npm ci --ignore-scripts` in contracts/")


@dataclass
class Anvil:
    process: subprocess.Popen
    url: str
    port: int
    sponsor: LocalAccount

    def request(self, method, *params):
        with external(self.url) as w3:
            return request(w3, method, *params)

    def fund(self, address, balance_wei=SPONSOR_BALANCE_WEI):
        self.request("anvil_setBalance", address, hex(balance_wei))

    def stop(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def anvil(*flags, port=0):
    """Run anvil with extra `flags`. Its `sponsor` is a fresh, funded account."""
    command = [foundry_tool("anvil"), "--host", "127.0.0.1", "--port", str(port), "--accounts", "1"]
    command += ["--hardfork", "osaka", "--enable-tx-gas-limit", "--color", "never", *flags]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    drain = threading.Thread(target=process.stdout.read)
    try:
        address = next(line.split()[-1] for line in process.stdout if "Listening on" in line)
        drain.start()
        node = Anvil(process, f"http://{address}", int(address.split(":")[1]), new_account())
        node.fund(node.sponsor.address)
        yield node
    finally:
        process.kill()
        process.wait()
        if drain.is_alive():
            drain.join()
        process.stdout.close()
