"""Accounts by name: an id such as uav-2, or an address."""

from collections.abc import Mapping
from difflib import get_close_matches

from ... import InputError
from ...chain.address import parse_address


def address_of(who: str, addresses: Mapping[str, str]) -> str:
    """The address that `who` stands for, given each id's."""
    who = str(who).strip()
    if who in addresses:
        return addresses[who]
    if who.lower().startswith("0x"):
        return parse_address(who)
    if not addresses:
        raise InputError(
            f"'{who}' is not an address. Without the task's directory, accounts have no ids: "
            "`uavchain audit --json` lists their addresses."
        )
    alike = [name for name in addresses if name.casefold() == who.casefold()]
    if len(alike) == 1:
        return addresses[alike[0]]
    close = get_close_matches(who, addresses, n=1)
    remedy = f"Did you mean {close[0]}?" if close else "`uavchain status --json` lists them."
    raise InputError(
        f"'{who}' is neither an address nor the id of an account in this task; a user who sold "
        f"nothing has none. {remedy}"
    )


def ids_by_address(addresses: Mapping[str, str]) -> dict[str, str]:
    return {address: name for name, address in addresses.items()}
