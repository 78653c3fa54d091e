"""The volcano, on listings with planted p-values."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.stats import false_discovery_control

from meltscope.app.figures import labels, volcano

AXES = ("delta_tm", "significance")


def listing(count, shifted, seed=0):
    """One ID in ten has no shift to show, and one has a wild one."""
    random = np.random.default_rng(seed)
    p = np.sort(np.r_[10 ** -random.uniform(4, 9, shifted), random.uniform(size=count - shifted)])
    shift = random.normal(size=count) * (1 - np.log10(p))
    shift[5::10], shift[-1] = np.nan, 500
    ids, q = [f"P{at}" for at in range(count)], false_discovery_control(p)
    columns = {"id": ids, "name": ids, "p_value": p, "q_value": q, "significance": -np.log10(p)}
    return pd.DataFrame(columns | {"delta_tm": shift, "hit": q <= 0.05, "fragile": False}, ids)


def drawn(figure):
    return {id for trace in figure["data"] for id in trace["customdata"]}


def named(figure):
    return [note["text"] for note in figure["layout"]["annotations"] if note.get("visible", True)]


def test_a_file_holds_every_dot_within_its_axes():
    rows = listing(5000, 427)
    figure = volcano.complete(rows, AXES)
    assert drawn(figure) == set(rows["id"])
    for letter in "xy":
        low, high = figure["layout"][f"{letter}axis"]["range"]
        assert all(low < value < high for trace in figure["data"] for value in trace[letter])
    by_name = {trace["name"]: trace["customdata"] for trace in figure["data"]}
    assert by_name[f"hit (q ≤ 0.05), n = {rows['hit'].sum()}"] == list(rows["id"][rows["hit"]])
    assert by_name["beyond the axis"] == ["P4999"]
    assert figure["layout"]["xaxis"]["ticktext"][-1] == "n.d."


@pytest.mark.parametrize("every", [1, 3, 1000])
def test_the_screen_thins_the_cloud_but_not_a_few_hundred_hits(every):
    rows = listing(5000, 427)
    figure = volcano.on_screen(rows, AXES, np.arange(len(rows)) % every == 0, {})
    assert set(rows["id"][rows["hit"]]) <= drawn(figure)
    assert len(drawn(figure)) < 1200


def test_of_thousands_of_hits_each_is_drawn_or_lies_under_one_that_is():
    rows = listing(20000, 8000).dropna()
    figure = volcano.on_screen(rows, AXES, np.ones(len(rows), bool), {})
    hits = rows.loc[rows["hit"], list(AXES)]
    shown = hits[hits.index.isin(drawn(figure))]
    pixels = (580, 180) / np.ptp(figure["layout"]["meta"]["limits"], axis=1)
    gaps, _ = KDTree(shown * pixels).query(hits * pixels)
    assert len(shown) < len(hits) / 4
    assert gaps.max() < figure["data"][-1]["marker"]["size"]
    assert set(named(figure)) <= drawn(figure)


@settings(max_examples=12)
@given(st.integers(0, 40), st.integers(0, 1000))
def test_the_line_parts_the_hits_from_the_rest(shifted, seed):
    rows = listing(200, shifted, seed)
    layout = volcano.complete(rows, AXES)["layout"]
    [line] = layout["shapes"]
    assert (rows["significance"] >= line["y0"]).equals(rows["hit"])
    assert line["y0"] < layout["yaxis"]["range"][1]


def test_labels_go_to_the_picks_or_else_to_the_strongest_hits():
    rows = listing(500, 3)
    assert named(volcano.complete(rows, AXES)) == list(rows["id"][rows["hit"]])
    picks = ["P1", "P205", "P499"]
    assert named(volcano.complete(rows, AXES, rows["id"].isin(picks).to_numpy())) == picks


@settings(max_examples=12)
@given(st.integers(0, 1000), st.integers(300, 900), st.integers(200, 500))
def test_labels_stay_inside_and_apart(seed, width, height):
    rows = listing(200, 30, seed)
    figure = volcano.complete(rows, AXES, np.arange(len(rows)) < 12)
    placed, crowded_out = labels.spread(figure, (width, height), lambda _: 50)
    assert (len(placed), crowded_out) == (12, [])
    across, up = (figure["layout"][axis]["range"] for axis in ("xaxis", "yaxis"))
    centres = [
        (np.interp(note["ax"], across, [0, width]), np.interp(note["ay"], up, [0, height]))
        for note in placed
    ]
    assert all(24.9 < x < width - 24.9 and 6 < y < height - 6 for x, y in centres)
    for one, other in combinations(centres, 2):
        assert abs(one[0] - other[0]) >= 50 or abs(one[1] - other[1]) >= 12


def test_a_pick_that_was_not_tested_is_named_in_the_legend():
    rows = listing(50, 3)
    rows.loc["P7", ["p_value", "q_value", "significance"]] = np.nan
    figure = volcano.complete(rows, AXES, rows["id"].isin(["P1", "P7"]).to_numpy())
    assert (named(figure), figure["data"][-1]["name"]) == (["P1"], "not tested: P7")
