import numpy as np
import pytest
import torch
from support.learning import digits, jobs, learner, noisy_model
from torch import nn
from uavchain import InputError, WorkError
from uavchain.fl.learn import models, train
from uavchain.fl.learn.images import DataInfo
from uavchain.fl.learn.job import Job
from uavchain.fl.learn.layout import builtin_size
from uavchain.fl.learn.learner import Learner
from uavchain.fl.learn.merge import merge
from uavchain.fl.learn.params import ModelParams, TrainingParams
from uavchain.fl.learn.score import BROKEN, summarise, tally
from uavchain.fl.learn.workers import Compute


def outcome(fleet):
    model = fleet.initial()
    updates = fleet.train(model, jobs(70, 33, 150, 1, 64))
    scores = fleet.score_updates(model, updates, digits().test[:1100])
    return model.tobytes(), np.array(updates).tobytes(), scores


@pytest.mark.parametrize("model", ["cnn", "mlp", noisy_model])
def test_any_number_of_workers_gives_the_same_bits(model):
    alone = outcome(learner(model, workers=1))
    assert alone == outcome(learner(model, workers=2)) == outcome(learner(model, workers=5))
    assert alone[0] != learner(model, seed=1).initial().tobytes()


def test_the_callers_torch_settings_and_random_state_neither_matter_nor_change():
    expected, threads = outcome(learner(noisy_model)), torch.get_num_threads()
    torch.set_num_threads(3)
    torch.set_default_dtype(torch.float64)
    try:
        state = torch.manual_seed(5).get_state()
        with torch.no_grad():
            assert outcome(learner(noisy_model)) == expected
        assert (torch.get_num_threads(), torch.get_default_dtype()) == (3, torch.float64)
        assert torch.equal(torch.get_rng_state(), state)
    finally:
        torch.set_num_threads(threads)
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize(
    ("settings", "reference"),
    [
        ({"optimizer": "adam"}, torch.optim.Adam),
        ({"optimizer": "sgd"}, torch.optim.SGD),
        (
            {"optimizer": "sgd", "momentum": 0.9},
            lambda *a, **k: torch.optim.SGD(*a, momentum=0.9, **k),
        ),
    ],
)
def test_training_matches_a_plain_pytorch_loop_on_exactly_the_jobs_samples(settings, reference):
    fleet = learner(epochs=3, batch=40, learning_rate=0.003, weight_decay=0.01, **settings)
    model, indices = fleet.initial(), np.arange(500, 540)
    module, samples = models.builtin(ModelParams(), digits().info), digits().train[indices]
    module.load_state_dict({k: torch.tensor(v) for k, v in fleet.layout.split(model).items()})
    optimizer = reference(module.parameters(), lr=0.003, weight_decay=0.01)
    for _ in range(3):
        optimizer.zero_grad()
        logits = module((torch.tensor(samples.pixels) / 255 - 0.1307) / 0.3081)
        nn.functional.cross_entropy(logits, torch.tensor(samples.labels)).backward()
        optimizer.step()
    expected = nn.utils.parameters_to_vector(module.parameters()).detach().numpy() - model
    (update,) = fleet.train(model, [Job(indices, 0)])
    assert np.linalg.norm(update - expected) < 0.01 * np.linalg.norm(expected)


@pytest.mark.parametrize(("count", "batch"), [(1, 4), (9, 4), (10, 4), (3, 1), (400, 7)])
def test_an_epoch_shows_every_sample_once(count, batch):
    seen = []

    class Witness(nn.Linear):
        def forward(self, images):
            seen.extend(np.rint(255 * (0.3081 * images.numpy() + 0.1307)).astype(np.uint8))
            return super().forward(images.flatten(1))

    fleet = learner(lambda *_: Witness(784, 10), batch=batch, epochs=2)
    seen.clear()
    fleet.train(fleet.initial(), jobs(count))
    expected = 2 * list(digits().train.pixels[:count])
    assert sorted(image.tobytes() for image in seen) == sorted(i.tobytes() for i in expected)


def test_batch_norm_statistics_merge_to_their_weighted_mean():
    fleet = learner(noisy_model)
    model = fleet.initial()
    updates = fleet.train(model, jobs(65, 320))
    merged = fleet.layout.split(merge(model, updates, [0.25, 0.75]))
    first, second = (fleet.layout.split(model + update) for update in updates)
    assert [name for name, _ in fleet.layout.buffers] == list(merged)[-3:]
    assert merged["1.num_batches_tracked"] == 0.25 * 2 + 0.75 * 10
    assert not np.allclose(first["1.running_var"], second["1.running_var"])
    for name in ("1.running_mean", "1.running_var"):
        assert np.allclose(merged[name], 0.25 * first[name] + 0.75 * second[name], atol=1e-6)


def test_broken_updates_score_zero_and_spoil_no_other():
    fleet = learner("mlp")
    model = fleet.initial()
    (good,) = fleet.train(model, jobs(500))
    broken = [good * np.nan, good[:-1], good[:1], np.full_like(good, 1e30)]
    *scores, last = fleet.score_updates(model, [*broken, good], digits().test)
    assert scores == [BROKEN] * 4
    assert last == fleet.score(model + good, digits().test)
    assert last.accuracy_bp > 6000


def test_a_tie_is_wrong_and_is_reported_as_slack():
    logits = np.array([[2, 0], [0, 2], [1, 1]], np.float32)
    score = summarise(tally(logits, np.zeros(3, np.int64)), 3)
    assert (score.accuracy_bp, score.slack_bp) == (3333, 3334)
    assert score.loss == pytest.approx((2 * np.log1p(np.exp(-2)) + 2 + np.log(2)) / 3)


def test_bf16_learns_where_the_cpu_has_it_and_is_refused_elsewhere(monkeypatch):
    fleet = learner(precision="bf16")
    if train._cpu_has_bf16():
        (update,) = fleet.train(fleet.initial(), jobs(600))
        assert not np.array_equal(update, learner().train(fleet.initial(), jobs(600))[0])
        assert fleet.score(fleet.initial() + update, digits().test[:300]).accuracy_bp > 5000
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict, raising=False)
    with pytest.raises(InputError, match=r"training\.precision"):
        fleet.check_device()


@pytest.mark.parametrize("device", ["gpu", "cuda:x", "cuda:99"])
def test_a_device_that_is_not_there_is_refused(device):
    fleet = Learner(digits(), ModelParams(), TrainingParams(), 0, compute=Compute(device=device))
    with pytest.raises(InputError, match=f"--device {device}"):
        fleet.check_device()


@pytest.mark.parametrize("info", [DataInfo((1, 28, 28), 10, 0), DataInfo((3, 33, 33), 7, 0)])
@pytest.mark.parametrize(
    "params",
    [{}, {"channels": (4, 6, 8), "hidden": ()}, {"name": "mlp"}, {"name": "mlp", "hidden": (9,)}]
    + [{"name": f"resnet{depth}"} for depth in (18, 34, 50)],
)
def test_a_built_in_models_size_is_known_without_building_it(params, info):
    with torch.device("meta"):
        module = models.builtin(ModelParams(**params), info)
    size = builtin_size(ModelParams(**params), info)
    assert size.weights == sum(weight.numel() for weight in module.parameters())
    assert size.buffers == sum(buffer.numel() for buffer in module.buffers())


def test_a_model_that_does_not_fit_is_refused():
    with pytest.raises(InputError, match="too small for 2 convolutions"):
        builtin_size(ModelParams(), DataInfo((1, 8, 8), 2, 0))
    with pytest.raises(InputError, match="the limit is"):
        builtin_size(ModelParams(name="mlp", hidden=(4096,)), DataInfo((3, 256, 256), 2, 0))


class Quirky(nn.Module):
    """Uses `view`, changes its input, and has frozen, unused and shared weights."""

    def __init__(self, shape, classes):
        super().__init__()
        self.frozen = nn.Conv2d(shape[0], 2, 7, 7).requires_grad_(False)
        self.unused = nn.Linear(2, 2)
        self.head = self.alias = nn.Linear(32, classes)

    def forward(self, images):
        return self.head(self.frozen(images.mul_(2)).view(len(images), -1))


def test_a_quirky_model_trains_and_scores():
    fleet = learner(Quirky)
    model = fleet.initial()
    (update,) = fleet.train(model, jobs(200))
    moved = {name for name, part in fleet.layout.split(update).items() if part.any()}
    assert moved == {"head.weight", "head.bias", "alias.weight", "alias.bias"}
    first, second = fleet.score_updates(model, [update, update], digits().test)
    assert first == second


@pytest.mark.parametrize(
    ("factory", "fault"),
    [
        (lambda: None, r"TypeError.*\(1, 28, 28\) and 10"),
        (lambda *_: "model", "returned str"),
        (lambda *_: nn.Linear(5, 10), "RuntimeError"),
        (lambda *_: nn.Sequential(nn.Flatten(), nn.Linear(784, 3)), r"gives \(2, 3\)"),
        (lambda *_: nn.Sequential(nn.Flatten(), nn.AdaptiveAvgPool1d(10)), "no weights"),
    ],
)
def test_a_bad_factory_is_explained(factory, fault):
    with pytest.raises(InputError, match=fault):
        learner(factory)


def test_a_model_that_fails_in_training_gives_one_error():
    class OnlyPairs(nn.Linear):
        def forward(self, images):
            return super().forward(images.reshape(2, 784))

    fleet = learner(lambda *_: OnlyPairs(784, 10))
    with pytest.raises(WorkError, match=r"the model failed.*model\.factory"):
        fleet.train(fleet.initial(), jobs(5))


def test_an_interrupted_round_does_not_wait_for_its_long_jobs():
    steps = []

    class Failing(nn.Linear):
        def forward(self, images):
            steps.append(len(images))
            if len(images) == 5:
                raise KeyboardInterrupt
            return super().forward(images.flatten(1))

    fleet = learner(lambda *_: Failing(784, 10), batch=4, epochs=1000)
    with pytest.raises(KeyboardInterrupt):
        fleet.train(fleet.initial(), jobs(401, 400))
    assert len(steps) < 50_000
