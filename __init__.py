"""Federated learning for UAV swarms, paid by a smart contract that anyone can audit."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Told of long work as it goes: what it is, how many steps are done, and how many there are."""


class UavchainError(Exception):
    """A failure whose message names its cause and its remedy."""


class InputError(UavchainError, ValueError):
    """The request is wrong, and nothing was changed. Commands exit with status 2."""


class WorkError(UavchainError, RuntimeError):
    """The request is sound but the work failed, as when a node is down. Exit status 3."""
