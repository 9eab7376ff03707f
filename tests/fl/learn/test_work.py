import numpy as np
import pytest
import torch
from support.learning import digits, jobs, learner, noisy_model
from support.tasks import SMALL
from torch import nn
from uavchain import simulate
from uavchain.fl.learn import history, work
from uavchain.fl.learn.cheats import FORGERIES, Seen, forge
from uavchain.fl.learn.codec import Codec
from uavchain.fl.learn.coherence import Layer, coherence, is_coherent
from uavchain.fl.learn.job import Job
from uavchain.fl.learn.layout import Layout
from uavchain.fl.learn.merge import merge
from uavchain.fl.learn.params import DataParams
from uavchain.fl.learn.partition import deal

FORGERS = [cheat for cheat in FORGERIES if cheat != "nan"]
HONEST, ROUNDS = 4, 5
SGD = {"optimizer": "sgd", "learning_rate": 0.05}


def verdicts(fleet, split, topk_share):
    """Each round's faults for honest UAVs and one of each forger, all with error feedback."""
    hands = deal(digits().train.labels, [128] * HONEST, DataParams(split=split), 7)
    codec, model, past = Codec(fleet.layout.size, topk_share), fleet.initial(), b""
    residuals, steps, uploads = {}, [], []

    def sent(uav, update):
        pending = update + residuals.get(uav, 0)
        decoded = codec.decode(codec.encode(pending))
        residuals[uav] = pending - decoded
        return decoded

    for number in range(ROUNDS):
        trained = fleet.train(model, [Job(hand, number) for hand in hands])
        honest = [sent(uav, update) for uav, update in enumerate(trained)]
        seen = Seen(model, fleet.layout.size, steps, uploads, honest)
        updates = honest + [sent(cheat, forge(cheat, seen, number)) for cheat in FORGERS]
        images = digits().validation[250 * number :][:250]
        yield work.check(fleet, model, updates, images, past, number, topk_share is not None)
        merged = merge(model, honest, [1 / HONEST] * HONEST)
        steps, uploads, model = [*steps, merged - model], uploads + honest, merged
        past = work.remember(past, fleet.layout, [*updates, steps[-1]])


@pytest.mark.parametrize("topk_share", [None, 0.05])
@pytest.mark.parametrize("split", ["even", "shards"])
@pytest.mark.parametrize(("model", "training"), [("cnn", {}), ("mlp", SGD)])
def test_honest_updates_pass_and_forged_ones_do_not(model, training, split, topk_share):
    passed = []
    for faults in verdicts(learner(model, **training), split, topk_share):
        assert faults[:HONEST] == [None] * HONEST
        passed += [
            cheat for cheat, fault in zip(FORGERS, faults[HONEST:], strict=True) if not fault
        ]
    # Compressed, a noisy mixture of old updates cannot be told from work.
    assert set(passed) <= ({"mixture"} if topk_share else set())


@pytest.mark.parametrize("topk_share", [0.005, 0.0001])
def test_harsh_compression_zeroes_no_honest_update(topk_share):
    for faults in verdicts(learner("mlp", **SGD), "even", topk_share):
        assert faults[: HONEST + 1] == [None] * HONEST + [work.UNCHANGED]


def test_each_fault_has_its_reason_and_a_copy_never_harms_its_source():
    fleet = learner("cnn")
    model, noise = (
        fleet.initial(),
        np.random.default_rng(0).normal(0, 1e-3, fleet.layout.size.total),
    )
    (honest,) = fleet.train(model, jobs(100))
    speck = np.eye(1, len(model), 50, np.float32)[0]
    updates = [honest, 0 * honest, 2 * honest, (honest + noise).astype(np.float32), speck]
    faults = work.check(fleet, model, updates, digits().validation, b"", 0)
    assert faults == [None, work.UNCHANGED, work.REPEATED, work.NOISE, work.NOISE]


def test_noise_does_not_pass_by_luck_where_all_inputs_move_together():
    inputs = torch.full((1000, 256), 1 / 16)
    rng, layers = np.random.default_rng(0), [Layer(slice(0, 1000), inputs)]
    noises = rng.standard_normal((100, 1000), np.float32)
    assert sum(coherence(noise, layers) > work.COHERENT[0] for noise in noises) > 10
    assert sum(is_coherent(noise, layers, *work.COHERENT) for noise in noises) <= 1
    assert is_coherent(noises[0] + 0.5, layers, *work.COHERENT)


def test_a_repeat_is_known_after_its_trace_is_forgotten(monkeypatch):
    monkeypatch.setattr(history, "TRACES_KEPT", 1)
    fleet = learner("mlp")
    model = fleet.initial()
    first, second, third = fleet.train(model, jobs(50, 50, 50))
    past = work.remember(b"", fleet.layout, [first, second])
    faults = work.check(fleet, model, [-3 * first, third], digits().validation, past, 0)
    assert faults == [work.REPEATED, None]


def test_the_history_stops_growing(monkeypatch):
    monkeypatch.setattr(history, "FINGERPRINTS_KEPT", 600)
    layout, vectors = Layout((("w", (10, 10)),)), [np.ones(100, np.float32)] * 700
    full = history.remember(b"", layout, vectors)
    assert len(history.remember(full, layout, vectors)) == len(full)
    assert history.recall(full, layout).traces.shape == (512, 100)


def test_a_trace_of_a_large_model_is_bounded_and_reaches_every_tensor():
    spans = history.trace_spans(Layout((("a", (5000, 5000)), ("b", (7,)), ("c", (900, 900)))))
    assert {name: s.stop - s.start for name, s in spans.items()} == {"a": 16381, "b": 7, "c": 16380}


def only_norms_train(shape, classes):
    model = noisy_model(shape, classes)
    model(torch.zeros(2, *shape))
    model.requires_grad_(False)[1].requires_grad_(True)
    return model


def tiny_model(_, classes):
    return nn.Sequential(nn.AvgPool2d(7), nn.Flatten(), nn.Linear(16, classes))


@pytest.mark.parametrize("model", [tiny_model, only_norms_train])
def test_honest_updates_pass_when_they_outnumber_the_trained_weights(model):
    fleet, past = learner(model), b""
    weights = fleet.initial()
    for number in range(10):
        updates = fleet.train(weights, jobs(*[40] * 20, seed=number))
        assert work.check(fleet, weights, updates, digits().validation, past, 0) == [None] * 20
        weights = merge(weights, updates, [0.05] * 20)
        past = work.remember(past, fleet.layout, updates)


@pytest.mark.parametrize(
    ("uavs", "samples", "rounds", "hidden", "others"),
    [
        (100, 12, 6, [13], {}),
        (40, 12, 6, [4], {}),
        (40, 20, 6, [], {}),
        (3, 1, 30, [16], {}),
        (3, 60, 25, [64], {"training.learning_rate": 1e-4, "swarm.compression": "topk"}),
    ],
    ids=["large fleet", "four neurons", "linear", "one sample", "slow and compressed"],
)
def test_honest_updates_pass_where_they_resemble_earlier_ones(
    uavs, samples, rounds, hidden, others
):
    swarm = {"followers": uavs, "follower_energy_j": 1e6, "leader_energy_j": 1e6}
    overrides = {
        "swarm": swarm,
        "users.samples": samples,
        "task.rounds": rounds,
        "model": {"name": "mlp", "hidden": hidden},
        "training.optimizer": "sgd" if others else "adam",
    }
    records = simulate("default", overrides | others).rounds
    assert {uav.rejected for record in records for uav in record.uavs} == {None}


def test_a_compressed_old_step_is_known_after_its_trace_is_forgotten(monkeypatch):
    monkeypatch.setattr(history, "TRACES_KEPT", 1)
    overrides = SMALL | {"task.rounds": 6, "swarm.compression": "topk"}
    records = simulate("default", overrides | {"uavs.1.behaviour": "old-step"}).rounds
    assert [record.uavs[1].reward_wei for record in records] == [0] * 6
