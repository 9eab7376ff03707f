"""A task with made-up scores, for testing and timing the contract without any learning."""

import os
import random
from dataclasses import dataclass

from uavchain.chain.client import TaskClient, deploy
from uavchain.chain.enrolment import Cluster, User
from uavchain.chain.keys import new_account
from uavchain.chain.protocol import Result, Score, Status, Terms
from uavchain.chain.signing import sign

BUDGET_WEI = 90 * 10**18 + 7


def make_terms(**changes):
    hashes = {"initial_model": b"m" * 32, "validation_hash": b"v" * 32, "plan_hash": b"p" * 32}
    return Terms(**{"task_id": os.urandom(32), "rounds": 8} | hashes | changes)


def make_clusters(users_per_uav, seed=0):
    """Fresh keys, with seeded shares and sample counts."""
    rng = random.Random(seed)
    return [
        Cluster(
            new_account(),
            rng.randrange(1, 600_000),
            [User(new_account(), rng.randrange(1, 600)) for _ in range(users)],
        )
        for users in users_per_uav
    ]


def upload(accuracy_bp):
    return Score(Status.UPLOADED, accuracy_bp, os.urandom(32))


SKIP = Score(Status.SKIPPED)
ABSENT = Score(Status.ABSENT)


def random_scores(rng, uavs):
    return [
        rng.choice([upload(rng.randrange(10_001))] * 3 + [SKIP, SKIP, ABSENT]) for _ in range(uavs)
    ]


@dataclass
class Fleet:
    client: TaskClient
    clusters: list[Cluster]

    def key(self, address):
        return next(cluster.uav for cluster in self.clusters if cluster.uav.address == address)

    def sign(self, message, signers=None):
        """Signatures of `signers`, or of the least majority of the committee."""
        if signers is None:
            state = self.client.state()
            signers = state.committee[: state.majority]
        return [sign(self.key(address), message) for address in signers]

    def propose(self, scores=None):
        state = self.client.state()
        scores = scores or [upload(9_000 + index) for index in range(len(self.clusters))]
        return Result(state.round, state.turn, state.model, os.urandom(32), tuple(scores))

    def settle(self, scores=None, signers=None):
        result = self.propose(scores)
        return self.client.settle(result, self.sign(self.client.domain.approval(result), signers))

    def finish(self):
        state = self.client.state()
        message = self.client.domain.finish(state.round, state.turn, state.model)
        return self.client.finish(self.sign(message))


def started(sender, clusters, budget_wei=BUDGET_WEI, **terms):
    """Deploy, enrol and start."""
    client, _ = deploy(sender, make_terms(**terms), budget_wei)
    client.enrol(clusters)
    client.start()
    return Fleet(client, clusters)
