"""The ways to split a few things into groups: all of them, or a Monte Carlo walk among them."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

import numpy as np
from scipy.special import softmax

# Each group is a bit mask of its members.
Partition = frozenset[int]
MOST_ENUMERATED = 7


def members(group: int) -> list[int]:
    return [at for at in range(group.bit_length()) if group >> at & 1]


def every_partition(count: int) -> Iterator[Partition]:
    if not count:
        yield frozenset()
        return
    last = 1 << count - 1
    for rest in every_partition(count - 1):
        for group in (0, *rest):
            yield rest - {group} | {group | last}


def log_prior(partition: Partition) -> float:
    """The Chinese restaurant process at concentration one: any pair is together at even odds."""
    sizes = [group.bit_count() for group in partition]
    return sum(map(math.lgamma, sizes)) - math.lgamma(sum(sizes) + 1)


def enumerated(score: Callable[[Partition], float], count: int) -> dict[Partition, float]:
    """Every partition's probability, which is in proportion to exp(score)."""
    every = list(every_partition(count))
    return dict(zip(every, softmax([score(each) for each in every]), strict=True))


def together(weights: Mapping[Partition, float], count: int) -> np.ndarray:
    """(count, count): the probability that two things are in one group."""
    groups: dict[int, float] = defaultdict(float)
    for partition, weight in weights.items():
        for group in partition:
            groups[group] += weight
    inside = np.array([[group >> at & 1 for at in range(count)] for group in groups])
    return (inside.T * list(groups.values())) @ inside / sum(weights.values())


def walk(
    score: Callable[[Partition], float], start: Partition, moves: int, generator: random.Random
) -> list[Partition]:
    """Metropolis-Hastings, which visits each partition in proportion to exp(score)."""
    count, visited = sum(start).bit_length(), [start]
    for _ in range(moves):
        propose = _move_one if generator.random() < 0.5 else _split_or_merge
        proposed, log_odds = propose(visited[-1], count, generator)
        taken = score(proposed) - score(visited[-1]) + log_odds > -generator.expovariate(1)
        visited.append(proposed if taken else visited[-1])
    return visited[1:]


def _group_of(partition: Partition, member: int) -> int:
    return next(group for group in partition if group & member)


def _move_one(now: Partition, count: int, generator: random.Random) -> tuple[Partition, float]:
    """One member joins any group, or stands alone. The way back is as likely."""
    member = 1 << generator.randrange(count)
    own = _group_of(now, member)
    rest = (now - {own} | {own ^ member}) - {0}
    joined = generator.choice([0, *sorted(rest)])
    return rest - {joined} | {joined | member}, 0.0


def _split_or_merge(
    now: Partition, count: int, generator: random.Random
) -> tuple[Partition, float]:
    """Two groups can be as likely as their union while every state between them is not.

    Also gives the log odds of the way back: a split is one of 2^(others) ways to part the two.
    """
    first, second = (1 << at for at in generator.sample(range(count), 2))
    one, other = _group_of(now, first), _group_of(now, second)
    ways = ((one | other).bit_count() - 2) * math.log(2)
    if one != other:
        return now - {one, other} | {one | other}, -ways
    part = (one & generator.getrandbits(count) | first) & ~second
    return now - {one} | {part, one ^ part}, ways
