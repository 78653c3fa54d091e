import random
from collections import Counter

import numpy as np
import pytest
from scipy.special import softmax

from meltscope.model.explore.partitions import every_partition, log_prior, members, walk


@pytest.mark.parametrize(("count", "bell_number"), [(1, 1), (3, 5), (5, 52), (7, 877)])
def test_every_partition_comes_once(count, bell_number):
    every = list(every_partition(count))
    assert len(every) == len(set(every)) == bell_number
    for partition in every:
        assert sorted(at for group in partition for at in members(group)) == list(range(count))


@pytest.mark.parametrize("count", [2, 4, 7])
def test_the_prior_sums_to_one_and_puts_a_pair_together_at_even_odds(count):
    priors = {each: np.exp(log_prior(each)) for each in every_partition(count)}
    together = [p for each, p in priors.items() if any(group & 3 == 3 for group in each)]
    assert (sum(priors.values()), sum(together)) == pytest.approx((1, 0.5))


@pytest.mark.parametrize("seed", range(3))
def test_the_walk_visits_in_proportion_to_any_score(seed):
    every = list(every_partition(4))
    scores = dict(zip(every, np.random.default_rng(seed).normal(size=len(every)), strict=True))
    visits = Counter(walk(scores.get, every[0], 40_000, random.Random(seed)))
    shares = [visits[each] / 40_000 for each in every]
    assert shares == pytest.approx(softmax(list(scores.values())), abs=0.015)
