"""Simulated complexes, series and peptides with planted truth, and a tally of hits against it."""

from itertools import product

import numpy as np
import pandas as pd

from meltscope.model.biology.series.series_tests import series_tests
from meltscope.model.core.curves import PLAIN_LEVELS, Curves
from meltscope.model.prepare.scaling import scale
from meltscope.model.simulate import simulate

TIMES = ("0 h", "2 h", "8 h", "24 h")
PEPTIDES = 6
ALL_TROUBLES = {"tail_freedom": 4, "noise_growth": 0.5, "day_effect": 0.7, "missing": 0.05}


def with_complexes(ids, drug=True, **troubles):
    """Three sets of eight proteins that melt alike: one stays so under the drug, one falls apart
    and one forms. Forty other sets are random. Returns the table and each set's IDs."""
    # The same seed gives the same proteins, so their exact curves say which are alike.
    exact = simulate(ids, shifted=0, **troubles | {"noise": 0, "jitter": 0, "day_effect": 0}).table
    curves = exact.pivot_table("value", "protein", "temperature")
    names, curves = curves.index, curves.div(curves.iloc[:, 0], axis=0).to_numpy()
    nearest = np.argsort(np.abs(curves[:, None] - curves).sum(axis=2))[:, :8]
    by_area = curves.sum(axis=1).argsort()
    stays, falls_apart, forms = nearest[by_area[[ids // 4, ids // 2, 3 * ids // 4]]]
    shifts = np.zeros((ids, 2, 1))
    shifts[stays, 1] = 2 * drug  # Moving together is no change of the complex.
    shifts[falls_apart, 1, 0] = np.linspace(-6, 6, 8) * drug
    shifts[forms, 0, 0] = np.linspace(-6, 6, 8) * drug
    random = np.random.default_rng(0)
    others = np.setdiff1d(np.arange(ids), [stays, falls_apart, forms])
    sets = {"stays": stays, "falls apart": falls_apart, "forms": forms}
    sets |= {f"random {at}": random.choice(others, 3 + at % 9, replace=False) for at in range(40)}
    table = simulate(ids, shifted=0, further_shifts=shifts, **troubles).table
    return table, {name: list(names[members]) for name, members in sets.items()}


def with_targets_in_complexes(ids, sizes, each, shift=4, seed=0, **troubles):
    """Complexes whose subunits share a melting point in the vehicle. The table, and each set's IDs
    under the name "KIND SIZE NUMBER", with `each` of every size for every kind.

    In kinds 1, 2 and 3, the first that many subunits are targets: they move by a half to twice
    `shift` °C, either way. In kind 0, nothing moves. In kind "apart", every subunit takes a melting
    point of its own, with an SD of `shift` °C. Complexes share subunits, so that only one protein
    in twenty moves.
    """
    exact = {"noise": 0, "jitter": 0, "day_effect": 0, "missing": 0, "outliers": 0}
    calm = simulate(ids, shifted=0, seed=seed, **troubles | exact).table
    curves = calm.pivot_table("value", "protein", "temperature")
    areas = np.trapezoid(curves.div(curves.iloc[:, 0], axis=0), curves.columns)
    random, shifts, sets = np.random.default_rng([seed, 2]), np.zeros((ids, 2, 1)), {}
    families = np.array_split(areas.argsort(), ids // 500)
    pools = []
    for family in families:
        alike = random.permutation(family[len(family) // 2 - 30 :][:60])
        targets, apart, unmoved = np.split(alike, [5, 25])
        shifts[targets, 1, 0] = shift * random.uniform(0.5, 2, 5) * random.choice([-1, 1], 5)
        shifts[apart, 1, 0] = random.normal(0, shift, 20)
        pools.append((targets, apart, unmoved))
    for kind, size, number in product((0, 1, 2, 3, "apart"), sizes, range(each)):
        targets, apart, unmoved = map(random.permutation, pools[number % len(pools)])
        members = apart if kind == "apart" else np.r_[targets[:kind], unmoved]
        sets[f"{kind} {size} {number}"] = list(curves.index[members[:size]])
    return simulate(ids, shifted=0, further_shifts=shifts, seed=seed, **troubles).table, sets


def time_course(ids, share=0.1, seed=0, **troubles):
    """Of the `share` that change, half rise by 4 °C over all times and half move at one time.
    Returns the table, and the IDs that change and that rise."""
    rising = round(ids * share / 2)
    shifts = np.zeros((ids, len(TIMES), 1))
    shifts[:rising, :, 0] = np.linspace(0, 4, len(TIMES))
    made = simulate(
        ids, conditions=TIMES, shifted=share / 2, further_shifts=shifts, seed=seed, **troubles
    )
    rise = set(np.unique(made.table["protein"])[:rising])
    return made.table, rise | set(made.truth["id"]), rise


def unchanged_series(ids, experiments, seed=0, **troubles):
    """The series' tests of separate experiments of `ids` proteins each, in which nothing changes.
    The curves are scaled as an analysis scales them, but not fitted: the tests need no fit."""
    table = simulate(ids * experiments, conditions=TIMES, shifted=0, seed=seed, **troubles).table
    points = table.rename(columns={"protein": "id"})
    points = points.astype(dict.fromkeys(("id", *PLAIN_LEVELS), "category"))
    curves = Curves.from_points(points.sort_values(["id", *PLAIN_LEVELS]), PLAIN_LEVELS)
    curves = curves.with_values(scale(curves, "mean"))
    parts = (curves.take(curves.id_numbers // ids == at) for at in range(experiments))
    return pd.concat(series_tests(part, list(TIMES), is_ordered=True) for part in parts)


def with_odd_peptides(ids, seed=0, **troubles):
    """The first peptide of a fifth of the proteins moves by 4 °C under the drug, and that of
    another fifth melts 6 °C early throughout. A third of all proteins move as a whole.

    The peptides of a run share errors at each point. They differ in their noise, and in how much
    interference lifts their plateau. Returns the table, and the (ID, peptide) of the two kinds.
    """
    fifth, random = ids // 5, np.random.default_rng([seed, 1])
    shifts = np.zeros((ids, 2, PEPTIDES))
    shifts[:fifth, 1, 0], shifts[fifth : 2 * fifth, :, 0] = 4, -6
    table = simulate(
        ids, peptides=PEPTIDES, shifted=1 / 3, further_shifts=shifts, seed=seed, **troubles
    ).table

    def shared_by(*columns, sd):
        groups = table.groupby(["protein", *columns]).ngroup()
        return random.normal(0, sd, groups.max() + 1)[groups]

    top = table.groupby(["protein", "peptide"])["value"].transform("max")
    own = random.normal(0, 0.02, len(table)) * np.exp(shared_by("peptide", sd=0.7))
    errors = shared_by("condition", "replicate", "temperature", sd=0.04) + own
    values = (table["value"] + top * np.abs(shared_by("peptide", sd=0.04))) * np.exp(errors)
    odd = [(name, "peptide 1") for name in np.unique(table["protein"])]
    return table.assign(value=values), set(odd[:fifth]), set(odd[fifth : 2 * fifth])


def peptide_hits(differences, test, condition):
    rows = differences.query("test == @test and condition == @condition and q_value <= 0.05")
    return set(zip(rows["id"], rows["peptide"], strict=True))


def tally(hits, changed, sought=None):
    """The false discovery proportion, and the power for those that were sought."""
    sought = sought or changed
    false, power = len(hits - changed) / max(len(hits), 1), len(hits & sought) / len(sought)
    return pd.Series({"false": false, "power": power})
