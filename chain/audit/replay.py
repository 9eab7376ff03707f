"""A task's logs, replayed in order under the rules: each is checked, then applied."""

from collections import Counter
from dataclasses import astuple, dataclass, replace
from typing import Any

from eth_utils.address import to_checksum_address

from ..protocol import FULL_ACCURACY_BP, FULL_SHARE_PPM, MAX_FLEET, MIN_FLEET, Phase, Role, Status
from . import rules
from .evidence import Event, Evidence
from .report import Account, Check, Claim, Finding, Round, Uav
from .rules import Standing
from .signatures import FINISH, PURCHASE, RESULT, SALE, Verifier, recover, recover_all

STATUSES = tuple(Status)


class ImpossibleLogError(Exception):
    """No task could have emitted this log here, so nothing after it has a meaning."""


@dataclass
class UavBook:
    enrolled_samples: int = 0
    rewards_wei: int = 0
    standing: Standing = Standing()  # noqa: RUF009 - A named tuple cannot change.


class Replay:
    """Its attributes are what the contract's storage must hold after the logs applied so far."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.terms = evidence.storage.terms
        self.budget_wei = evidence.storage.budget_wei
        self.verifier = Verifier.of(evidence.chain_id, evidence.contract, self.terms.task_id)
        self.phase: Phase | None = None
        self.turn = self.turn_started_at = self.round_started_at = 0
        self.model = self.terms.initial_model
        self.uavs: list[Uav] = []
        self.books: list[UavBook] = []
        self.enrolled: dict[str, Account] = {}
        self.withdrawn_wei: Counter[str] = Counter()
        self.rounds: list[Round] = []
        self.claims: list[Claim] = []
        self.findings: list[Finding] = []
        self.tx = ""
        self.closing_tx: str | None = None

    @property
    def round(self) -> int:
        return len(self.rounds) + 1

    @property
    def rewards_wei(self) -> int:
        return sum(book.rewards_wei for book in self.books)

    def account(self, address: str) -> Account:
        entry = self.enrolled[address]
        if entry.uav is not None:
            lifetime_wei = self.books[entry.uav].rewards_wei
            earned_wei = rules.earned(entry.role, entry.samples, self.uavs[entry.uav], lifetime_wei)
        else:
            earned_wei = self.budget_wei - self.rewards_wei if self.closing_tx else 0
        return replace(entry, earned_wei=earned_wei, withdrawn_wei=self.withdrawn_wei[address])

    def apply(self, event: Event) -> None:
        self.tx = event.tx
        steps = {
            ("Created", None): self._create,
            ("Enrolled", Phase.ENROLLING): self._enrol,
            ("Started", Phase.ENROLLING): self._start,
            ("Closed", Phase.ENROLLING): self._close,
            ("Settled", Phase.RUNNING): self._settle,
            ("TurnPassed", Phase.RUNNING): self._pass_turn,
            ("Closed", Phase.RUNNING): self._close,
        }
        step = self._claim if event.name == "Claimed" else steps.get((event.name or "", self.phase))
        if step is None:
            raise ImpossibleLogError(f"A log ({event.name or 'of no known kind'}) is out of place.")
        step(*event.fields)

    def _fault(self, check: Check, message: str, **place: Any) -> None:
        self.findings.append(Finding(check, message, tx=self.tx, **place))

    def _create(self, sponsor: str, budget_wei: int, terms: tuple[Any, ...]) -> None:
        sponsor = to_checksum_address(sponsor)
        if terms != astuple(self.terms):
            self._fault("terms", "The contract holds other terms than it announced.")
        if difference := self.budget_wei - budget_wei:
            message = "The contract holds another budget than it announced."
            self._fault("terms", message, difference_wei=difference)
        self._register(sponsor, Role.SPONSOR, sponsor, None, 0)
        self.phase = Phase.ENROLLING

    def _register(
        self, address: str, role: Role, payee: str, uav: int | None, samples: int
    ) -> None:
        if address in self.enrolled:
            raise ImpossibleLogError(f"{address} is enrolled twice.")
        self.enrolled[address] = Account(address, role, payee, uav, samples, 0, 0)

    def _enrol(self, cluster: tuple[Any, ...]) -> None:
        address, share_ppm, samples, users, signature = cluster
        uav = Uav(to_checksum_address(address), share_ppm, samples)
        if not users or not samples or share_ppm > FULL_SHARE_PPM:
            raise ImpossibleLogError(f"UAV {uav.address} has no samples, or a share above 100%.")
        if uav not in self.uavs:
            self._register(uav.address, Role.UAV, uav.address, len(self.uavs), 0)
            self.uavs.append(uav)
            self.books.append(UavBook())
        index, offer = self.uavs.index(uav), astuple(uav)

        addresses, _, counts, _ = zip(*users, strict=True)
        self._check_consent(uav.address, signature, PURCHASE, *offer, addresses, counts)
        for user, payee, count, consent in users:
            user, payee = to_checksum_address(user), to_checksum_address(payee)
            self._check_consent(user, consent, SALE, *offer, user, payee, count)
            self._register(user, Role.USER, payee, index, count)
        self.books[index].enrolled_samples += sum(counts)

    def _check_consent(self, account: str, signature: bytes, *message: Any) -> None:
        if recover(self.verifier.digest(*message), signature) != account:
            self._fault("signature", "An account did not sign its enrolment.", account=account)

    def _start(self, time: int) -> None:
        if not MIN_FLEET <= len(self.uavs) <= MAX_FLEET:
            raise ImpossibleLogError(f"The task started with {len(self.uavs)} UAVs.")
        for uav, book in zip(self.uavs, self.books, strict=True):
            if book.enrolled_samples != uav.samples:
                message = (
                    f"A UAV is paid for {uav.samples} samples, and bought {book.enrolled_samples}."
                )
                self._fault("enrolment", message, account=uav.address)
        self.phase = Phase.RUNNING
        self.turn_started_at = self.round_started_at = time

    def _settle(self, round: int, time: int, result: tuple[Any, ...], *paid: Any) -> None:
        _, turn, parent_model, model, codes, scores_bp, model_hashes = result
        *columns, signatures = paid
        if not round == result[0] == self.round <= self.terms.rounds:
            raise ImpossibleLogError(f"Round {round} is paid twice, or out of order.")
        sizes = {len(each) for each in (self.uavs, codes, scores_bp, model_hashes, *columns)}
        if len(sizes) > 1 or max(codes) >= len(STATUSES) or max(scores_bp) > FULL_ACCURACY_BP:
            raise ImpossibleLogError(f"The result of round {round} does not fit the fleet.")
        self._check_turn(turn)
        if parent_model != self.model:
            self._fault("turn", "The round does not build on the latest model.", round=round)
        committee, signers = self._check_majority(signatures, RESULT, *result)

        statuses = tuple(STATUSES[code] for code in codes)
        accuracies_bp, rewards_wei = self._reward(statuses, scores_bp, *columns)
        self.rounds.append(
            Round(
                *(round, turn, self.tx, time, committee, signers, parent_model, model),
                *(statuses, model_hashes, scores_bp, accuracies_bp, rewards_wei),
            )
        )
        self.model, self.turn = model, 0
        self.turn_started_at = self.round_started_at = time

    def _reward(
        self, statuses: tuple[Status, ...], scores_bp: tuple[int, ...], *logged: tuple[int, ...]
    ) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Credit what is due, and compare it with the logged accuracies, samples and rewards."""
        for book, status, score_bp in zip(self.books, statuses, scores_bp, strict=True):
            book.standing = rules.next_standing(
                book.standing, status, score_bp, self.terms.max_skips
            )
        accuracies_bp = tuple(book.standing.accuracy_bp for book in self.books)
        rewards_wei = rules.rewards(self.budget_wei // self.terms.rounds, accuracies_bp, self.uavs)

        shown = zip(*logged, strict=True)
        for uav, book, due_wei, row in zip(self.uavs, self.books, rewards_wei, shown, strict=True):
            book.rewards_wei += due_wei
            if row != (due := (book.standing.accuracy_bp, uav.samples, due_wei)):
                terms = "{2} wei for {0} basis points on {1} samples"
                message = f"A UAV was given {terms.format(*row)}, and is due {terms.format(*due)}."
                place = {"round": self.round, "account": uav.address}
                self._fault("reward", message, **place, difference_wei=row[-1] - due_wei)
        return accuracies_bp, rewards_wei

    def _check_turn(self, turn: int) -> None:
        if turn != self.turn:
            message = (
                f"This is turn {turn}, but the TurnPassed logs lead to turn {self.turn}. "
                "The node may be leaving logs out."
            )
            self._fault("logs", message, round=self.round)
            self.turn = turn

    def _check_majority(
        self, signatures: bytes, *message: Any
    ) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Return the elected committee, and those of its members who signed."""
        committee = rules.committee(self.uavs, self.terms.committee_size, self.round, self.turn)
        digest = self.verifier.digest(*message)
        recovered = recover_all(digest, signatures)
        signers = tuple(member for member in committee if member in recovered)
        if 2 * len(signers) <= len(committee):
            text = f"Only {len(signers)} of the {len(committee)} elected members signed."
            self._fault("signature", text, round=self.round)
        return committee, signers

    def _pass_turn(self, round: int, turn: int, time: int) -> None:
        if round != self.round:
            raise ImpossibleLogError(f"A turn of round {round} passed in round {self.round}.")
        self._check_turn(turn)
        if time <= self.turn_started_at + self.terms.turn_s:
            self._fault("turn", f"Turn {turn} was passed before its deadline.", round=round)
        self.turn, self.turn_started_at = turn + 1, time

    def _close(self, phase: int, time: int, signatures: bytes) -> None:
        is_running = self.phase is Phase.RUNNING
        is_allowed = {
            Phase.CANCELLED: not is_running,
            Phase.COMPLETED: len(self.rounds) == self.terms.rounds,
            Phase.FINISHED: is_running,
            Phase.ABANDONED: is_running and time > self.round_started_at + self.terms.idle_s,
        }
        if phase not in is_allowed:
            raise ImpossibleLogError("The task closed for no known reason.")
        self.phase, self.closing_tx = Phase(phase), self.tx
        if not is_allowed[self.phase]:
            message = f"The task was {self.phase.name.lower()} when the rules did not allow it."
            self._fault("turn", message, round=self.round)
        elif self.phase is Phase.FINISHED:
            # Closing freezes the turn, so storage shows the one whose committee had to sign.
            self._check_turn(self.evidence.storage.clock.turn)
            self._check_majority(signatures, FINISH, self.round, self.turn, self.model)

    def _claim(self, address: str, payee: str, amount_wei: int) -> None:
        address, payee = to_checksum_address(address), to_checksum_address(payee)
        place = {"round": len(self.rounds) or None, "account": address}
        self.claims.append(Claim(address, payee, amount_wei, self.tx, len(self.rounds)))
        if address not in self.enrolled:
            self._fault("claim", "A stranger was paid.", **place, difference_wei=amount_wei)
            return
        account = self.account(address)
        if payee != account.payee:
            message = f"A claim went to {payee}, and belongs at {account.payee}."
            self._fault("claim", message, **place, difference_wei=amount_wei)
        if difference := amount_wei - account.claimable_wei:
            message = f"A claim paid {amount_wei} wei, and {account.claimable_wei} were owed."
            hint = " The node may have left out an earlier Claimed log." if difference < 0 else ""
            self._fault("claim", message + hint, **place, difference_wei=difference)
        self.withdrawn_wei[address] += amount_wei
