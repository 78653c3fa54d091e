"""A protein's verdict against what was planted, in every assay."""

import re

import numpy as np
import pytest

from meltscope.app.assays.verdicts import effect, verdict
from meltscope.model import api
from meltscope.model.explore.listing import listing
from meltscope.model.simulate_responses import simulate_doses, simulate_ratios

NUMBER = r"([−+]?[\d.]+)"
MOLAR = {"pM": 1e-12, "nM": 1e-9, "µM": 1e-6, "mM": 1e-3}


def said(made):
    """The words for each protein, and the planted truth of those that are hits."""
    rows = listing(api.fit(made.table))
    words = {id: " ".join(verdict(row)) for id, row in rows.to_dict("index").items()}
    found = made.truth[made.truth["id"].isin(rows.index[rows["hit"]])]
    assert len(found) > 0.7 * len(made.truth)
    return words, found.to_dict("records")


def numbers(pattern, text):
    found = re.search(pattern.replace("#", NUMBER), text)
    assert found, text
    return [float(each.replace("−", "-")) for each in found.groups()]


@pytest.fixture(scope="module")
def melting():
    made = api.simulate(100, shifted=0.2, shift=5, noise=0.03, seed=11)
    return made, *said(made)


def test_a_shift_has_its_direction_and_size(melting):
    _, words, found = melting
    covered = []
    for truth in found:
        start = "Stabilised" if truth["shift"] > 0 else "Destabilised"
        size, low, high = numbers(rf"^{start} by # °C \(# to #\)", words[truth["id"]])
        assert low < size < high and size == pytest.approx(5, abs=2)
        covered.append(low <= 5 <= high)
    assert np.mean(covered) >= 0.8
    assert np.mean(["Both replicates agree" in words[each["id"]] for each in found]) > 0.7


def test_a_protein_that_was_left_alone_has_no_clear_change(melting):
    made, words, _ = melting
    others = [text for id, text in words.items() if id not in set(made.truth["id"])]
    assert np.mean([text.startswith("No clear change.") for text in others]) > 0.95
    ranges = [numbers("between # and # °C", text) for text in others if "Any shift" in text]
    assert sum(low <= 0 <= high for low, high in ranges) > 0.85 * len(others)


def test_a_ratio_has_its_direction_and_size():
    words, found = said(simulate_ratios(150, responding=0.15, seed=11))
    for truth in found:
        start = "More" if truth["log2_change"] > 0 else "Less"
        (times,) = numbers(f"^{start} stays soluble: # times", words[truth["id"]])
        assert np.log2(times) == pytest.approx(truth["log2_change"], abs=0.4)
        assert "in 4 replicates" in words[truth["id"]] or "stray" in words[truth["id"]]


def test_a_dose_series_gives_the_dose_of_half_the_effect():
    words, found = said(simulate_doses(120, responding=0.15, seed=11))
    errors = []
    for truth in found:
        text = words[truth["id"]]
        assert text.startswith("More" if truth["log2_change"] > 0 else "Less")
        assert "agree" not in text  # Nothing has tested that.
        if dose := re.search(r"reached at ([\d.]+)\s(\w+)", text):
            errors.append(-np.log10(float(dose[1]) * MOLAR[dose[2]]) - truth["pec50"])
    assert len(errors) > len(found) / 2 and np.median(np.abs(errors)) < 0.25


def test_a_change_that_takes_heat_is_one_of_stability():
    design = {"doses": (0, 0.02, 0.2, 1, 5), "replicates": 1, "temperatures": range(42, 66, 3)}
    words, found = said(simulate_doses(80, responding=0.15, change=1.5, seed=11, **design))
    starts = {True: "Stabilised", False: "Destabilised"}
    right = [words[each["id"]].startswith(starts[each["log2_change"] > 0]) for each in found]
    wrong = [words[each["id"]].startswith(starts[each["log2_change"] < 0]) for each in found]
    assert np.mean(right) > 0.7 and not any(wrong)


def test_one_condition_gives_the_melting_point():
    table = api.simulate(20, conditions=["cells"], seed=11).table
    at = table["temperature"]
    table.loc[table["protein"] == "SIM01", "value"] = 1e5 / (1 + np.exp((at - 54) / 2))
    row = listing(api.fit(table, normalise="none")).loc["SIM01"].to_dict()
    assert numbers("^Melts at about # °C", verdict(row)[0]) == pytest.approx([54], abs=0.5)


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [
        (7, np.nan, "Stabilised by more than 7.0 °C"),
        (np.nan, -3, "Destabilised by more than 3.0 °C"),
        (-2, np.nan, "More stays soluble on heating"),
        (np.nan, 2, "More stays soluble on heating"),
    ],
)
def test_a_bound_gives_a_direction_only_if_it_excludes_the_other(low, high, words):
    row = {"abc": 1, "delta_tm": np.nan, "delta_tm_low": low, "delta_tm_high": high, "hit": True}
    assert effect(row) == words
