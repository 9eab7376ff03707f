from dataclasses import replace

import pytest
from support.anvil import anvil
from support.fleet import ABSENT, BUDGET_WEI, SKIP, make_clusters, make_terms, started, upload
from support.probe import new_chain
from uavchain import InputError
from uavchain.chain.client import ContractError, TaskMissingError, connect, deploy
from uavchain.chain.connection import advance_past, external
from uavchain.chain.keys import new_account
from uavchain.chain.outbox import MemoryOutbox
from uavchain.chain.protocol import MAX_BUDGET_WEI, Phase, Score, Status
from uavchain.chain.rpc import request
from uavchain.chain.sender import Sender
from uavchain.chain.signing import sign, signer


@pytest.fixture(scope="module")
def node():
    with anvil() as node, external(node.url) as w3:
        node.fund(node.sponsor.address, 10**40)
        yield Sender(w3, node.sponsor, MemoryOutbox())


@pytest.fixture
def sender(tmp_path):
    with new_chain(tmp_path / "chain") as sender:
        yield sender


def refusal(action, *arguments):
    with pytest.raises(ContractError) as caught:
        action(*arguments)
    assert caught.value.name in str(caught.value)
    return caught.value.name


def test_a_round_pays_by_accuracy_times_samples(sender):
    clusters = make_clusters([1, 1, 1])
    clusters = [
        replace(cluster, users=[replace(cluster.users[0], samples=samples)])
        for cluster, samples in zip(clusters, (100, 200, 300), strict=True)
    ]
    fleet = started(sender, clusters, budget_wei=2_001, rounds=2)
    settlement = fleet.settle([upload(9_000), upload(6_000), upload(3_000)])
    assert [(each.accuracy_bp, each.samples, each.reward_wei) for each in settlement.rewards] == [
        (9_000, 100, 300),
        (6_000, 200, 400),
        (3_000, 300, 300),
    ]
    state = fleet.client.state()
    assert (state.round, state.model, state.rewards_wei) == (2, settlement.result.model, 1_000)


def test_a_skipper_keeps_its_accuracy_for_max_skips_rounds_and_not_past_an_absence(sender):
    fleet = started(sender, make_clusters([1, 1]), rounds=9, max_skips=2)
    moves = [SKIP, upload(8_000), SKIP, SKIP, SKIP, upload(7_000), ABSENT, SKIP, upload(1)]
    paid_bp = []
    for move in moves:
        before = fleet.client.fleet()[0]
        promised_bp = before.accuracy_bp if before.skips_left else 0
        paid_bp.append(fleet.settle([move, ABSENT]).rewards[0].accuracy_bp)
        assert move != SKIP or paid_bp[-1] == promised_bp
    assert paid_bp == [0, 8_000, 8_000, 8_000, 0, 7_000, 0, 0, 1]
    assert fleet.client.state().phase is Phase.COMPLETED
    # The four rounds in which nobody had any weight paid nothing.
    assert fleet.client.claimable(sender.account.address) == BUDGET_WEI - 5 * (BUDGET_WEI // 9)


def test_a_past_settlement_is_read_back_as_it_was_returned(sender):
    fleet = started(sender, make_clusters([1, 1, 1]))
    first, second = fleet.settle(), fleet.settle([SKIP, ABSENT, upload(5)])
    reader = connect(sender.w3, fleet.client.address.lower())
    assert [reader.settlement(round) for round in (1, 2, 3)] == [first, second, None]
    message = reader.domain.approval(second.result)
    assert [signer(message, each) for each in second.signatures] == [
        cluster.uav.address for cluster in fleet.clusters[1:]
    ]


@pytest.mark.parametrize("chain", ["sender", "node"])
def test_errors_arrive_by_name_on_either_chain(request, chain):
    fleet = started(request.getfixturevalue(chain), make_clusters([1] * 4), committee_size=3)
    client, result = fleet.client, fleet.propose()
    one, two, _, outsider = (cluster.uav.address for cluster in fleet.clusters)

    def settle(result, *signers):
        return client.settle(result, fleet.sign(client.domain.approval(result), signers))

    assert refusal(settle, result, one) == "NoMajority"
    assert refusal(settle, result, one, one) == "DuplicateSigner"
    assert refusal(settle, result, one, outsider) == "NotInCommittee"
    assert refusal(settle, replace(result, turn=1), one, two) == "WrongTurn"
    assert refusal(settle, replace(result, parent_model=bytes(32)), one, two) == "WrongParentModel"
    assert refusal(settle, replace(result, scores=(SKIP,)), one, two) == "WrongResultLength"
    assert refusal(client.settle, result, [bytes(64)] * 2) == "BadSignatureLength"
    assert refusal(client.pass_turn, 1, 0) == refusal(client.abandon) == "TooEarly"
    assert refusal(client.claim, new_account().address) == "NotEnrolled"
    with pytest.raises(ContractError, match="WrongPhase: the task is running"):
        client.cancel()
    settle(result, two, one)
    assert refusal(settle, result, two, one) == "WrongTurn"


def test_the_committee_rotates_with_rounds_and_passed_turns(sender):
    fleet = started(sender, make_clusters([1] * 4), committee_size=3)
    client, addresses = fleet.client, [cluster.uav.address for cluster in fleet.clusters]

    def seats():
        return [addresses.index(member) for member in client.state().committee]

    assert seats() == [0, 1, 2]
    fleet.settle()
    assert seats() == [1, 2, 3]
    idle_deadline = client.state().idle_deadline
    advance_past(sender.w3, client.state().deadline)
    client.pass_turn(2, 0)
    assert (seats(), client.state().turn) == ([2, 3, 0], 1)
    assert client.state().idle_deadline == idle_deadline
    assert refusal(client.pass_turn, 2, 0) == "WrongTurn"
    advance_past(sender.w3, client.state().deadline)
    fleet.settle()  # Late, but nobody has passed the turn.
    assert (seats(), client.state().turn) == ([2, 3, 0], 0)


@pytest.mark.parametrize("phase", [Phase.FINISHED, Phase.ABANDONED])
def test_closing_early_returns_what_nobody_earned(sender, phase):
    fleet = started(sender, make_clusters([1, 1]))
    paid_wei = sum(reward.reward_wei for reward in fleet.settle().rewards)
    assert fleet.client.claimable(sender.account.address) == 0
    if phase is Phase.FINISHED:
        fleet.finish()
    else:
        advance_past(sender.w3, fleet.client.state().idle_deadline)
        fleet.client.abandon()
    state = fleet.client.state()
    assert (state.phase, state.is_closed, state.committee) == (phase, True, ())
    (refund,) = fleet.client.claim(sender.account.address).payments
    assert refund.amount_wei == BUDGET_WEI - paid_wei


def test_cancelling_returns_the_whole_budget(sender):
    client, _ = deploy(sender, make_terms(), BUDGET_WEI)
    client.cancel()
    assert [each.amount_wei for each in client.claim_many().payments] == [BUDGET_WEI]
    assert sender.w3.eth.get_balance(client.address) == 0


def test_the_largest_budget_and_sample_counts_do_not_overflow(node):
    clusters = [
        replace(each, users=[replace(user, samples=2**32 - 1) for user in each.users])
        for each in make_clusters([3, 1])
    ]
    fleet = started(node, clusters, budget_wei=MAX_BUDGET_WEI, rounds=1)
    rewards = fleet.settle([upload(10_000)] * 2).rewards
    assert [each.reward_wei for each in rewards] == [MAX_BUDGET_WEI * n // 4 for n in (3, 1)]
    paid_wei = sum(each.amount_wei for each in fleet.client.claim_many().payments)
    assert 0 <= MAX_BUDGET_WEI - paid_wei < 4


def test_a_node_that_was_reset_is_noticed_though_the_transaction_succeeds(node):
    snapshot = request(node.w3, "evm_snapshot")
    old, _ = deploy(node, make_terms(), BUDGET_WEI)
    request(node.w3, "evm_revert", snapshot)
    snapshot = request(node.w3, "evm_snapshot")
    for action in (old.state, old.cancel, lambda: connect(node.w3, old.address)):
        with pytest.raises(TaskMissingError, match="the node was reset"):
            action()
    request(node.w3, "evm_revert", snapshot)
    new, _ = deploy(node, make_terms(), BUDGET_WEI)
    assert new.address == old.address
    with pytest.raises(TaskMissingError):
        connect(node.w3, old.address, task_id=old.domain.task_id)


def test_a_notice_holds_only_for_its_task_round_kind_and_model(sender):
    domain = deploy(sender, make_terms(), BUDGET_WEI)[0].domain
    uav, fields = new_account(), (1, Status.UPLOADED, b"h" * 32)
    signature = sign(uav, domain.notice(*fields))
    assert signer(domain.notice(*fields), signature) == uav.address
    for other in (
        domain.notice(2, Status.UPLOADED, b"h" * 32),
        domain.notice(1, Status.SKIPPED, b"h" * 32),
        domain.notice(1, Status.UPLOADED, b"i" * 32),
        replace(domain, task_id=bytes(32)).notice(*fields),
        replace(domain, chain_id=1).notice(*fields),
    ):
        assert signer(other, signature) != uav.address
    for malformed in (b"", signature[:64], bytes(64) + b"\x1b", b"\xff" * 64 + b"\x1b"):
        assert signer(domain.notice(*fields), malformed) is None


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: make_terms(rounds=0), "rounds must be"),
        (lambda: make_terms(turn_s=60, idle_s=60), "idle_s must be a whole number from 61"),
        (lambda: make_terms(plan_hash=b"short"), "plan_hash must be 32 bytes"),
        (lambda: Score(Status.UPLOADED, 10_001), "accuracy_bp must be"),
        (lambda: Score(Status.UPLOADED, 0.97), "accuracy_bp must be"),
        (lambda: deploy(None, make_terms(rounds=8), 7), "budget in wei"),
        (lambda: deploy(None, make_terms(), 1e18), "budget in wei"),
        (lambda: deploy(None, make_terms(), MAX_BUDGET_WEI + 1), "budget in wei"),
    ],
)
def test_bad_values_are_refused_before_anything_is_sent(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
