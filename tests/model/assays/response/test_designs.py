"""Ordinary designs, simulated with about 0.1 of noise in log2, and what each must give."""

import numpy as np
import pandas as pd
import pytest

from meltscope.model import api

IDS = 1500
NAMES = np.array([f"SIM{number:04}" for number in range(IDS)])
DOSES = np.array([0, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10])


@pytest.fixture
def random():
    return np.random.default_rng(11)


def crossed(**axes):
    return pd.MultiIndex.from_product(list(axes.values()), names=list(axes)).to_frame(index=False)


def noise(random, samples):
    return 0.1 * random.lognormal(0, 0.3, (IDS, 1)) * random.normal(size=(IDS, len(samples)))


def shared(random, labels):
    members = pd.factorize(labels)[0]
    return random.normal(size=(IDS, members.max() + 1))[:, members]


def first(count, sizes):
    """A column with so many sizes, and then zeros."""
    return np.r_[np.broadcast_to(sizes, count), np.zeros(IDS - count)][:, None]


def table_of(samples, logs):
    table = samples.loc[np.tile(samples.index, IDS)].reset_index(drop=True)
    return table.assign(protein=NAMES.repeat(len(samples)), value=2 ** (20 + logs).ravel())


def fit(samples, logs, **options):
    assay = "dose" if "dose" in samples else "ratio"
    return api.fit(table_of(samples, logs), assay=assay, **options)


def power_and_false_share(hits, count):
    is_true = hits["id"].isin(NAMES[:count])
    return is_true.sum() / count, (~is_true).sum() / max(len(hits), 1)


def is_drug(samples, name="drug"):
    return (samples["condition"] == name).to_numpy()


def hill(samples, ec50s):
    doses = samples["dose"].to_numpy()
    return doses / (doses + ec50s)


def test_three_donors_are_paired(random):
    samples = crossed(condition=["vehicle", "drug"], replicate=["a", "b", "c"])
    logs = noise(random, samples) + 0.4 * shared(random, samples["replicate"])
    result = fit(samples, logs + first(100, random.uniform(0.3, 0.7, 100)) * is_drug(samples))
    power, false_share = power_and_false_share(result.hits, 100)
    assert power > 0.75 and false_share < 0.1
    assert not [each for each in result.findings if each.severity != "note"]


def test_compounds_are_linked_through_the_vehicles_of_their_plexes(random):
    held = {"1": ["vehicle", "drug", "b"], "2": ["vehicle", "c", "d"]}
    rows = [(name, f"{plex}.{x}", plex) for plex in held for name in held[plex] for x in "123"]
    samples = pd.DataFrame(rows, columns=["condition", "replicate", "plex"])
    logs = noise(random, samples) + shared(random, samples["plex"])
    result = fit(samples, logs + first(60, 0.7) * is_drug(samples), pairs=[("drug", "c")])
    power, false_share = power_and_false_share(result.hits, 60)
    assert power > 0.75 and false_share < 0.1


def test_a_bridge_links_a_plex_without_a_vehicle(random):
    held = {"1": ["vehicle", "other"], "2": ["drug", "third"]}
    rows = [(name, x, plex) for plex in held for name in held[plex] for x in "123"]
    rows += [("pool", plex, plex) for plex in held]
    samples = pd.DataFrame(rows, columns=["condition", "replicate", "run"])
    logs = (
        noise(random, samples) + shared(random, samples["run"]) + first(60, 1.2) * is_drug(samples)
    )
    design = samples.assign(
        column=samples.groupby("run").cumcount().astype(str),
        temperature=np.where(is_drug(samples, "pool"), "bridge", "none"),
    )
    table = table_of(design[["run", "column"]].rename(columns={"column": "channel"}), logs)
    result = api.fit(table, design=design, assay="ratio")
    power, false_share = power_and_false_share(result.hits.query("condition == 'drug'"), 60)
    assert power > 0.75 and false_share < 0.1
    assert len(result.hits.query("condition == 'third'")) <= 2


@pytest.mark.parametrize("share", [0.45, 0.6])
def test_normalisation_is_anchored_on_the_proteins_that_agree(random, share):
    samples, count = crossed(condition=["vehicle", "drug"], replicate=[1, 2, 3]), int(share * IDS)
    changes = first(count, random.uniform(0.3, 0.7, count)) * is_drug(samples)
    hits = fit(samples, noise(random, samples) + changes).hits
    power, false_share = power_and_false_share(hits, count)
    assert power > 0.75 and false_share < 0.07
    assert (hits["direction"] == "up").mean() > 0.95


def test_two_groups_that_cannot_be_told_apart_are_a_finding(random):
    samples = crossed(condition=["vehicle", "drug"], replicate=[1, 2, 3])
    result = fit(samples, noise(random, samples) + first(IDS // 2, 0.6) * is_drug(samples))
    assert "anchor" in [each.kind for each in result.findings]


def test_a_noisy_vehicle_makes_no_step_a_response(random):
    samples = crossed(condition=["drug"], replicate=[1], dose=DOSES)
    logs = noise(random, samples) * np.where(samples["dose"] == 0, 2.5, 1)
    result = fit(samples, logs + first(60, 1.0) * hill(samples, 0.1))
    power, false_share = power_and_false_share(result.hits, 60)
    assert power > 0.75 and false_share < 0.1


def test_a_vehicle_culture_that_is_off_makes_no_hits(random):
    samples = crossed(
        condition=["drug"], replicate=[1], dose=DOSES[::2], temperature=range(44, 62, 3)
    )
    off = 0.15 * random.normal(size=(IDS, 1)) * (samples["dose"] == 0).to_numpy()
    bump = np.exp(-(((samples["temperature"].to_numpy() - 54) / 4) ** 2) / 2)
    logs = noise(random, samples) + off + first(40, 1.2) * bump * hill(samples, 0.1)
    power, false_share = power_and_false_share(fit(samples, logs).hits, 40)
    assert power > 0.75 and false_share < 0.1


def test_precipitation_is_told_from_binding(random):
    samples = crossed(condition=["drug"], replicate=[1, 2], dose=DOSES)
    falls = random.uniform(0.3, 1, (IDS, 1)) * (np.arange(IDS) >= 0.75 * IDS)[:, None]
    binding = first(40, np.tile([1.0, -1.0], 20)) * hill(samples, 0.1)
    result = fit(
        samples, noise(random, samples) + binding - falls * (samples["dose"] == 10).to_numpy()
    )
    power, false_share = power_and_false_share(result.hits, 40)
    assert power > 0.9 and false_share < 0.1
    fallen = result.comparisons[falls[:, 0] > 0]
    assert (fallen["dose_response"] == "top dose only").mean() > 0.8
    assert fallen["pec50"].count() <= 3


def test_a_response_that_rises_and_falls_is_found_and_named(random):
    samples = crossed(condition=["drug"], replicate=[1, 2], dose=DOSES)
    humps = first(20, 1.5) * hill(samples, 0.02) * (1 - hill(samples, 0.8))
    rows = fit(samples, noise(random, samples) + humps).comparisons[:20]
    assert (rows["q_value"] <= 0.05).all() and (rows["dose_response"] == "biphasic").all()
    assert rows["pec50"].isna().all() and rows["largest_change_dose"].between(0.03, 0.3).all()


def test_no_change_is_given_at_a_top_dose_that_was_not_measured(random):
    samples = crossed(condition=["drug"], replicate=[1, 2], dose=DOSES)
    logs = noise(random, samples) + first(10, 1.5) * hill(samples, 0.03)
    logs[0, samples["dose"] == 10] = np.nan
    row = fit(samples, logs).comparisons.iloc[0]
    assert np.isnan(row["log2_change"]) and row["q_value"] <= 0.05
    assert row["largest_change"] == pytest.approx(1.5, abs=0.2)


def test_a_screen_shares_its_variances_and_flags_little(random):
    compounds = [f"c{number:02}" for number in range(28)]
    rows = [
        (
            name,
            f"{replicate}{start}{place}" if name == "vehicle" else replicate,
            f"{replicate}{start}",
        )
        for replicate in "12"
        for start in (0, 14)
        for place, name in enumerate(["vehicle", "vehicle", *compounds[start : start + 14]])
    ]
    samples = pd.DataFrame(rows, columns=["condition", "replicate", "plex"])
    logs = noise(random, samples) + shared(random, samples["plex"])
    result = fit(samples, logs + first(30, 0.6) * is_drug(samples, "c03"))
    assert power_and_false_share(result.hits.query("condition == 'c03'"), 30)[0] > 0.75
    assert len(result.hits.query("condition != 'c03'")) <= 3
    assert (result.fits["outliers"] > 0).mean() < 0.03


def test_a_smallest_effect_keeps_smaller_changes_off_the_list(random):
    samples = crossed(condition=["vehicle", "drug"], replicate=[1, 2, 3, 4])
    logs = noise(random, samples) + first(80, np.repeat([2.0, 0.5], 40)) * is_drug(samples)
    assert power_and_false_share(fit(samples, logs).hits, 80)[0] > 0.9
    assert set(fit(samples, logs, min_effect=1).hits["id"]) == set(NAMES[:40])


@pytest.mark.parametrize(("width", "learned"), [(1.5, 2.45), (8, 4.9)])
def test_the_lengthscale_follows_the_cultures(random, width, learned):
    samples = crossed(
        condition=["vehicle", "drug"], replicate=[1, 2, 3], temperature=range(44, 62, 2)
    )
    heat = np.arange(44, 62, 2)
    kernel = 0.15**2 * np.exp(-(((heat[:, None] - heat) / width) ** 2) / 2)
    curves = random.multivariate_normal(np.zeros(len(heat)), kernel, (IDS, 6), method="eigh")
    result = fit(samples, noise(random, samples) + curves.reshape(IDS, -1), null_samples=0)
    protein = api.Protein.from_result(result, NAMES[0])
    assert protein.lengthscales("drug", "vehicle") == pytest.approx((learned, learned))


@pytest.mark.parametrize("assay", ["dose", "ratio"])
def test_a_replicate_with_a_smooth_bump_is_flagged(random, assay):
    if assay == "dose":
        samples = crossed(condition=["drug"], replicate=[1, 2, 3], dose=DOSES)
    else:
        heat = range(44, 62, 3)
        samples = crossed(condition=["drug", "vehicle"], replicate=[1, 2, 3], temperature=heat)
    bump = (
        np.exp(-(((np.arange(len(samples)) - 3) / 1.2) ** 2) / 2)
        * (samples["replicate"] == 1).to_numpy()
    )
    fits = fit(samples, noise(random, samples) + first(30, 1.8) * bump, null_samples=0).fits
    assert (fits["outliers"][:30] == 1).mean() > 0.7
    assert (fits["outliers"][30:] > 0).mean() < 0.01
