import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from uavchain import InputError
from uavchain.fl.learn.images import Images
from uavchain.fl.learn.params import DataParams
from uavchain.fl.learn.partition import deal, validation_slice

LABELS = np.arange(3000) % 10
POOL = Images(np.zeros((2000, 1, 1, 1), np.uint8), np.arange(2000))


@given(
    st.lists(st.integers(1, 40), min_size=1, max_size=30),
    st.integers(0, 20),
    st.sampled_from(["even", "dirichlet", "shards"]),
    st.sampled_from([0.001, 0.5, 100]),
    st.integers(0, 2**63 - 1),
)
def test_each_user_gets_its_count_of_samples_that_nobody_else_has(
    counts, spare, split, alpha, seed
):
    labels = np.random.default_rng(seed).geometric(0.3, sum(counts) + spare)
    params = DataParams(split=split, dirichlet_alpha=alpha, shards_per_user=3)
    hands = deal(labels, counts, params, seed)
    assert [len(hand) for hand in hands] == counts
    assert len(set(np.concatenate(hands))) == sum(counts)
    assert all(map(np.array_equal, hands, deal(labels, counts, params, seed)))


def commonest_share(**params):
    hands = deal(LABELS, [100] * 20, DataParams(**params), 0)
    return np.mean([np.bincount(LABELS[hand]).max() / 100 for hand in hands])


def test_a_smaller_alpha_is_more_skewed():
    mild, strong = (commonest_share(split="dirichlet", dirichlet_alpha=a) for a in (1, 0.02))
    assert commonest_share() < 0.2 < mild < 0.45 < 0.7 < strong


def test_two_shards_give_at_most_two_labels_in_a_shuffled_hand():
    hands = deal(LABELS, [300] * 10, DataParams(split="shards"), 0)
    assert max(len(set(LABELS[hand])) for hand in hands) == 2
    assert all(set(LABELS[hand[:30]]) == set(LABELS[hand]) for hand in hands)


def test_more_samples_than_the_data_set_has_are_refused():
    with pytest.raises(InputError, match=r"3,001 samples.*has 3,000.*users\.samples"):
        deal(LABELS, [3000, 1], DataParams(), 0)


def test_slices_are_fresh_until_the_pool_is_spent_and_then_dealt_anew():
    slices = [validation_slice(POOL, DataParams(), 0, n, 50).labels for n in range(1, 17)]
    assert {len(one) for one in slices} == {250}
    assert len(set(np.concatenate(slices[:8]))) == len(set(np.concatenate(slices[8:]))) == 2000
    assert set(slices[0]) != set(slices[8])


def test_a_slice_never_exceeds_the_pool():
    assert len(validation_slice(POOL[:30], DataParams(), 0, 5, 8)) == 30
    with pytest.raises(InputError, match=r"validation_samples is 2,001"):
        validation_slice(POOL, DataParams(validation_samples=2001), 0, 1, 8)
