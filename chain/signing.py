"""The EIP-712 messages of a task. Each is bound to one chain, one contract and one task id."""

from collections.abc import Sequence
from dataclasses import dataclass

from eth_account.messages import SignableMessage, encode_typed_data
from eth_account.signers.local import LocalAccount
from eth_hash.auto import keccak
from eth_keys.datatypes import Signature
from eth_keys.exceptions import BadSignature

from .artifact import load_artifact
from .protocol import NO_HASH, Result, Status

SIGNATURE_BYTES = 65
V_OFFSET = 27

CLUSTER_FIELDS = "address uav,uint24 userSharePpm,uint40 uavSamples"
FIELDS = {
    "Sale": f"{CLUSTER_FIELDS},address user,address payee,uint32 samples",
    "Purchase": f"{CLUSTER_FIELDS},address[] users,uint32[] samples",
    "Result": "uint256 round,uint256 turn,bytes32 parentModel,bytes32 model,"
    "uint256[] statuses,uint256[] accuraciesBp,bytes32[] modelHashes",
    "Finish": "uint256 round,uint256 turn,bytes32 model",
    "Notice": "uint256 round,uint256 status,bytes32 modelHash",
}
"""Each message's fields after `bytes32 taskId`."""

Offer = tuple[str, int, int]
"""A UAV's address, its user share in parts per million, and the samples that it buys in all."""


@dataclass(frozen=True)
class Domain:
    """Makes the messages of one task. Pass them to `sign` and `signer`."""

    chain_id: int
    contract: str
    task_id: bytes

    def sale(self, offer: Offer, user: str, payee: str, samples: int) -> SignableMessage:
        """A user's consent to sell its samples to a UAV."""
        return self._message("Sale", *offer, user, payee, samples)

    def purchase(
        self, offer: Offer, users: Sequence[str], samples: Sequence[int]
    ) -> SignableMessage:
        """A UAV's consent to buy the samples of these users."""
        return self._message("Purchase", *offer, list(users), list(samples))

    def approval(self, result: Result) -> SignableMessage:
        """A committee member's agreement with a round's result."""
        return self._message("Result", *result.struct())

    def finish(self, round: int, turn: int, model: bytes) -> SignableMessage:
        """A committee member's agreement to end the task at `model`, leaving `round` unpaid."""
        return self._message("Finish", round, turn, model)

    def notice(self, round: int, status: Status, model_hash: bytes = NO_HASH) -> SignableMessage:
        """A UAV's word to the committee that it uploads or skips. It never goes on chain."""
        return self._message("Notice", round, int(status), model_hash)

    def _message(self, name: str, *values: object) -> SignableMessage:
        fields = [field.split() for field in f"bytes32 taskId,{FIELDS[name]}".split(",")]
        domain = {
            "name": "uavchain",
            "version": str(load_artifact().version),
            "chainId": self.chain_id,
            "verifyingContract": self.contract,
        }
        types = {name: [{"type": kind, "name": label} for kind, label in fields]}
        labels = [label for _, label in fields]
        return encode_typed_data(
            domain, types, dict(zip(labels, (self.task_id, *values), strict=True))
        )


def sign(account: LocalAccount, message: SignableMessage) -> bytes:
    """The 65 bytes r, s, v. The same key and message always give the same bytes."""
    return bytes(account.sign_message(message).signature)


def signer(message: SignableMessage, signature: bytes) -> str | None:
    """The address that signed `message`, or None if `signature` is malformed."""
    if len(signature) != SIGNATURE_BYTES or signature[-1] - V_OFFSET not in (0, 1):
        return None
    digest = keccak(b"\x19" + message.version + message.header + message.body)
    try:
        parsed = Signature(signature[:-1] + bytes([signature[-1] - V_OFFSET]))
        return parsed.recover_public_key_from_msg_hash(digest).to_checksum_address()
    except BadSignature:
        return None
