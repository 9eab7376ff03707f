"""Faults for an audit to find: nodes that lie, and small hostile contracts in raw bytecode."""

from dataclasses import astuple

from uavchain.chain import abi
from uavchain.chain.rpc import Provider, from_hex, request, to_hex
from web3 import Web3

REJECTS_ETHER = bytes.fromhex("5f5ffd")
BURNS_ALL_GAS = bytes.fromhex("fe")
NEEDS_130K_GAS = bytes.fromhex("".join(f"600160{slot:02x}55" for slot in range(6)))


class Tampering(Provider):
    def __init__(self, w3, edits):
        super().__init__()
        self.w3, self.edits = w3, edits

    def answer(self, method, params):
        result = request(self.w3, method, *params)
        return self.edits[method](result) if method in self.edits else result


def tampering(w3, **edits):
    """The same chain through a node that passes each named method's result through a function."""
    return Web3(Tampering(w3, edits), middleware=[])


def is_event(log, event):
    return from_hex(log["topics"][0]) == abi.topic(event)


def editing_log(w3, event, nth, edit):
    """A node that replaces the `nth` log of `event` with the list of logs that `edit` returns."""

    def edit_logs(logs):
        at = [index for index, log in enumerate(logs) if is_event(log, event)][nth]
        return [*logs[:at], *edit(logs[at]), *logs[at + 1 :]]

    return tampering(w3, eth_getLogs=edit_logs)


def replacing(old, new):
    """An edit that changes the first `old` in a log's data. Numbers stand for their words."""
    old, new = (each.to_bytes(32) if isinstance(each, int) else each for each in (old, new))

    def edit(log):
        assert old in from_hex(log["data"])
        return [log | {"data": to_hex(from_hex(log["data"]).replace(old, new, 1))}]

    return edit


def install(sender, runtime):
    """Deploy `runtime` as it is."""
    loader = bytes.fromhex(f"61{len(runtime):04x}80600a5f395ff3")
    return sender.deploy(loader + runtime, 0)["contractAddress"]


def relay_to(target):
    """Code that forwards its input to `target`."""
    return bytes.fromhex(f"365f5f375f5f365f5f73{target[2:]}5af100")


def force_ether(sender, target, amount_wei):
    sender.deploy(bytes.fromhex(f"73{target[2:]}ff"), amount_wei)


def stores(slot, value):
    return bytes.fromhex(f"7f{value:064x}7f{slot:064x}55")


def deploy_with_extra(sender, terms, budget_wei, extra):
    """Deploy the true runtime code with a constructor that runs the true one, and then `extra`."""
    true_constructor = install(sender, abi.encode_creation(astuple(terms)))
    delegate = bytes.fromhex(f"5f5f5f5f73{true_constructor[2:]}5af450")
    return_its_output = bytes.fromhex("3d5f5f3e3d5ff3")
    return sender.deploy(delegate + extra + return_its_output, budget_wei)["contractAddress"]
