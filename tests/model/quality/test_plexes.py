"""Ratio assays in several plexes: which comparisons they allow, and what is said of the rest."""

import numpy as np
import pandas as pd
import pytest

from meltscope.model.assays.registry import findings_of
from meltscope.model.core.options import Options
from meltscope.model.read.load import from_frame

APART = [["DMSO"], ["drug"]]


def in_plexes(plexes, seed=0, ids=500, temperatures=("none",), with_bridge=False):
    """Nothing but noise. Each plex holds its conditions in triplicate, on a scale of its own."""
    random = np.random.default_rng(seed)
    rows = [
        (plex, name, degrees)
        for plex, names in enumerate(plexes)
        for name in names * 3
        for degrees in temperatures
    ]
    rows += [(plex, "pool", "bridge") for plex in range(len(plexes)) if with_bridge]
    samples = pd.DataFrame(rows, columns=["plex", "condition", "temperature"])
    samples["replicate"] = samples.groupby(["condition", "temperature"]).cumcount() + 1
    levels = random.normal(20, 2, (ids, 1)) + random.normal(0, 0.5, (ids, len(plexes)))
    logs = levels[:, samples["plex"]] + random.normal(0, 0.1, (ids, len(samples)))
    table = pd.DataFrame({"protein": [f"SIM{n}" for n in range(ids)]}).merge(samples, how="cross")
    return table.assign(value=2 ** logs.ravel())


def read(table, **choices):
    return from_frame(table, assay="ratio", **choices)


def kinds(experiment, **options):
    return [(each.kind, each.severity) for each in findings_of(experiment, Options(**options))]


@pytest.mark.parametrize("temperatures", [("none",), ("37", "50", "55")])
def test_a_plex_for_each_condition_is_stopped_unless_it_is_bridged(temperatures):
    apart = read(in_plexes(APART, temperatures=temperatures))
    assert not apart.common_scale
    assert kinds(apart) == [("plexes", "stop")]
    bridged = read(in_plexes(APART, temperatures=temperatures, with_bridge=True))
    assert bridged.common_scale
    assert kinds(bridged) == []


def test_the_comparisons_without_a_test_are_named():
    (finding,) = findings_of(read(in_plexes([["DMSO", "a"], ["b", "c"]])), Options())
    assert (finding.kind, finding.severity) == ("plexes", "warning")
    assert finding.cause.startswith("b against DMSO and c against DMSO cannot be tested")


def test_only_the_compared_pairs_need_a_link():
    experiment = read(in_plexes([["DMSO", "a"], ["b", "c"]]))
    assert kinds(experiment, pairs=(("a", "DMSO"), ("c", "b"))) == []


def test_a_compound_on_both_plexes_links_them_until_it_is_excluded():
    experiment = read(in_plexes([["DMSO", "a"], ["a", "b"]]))
    assert kinds(experiment) == []
    assert kinds(experiment, exclude=tuple(("a", n) for n in "456")) == [("plexes", "warning")]


def test_one_plex_and_label_free_runs_need_no_link():
    table = in_plexes([["DMSO", "drug"]])
    assert read(table).common_scale
    assert read(table.drop(columns="plex")).common_scale
    runs = table.assign(plex=table["condition"] + table["replicate"].astype(str))
    assert kinds(read(runs)) == []


def test_ratios_to_a_common_reference_are_said_to_be_of_one_plex():
    table = in_plexes(APART, with_bridge=True)
    is_pool = table["condition"] == "pool"
    pools = table["value"].where(is_pool).groupby([table["protein"], table["plex"]])
    ratios = table.assign(value=table["value"] / pools.transform("max"))
    assert read(ratios).common_scale
    alone = read(ratios[~is_pool])
    assert "give all samples the same plex" in findings_of(alone, Options())[0].remedy
    assert read(ratios[~is_pool], design=alone.design.assign(plex="1")).common_scale


@pytest.mark.parametrize("seed", range(3))
def test_two_plexes_of_compounds_and_nothing_but_noise(seed):
    assert kinds(read(in_plexes([["DMSO", *"abcd"], ["DMSO", *"efgh"]], seed))) == []


def test_exchanged_labels_are_found_in_label_free_runs_that_are_called_plexes():
    table = in_plexes([["DMSO", "drug"]])
    is_treated = (table["condition"] == "drug") ^ (table["replicate"] == 3)
    table.loc[is_treated & table["protein"].str.endswith("1"), "value"] *= 3
    runs = table.assign(plex=table["condition"] + table["replicate"].astype(str))
    assert kinds(read(runs)) == kinds(read(table)) == [("swapped", "stop")]


def test_right_labels_are_not_doubted_where_the_plexes_hide_the_treatment():
    table = in_plexes(APART)
    is_late = (table["condition"] == "drug") ^ (table["replicate"] == 3)
    table.loc[is_late & table["protein"].str.endswith("1"), "value"] *= 3
    assert kinds(read(table)) == [("plexes", "stop")]
