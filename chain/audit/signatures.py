"""Who signed what: EIP-712 written out from the standard, with no typed-data library."""

from collections.abc import Iterable
from dataclasses import dataclass

from eth_hash.auto import keccak
from eth_keys.constants import SECPK1_N
from eth_keys.datatypes import Signature
from eth_keys.exceptions import BadSignature

LENGTH = 65
DOMAIN = b"EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)"
SALE = (
    b"Sale(bytes32 taskId,address uav,uint24 userSharePpm,uint40 uavSamples,"
    b"address user,address payee,uint32 samples)"
)
PURCHASE = (
    b"Purchase(bytes32 taskId,address uav,uint24 userSharePpm,uint40 uavSamples,"
    b"address[] users,uint32[] samples)"
)
RESULT = (
    b"Result(bytes32 taskId,uint256 round,uint256 turn,bytes32 parentModel,bytes32 model,"
    b"uint256[] statuses,uint256[] accuraciesBp,bytes32[] modelHashes)"
)
FINISH = b"Finish(bytes32 taskId,uint256 round,uint256 turn,bytes32 model)"

Value = int | str | bytes | tuple["Value", ...]
"""A number, an address, a 32-byte hash, or an array of these."""


def _word(value: Value) -> bytes:
    if isinstance(value, bytes):
        return value
    if isinstance(value, tuple):
        return _hash(value)
    return (int(value, 16) if isinstance(value, str) else value).to_bytes(32)


def _hash(values: Iterable[Value]) -> bytes:
    return keccak(b"".join(map(_word, values)))


@dataclass(frozen=True)
class Verifier:
    separator: bytes
    task_id: bytes

    @classmethod
    def of(cls, chain_id: int, contract: str, task_id: bytes) -> "Verifier":
        domain = (keccak(DOMAIN), keccak(b"uavchain"), keccak(b"1"), chain_id, contract)
        return cls(_hash(domain), task_id)

    def digest(self, message_type: bytes, *values: Value) -> bytes:
        """What is signed, given the message's fields after the task id."""
        message = _hash((keccak(message_type), self.task_id, *values))
        return keccak(b"\x19\x01" + self.separator + message)


def recover(digest: bytes, signature: bytes) -> str | None:
    """The signer, or None unless `signature` is r, s, v in 65 bytes, with the lower s."""
    r, s, v = map(int.from_bytes, (signature[:32], signature[32:64], signature[64:]))
    if len(signature) != LENGTH or v not in (27, 28) or 2 * s > SECPK1_N:
        return None
    try:
        key = Signature(vrs=(v - 27, r, s)).recover_public_key_from_msg_hash(digest)
    except BadSignature:
        return None
    return key.to_checksum_address()


def recover_all(digest: bytes, signatures: bytes) -> set[str | None]:
    """The signers of signatures laid end to end."""
    starts = range(0, len(signatures), LENGTH)
    return {recover(digest, signatures[start : start + LENGTH]) for start in starts}
