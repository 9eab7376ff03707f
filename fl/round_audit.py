"""Each settled round, done again from the task's files as an honest committee would do it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ..chain.audit import rules
from ..chain.audit.report import Audit, Check, Finding, Round
from ..chain.protocol import FULL_ACCURACY_BP, Status
from ..chain.rpc import from_hex, to_hex
from ..chain.signing import Domain, signer
from .learn import checkpoint
from .learn.layout import Layout, Vector
from .round import committee
from .round.committee import Mark
from .round.mission import Mission, codec_of
from .round.play import digest
from .round.uploads import weights_only
from .task import archive
from .task.directory import TaskDirectory
from .task.files import DamagedFileError
from .task.plan import Plan
from .task.records import RoundRecord


@dataclass(eq=False)
class RoundAuditor:
    directory: TaskDirectory
    plan: Plan
    payments: Audit
    mission: Mission | None
    """None if the uploads cannot be scored."""
    redone: int = 0
    rescored: int = 0
    _last_uploads: dict[int, Vector] = field(default_factory=dict)
    _work_history: bytes = b""

    def faults(self, settled: Round) -> Iterator[Finding]:
        """Call it for each round, in order."""
        keep_rounds = self.plan.scenario.task.keep_rounds or self.payments.rounds
        try:
            record = archive.read_record(self.directory, settled.round)
            yield from self._record_faults(settled, record)
            notices = archive.read_notices(self.directory, settled.round)
            yield from self._notice_faults(settled, notices)
            if settled.round > self.payments.rounds - keep_rounds:
                yield from self._redo(settled, record, notices)
        except DamagedFileError as error:
            self._last_uploads.clear()
            name = error.file.relative_to(self.directory.root)
            yield self._finding("checkpoint", f"{name} {error.problem}", settled)

    def _record_faults(self, settled: Round, record: RoundRecord) -> Iterator[Finding]:
        recorded = [(uav.status, uav.accuracy_bp, uav.reward_wei) for uav in record.uavs]
        statuses = [status.name.lower() for status in settled.statuses]
        paid = list(zip(statuses, settled.accuracies_bp, settled.rewards_wei, strict=True))
        if recorded != paid or record.model_hash != to_hex(settled.model):
            yield self._finding("record", "the round's record differs from the chain", settled)

    def _notice_faults(
        self, settled: Round, notices: tuple[archive.Notice, ...]
    ) -> Iterator[Finding]:
        """Each UAV must be in the result just as its own signed notice says."""
        payments, given = self.payments, {notice.uav: notice for notice in notices}
        domain = Domain(payments.chain_id, payments.contract, payments.terms.task_id)
        for uav, status in enumerate(settled.statuses):
            if (notice := given.get(uav)) is None:
                if status is not Status.ABSENT:
                    yield self._finding("notice", "a UAV was paid with no notice", settled, uav)
                continue
            said = Status.SKIPPED if notice.skips else Status.UPLOADED
            model_hash = from_hex(notice.model_hash)
            message = domain.notice(settled.round, said, model_hash)
            if signer(message, from_hex(notice.signature)) != payments.uavs[uav].address:
                yield self._finding("notice", "a notice is not signed by its UAV", settled, uav)
            elif status not in (said, Status.UPLOADED):
                fault = f"a UAV that signed '{said.name.lower()}' was left {status.name.lower()}"
                yield self._finding("notice", fault, settled, uav)
            elif model_hash != settled.model_hashes[uav]:
                yield self._finding("notice", "a UAV signed for another update", settled, uav)

    def _redo(
        self, settled: Round, record: RoundRecord, notices: tuple[archive.Notice, ...]
    ) -> Iterator[Finding]:
        number, directory = settled.round, self.directory
        parent, layout = self._model(number - 1, settled.parent_model)
        model, _ = self._model(number, settled.model)
        stored = archive.read_uploads(directory, number)
        uploads = {notice.uav: stored[notice.uav] for notice in notices if notice.uav in stored}
        for uav, status in enumerate(settled.statuses):
            signed = to_hex(settled.model_hashes[uav])
            if status is Status.UPLOADED and (uav not in uploads or digest(uploads[uav]) != signed):
                problem = f"does not hold the update that {self.plan.uavs[uav].id} uploaded"
                raise DamagedFileError(directory.round(number).uploads, problem)

        received = committee.decode(codec_of(self.plan.scenario, layout.size), uploads)
        if (mission := self.mission) is not None:
            marks = committee.score(mission, number, parent, received, self._work_history)
            yield from self._accuracy_faults(settled, marks)
            yield from self._test_faults(settled, record, mission, model)
            history = self._work_history
            self._work_history = committee.extend_history(
                mission, history, received, model - parent
            )
        if (updates := self._contributions(settled, received, layout)) is not None:
            weights = committee.pay_weights(self.plan, settled.accuracies_bp)
            redone = checkpoint.to_bytes(committee.merged(parent, updates, weights), layout)
            if digest(redone) != to_hex(settled.model):
                yield self._finding("merge", "the model is not the merge of the uploads", settled)
            self.redone += 1

    def _test_faults(
        self, settled: Round, record: RoundRecord, mission: Mission, model: Vector
    ) -> Iterator[Finding]:
        test = mission.learner.score(model, mission.learner.data.test)
        if abs(round(record.test_accuracy * FULL_ACCURACY_BP) - test.accuracy_bp) > test.slack_bp:
            fault = f"the model's test accuracy is {test.accuracy_bp / 100:.2f}%, not as recorded"
            yield self._finding("record", fault, settled)

    def _accuracy_faults(self, settled: Round, marks: Mapping[int, Mark]) -> Iterator[Finding]:
        # Without every earlier round, a replay that the committee saw through may pass here.
        lenient = self.plan.scenario.task.work_check and self.redone < settled.round - 1
        true_bp = list(settled.accuracies_bp)
        for uav, status in enumerate(settled.statuses):
            if status is Status.UPLOADED or (status is Status.ABSENT and uav in marks):
                mark, paid_bp = marks.get(uav, Mark(0)), true_bp[uav]
                if abs(mark.accuracy_bp - paid_bp) > mark.slack_bp and (paid_bp or not lenient):
                    true_bp[uav] = mark.accuracy_bp
                self.rescored += 1
        weights = rules.weights(true_bp, self.payments.uavs)
        for uav, (paid_bp, found_bp) in enumerate(zip(settled.accuracies_bp, true_bp, strict=True)):
            if paid_bp != found_bp:
                due_wei = self.payments.pot_wei * weights[uav] // (sum(weights) or 1)
                fault = f"an upload paid for {paid_bp / 100:.2f}% scores {found_bp / 100:.2f}%"
                excess_wei = settled.rewards_wei[uav] - due_wei
                yield self._finding("accuracy", fault, settled, uav, excess_wei)

    def _contributions(
        self, settled: Round, received: Mapping[int, Vector], layout: Layout
    ) -> dict[int, Vector] | None:
        """What the round should have merged; None if that includes an upload that was not kept."""
        paid = [uav for uav, accuracy_bp in enumerate(settled.accuracies_bp) if accuracy_bp]
        updates = {
            uav: received[uav]
            for uav in paid
            if settled.statuses[uav] is Status.UPLOADED and uav in received
        }
        if self.plan.scenario.swarm.skip_rule != "lag":
            return updates
        self._last_uploads |= {
            uav: weights_only(each, layout.size) for uav, each in updates.items()
        }
        skippers = [uav for uav in paid if settled.statuses[uav] is Status.SKIPPED]
        if not self._last_uploads.keys() >= set(skippers):
            return None
        return updates | {uav: self._last_uploads[uav] for uav in skippers}

    def _model(self, number: int, model_hash: bytes) -> tuple[Vector, Layout]:
        return checkpoint.from_bytes(archive.read_checkpoint(self.directory, number, model_hash))

    def _finding(
        self,
        check: Check,
        message: str,
        settled: Round,
        uav: int | None = None,
        difference_wei: int | None = None,
    ) -> Finding:
        account = None if uav is None else self.payments.uavs[uav].address
        return Finding(check, message, settled.round, account, settled.tx, difference_wei)
