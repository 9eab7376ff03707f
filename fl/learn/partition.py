"""Who holds which training samples, and which validation images score a round."""

from collections.abc import Sequence

import numpy as np

from ... import InputError
from .images import Images, Indices
from .params import DataParams
from .seeds import stream

MIN_SLICE, MAX_SLICE = 250, 1000


def deal(labels: Indices, counts: Sequence[int], params: DataParams, seed: int) -> list[Indices]:
    """Give user n exactly counts[n] training samples that nobody else holds.

    Each hand is shuffled, so its first x samples are a random upload of x.
    """
    if sum(counts) > len(labels):
        raise InputError(
            f"the users hold {sum(counts):,} samples, but the data set has {len(labels):,} for "
            "training: lower users.count or users.samples, or choose a larger data.name"
        )
    rng = stream(seed, "deal")
    pool = rng.permutation(len(labels))
    if params.split == "even":
        return np.split(pool, np.cumsum(counts))[:-1]
    if params.split == "shards":
        hands = _shards(labels, pool[: sum(counts)], counts, params.shards_per_user, rng)
    else:
        hands = _dirichlet(labels, pool, counts, params.dirichlet_alpha, rng)
    return [rng.permutation(hand) for hand in hands]


def _shards(
    labels: Indices, pool: Indices, counts: Sequence[int], each: int, rng: np.random.Generator
) -> list[Indices]:
    """Sort the pool by label, and cut it into `each` shards a user, in a random order."""
    pool = pool[np.argsort(labels[pool], kind="stable")]
    sizes = ((np.asarray(counts)[:, None] + np.arange(each)) // each).ravel()
    order = rng.permutation(len(sizes))
    owners = np.repeat(order // each, sizes[order])
    return np.split(pool[np.argsort(owners, kind="stable")], np.cumsum(counts))[:-1]


def _dirichlet(
    labels: Indices, pool: Indices, counts: Sequence[int], alpha: float, rng: np.random.Generator
) -> list[Indices]:
    """Each user draws a mix of labels; what a spent label cannot give comes from the others."""
    pool = pool[np.argsort(labels[pool], kind="stable")]
    left = np.bincount(labels)
    starts = np.cumsum(left) - left
    hands = [pool[:0]] * len(counts)
    for user in rng.permutation(len(counts)):
        mix = rng.dirichlet(np.full(len(left), alpha)) + 1e-12
        taken = np.zeros_like(left)
        while (wanted := counts[user] - taken.sum()) > 0:
            open_mix = mix * (taken < left)
            taken = np.minimum(left, taken + rng.multinomial(wanted, open_mix / open_mix.sum()))
        left = left - taken
        runs = [pool[starts[k] + left[k] :][: taken[k]] for k in np.flatnonzero(taken)]
        hands[user] = np.concatenate([pool[:0], *runs])
    return hands


def validation_slice(
    pool: Images, params: DataParams, seed: int, round_number: int, rounds: int
) -> Images:
    """The images that score round `round_number` (from 1).

    Slices share no image until the pool is spent; it is then shuffled and dealt again.
    """
    size = params.validation_samples
    if size is None:
        size = min(max(len(pool) // rounds, MIN_SLICE), MAX_SLICE, len(pool))
    if size > len(pool):
        raise InputError(
            f"data.validation_samples is {size:,}, but the validation pool has {len(pool):,} "
            "images: lower it, or leave it unset"
        )
    shuffle, place = divmod(round_number - 1, len(pool) // size)
    return pool[stream(seed, "validation", shuffle).permutation(len(pool))[place * size :][:size]]
