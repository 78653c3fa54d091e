"""A simulated PISA screen, with families of compounds and frequent hitters."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from meltscope.model.simulate import Simulation

OWN, FAMILY, HITTER = "target of one compound", "target of a family", "frequent hitter"
_SHARED_TARGETS = 4  # of each family; a member has each with the chance below
_KEEPS_A_TARGET = 0.9
_MOST_OWN_TARGETS = 3
_REPLICATES, _NOISE, _LOADING, _MISSING = 3, 0.12, 0.1, 0.02


def simulate_screen(
    ids: int = 400,
    *,
    compounds: int = 24,
    families: Sequence[int] = (5, 4, 3),
    hitters: int = 5,
    hitter_share: float = 0.6,
    seed: int = 0,
) -> Simulation:
    """families: how many compounds each has. hitter_share: of the compounds, for each hitter.

    `truth` has id, condition, log2_change and kind. A protein always moves the same way.
    """
    random = np.random.default_rng(seed)
    names = np.array([f"SIM{number:04}" for number in range(1, ids + 1)])
    treated = np.array([f"compound {number:02}" for number in range(1, compounds + 1)])
    responds, kinds = _responders(ids, compounds, families, hitters, hitter_share, random)
    signs = np.where(random.random((ids, 1)) < 0.75, 1, -1)
    changes = responds * signs * random.uniform(0.6, 1.6, responds.shape)

    samples = pd.MultiIndex.from_product(
        [["vehicle", *treated], [str(number + 1) for number in range(_REPLICATES)]],
        names=["condition", "replicate"],
    ).to_frame(index=False)
    logs = np.repeat(np.pad(changes, ((0, 0), (1, 0))), _REPLICATES, axis=1)
    logs += random.normal(20, 2, (ids, 1)) + random.normal(0, _LOADING, len(samples))
    logs += random.normal(0, _NOISE, logs.shape) * random.lognormal(0, 0.35, (ids, 1))
    is_seen = random.random((ids, compounds + 1)) >= _MISSING
    is_seen[:, 0] = True
    rows, columns = np.repeat(is_seen, _REPLICATES, axis=1).nonzero()
    table = samples.take(columns).reset_index(drop=True).assign(value=2 ** logs[rows, columns])
    table.insert(0, "protein", names[rows])

    rows, columns = responds.nonzero()
    truth = pd.DataFrame({"id": names[rows], "condition": treated[columns]})
    truth = truth.assign(log2_change=changes[responds], kind=kinds[rows])
    return Simulation(table, truth, pd.DataFrame(columns=["id", "condition", "replicate"]))


def _responders(
    ids: int,
    compounds: int,
    families: Sequence[int],
    hitters: int,
    hitter_share: float,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Which protein responds to which compound, and each protein's kind."""
    responds, kinds = np.zeros((ids, compounds), bool), np.full(ids, OWN, object)
    unused, unrelated = iter(random.permutation(ids)), iter(random.permutation(compounds))
    for size in families:
        members = [next(unrelated) for _ in range(size)]
        for _ in range(_SHARED_TARGETS):
            kinds[protein := next(unused)] = FAMILY
            responds[protein, members] = random.random(size) < _KEEPS_A_TARGET
    for _ in range(hitters):
        kinds[protein := next(unused)] = HITTER
        responds[protein, random.permutation(compounds)[: round(hitter_share * compounds)]] = True
    ordinary = list(unused)
    for compound in range(compounds):
        responds[random.choice(ordinary, random.integers(_MOST_OWN_TARGETS + 1)), compound] = True
    return responds, kinds


def demo_screen_table() -> pd.DataFrame:
    made = simulate_screen(seed=1)
    kinds = ", " + made.truth.groupby("id")["kind"].first()
    description = "Simulated" + made.table["protein"].map(kinds).fillna("")
    return made.table.assign(value=made.table["value"].round(1), description=description)
