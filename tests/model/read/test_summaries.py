"""From peptides, spectra and injections to one value, whatever has dropped out."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from meltscope.model.read.load import from_frame
from meltscope.model.read.points.dropout import completed_sums
from tests.model.read import exports
from tests.model.read.exports import BY_CHANNEL, KEYS, points, read, says, truth, wide

TABLE = truth()
SHARES = {"AAK": 0.5, "CCR": 0.3, "DDK": 0.15, "EER": 0.05}
PEPTIDES = exports.labelled(
    pd.concat(
        [
            TABLE.assign(peptide=name, value=TABLE["value"] * share)
            for name, share in SHARES.items()
        ],
        ignore_index=True,
    )
)
# The limit of detection takes the faint peptides from the hot end of every curve.
LIMIT = 0.04 * PEPTIDES.groupby(KEYS[:3])["value"].transform("max")
DETECTED = PEPTIDES[(PEPTIDES["value"] > LIMIT) | (PEPTIDES["peptide"] == "AAK")]


def in_rows(rows):
    return rows[[*KEYS, "peptide", "value"]]


def in_columns(rows):
    return wide(rows, "{sample}", ["protein", "peptide"]).reset_index()


def in_a_cold_and_a_hot_file(rows):
    return {f"{is_hot}.csv": in_rows(own) for is_hot, own in rows.groupby(rows["step"] > 6)}


def as_spectra_of_one_peptide(rows):
    spread = wide(rows, "Abundance: {channel}", ["protein", "peptide", "run"]).reset_index()
    spread.columns = ["Master Protein Accessions", "Sequence", "Spectrum File", *spread.columns[3:]]
    return {"psms.txt": spread.assign(Sequence="AAK"), "channels.csv": BY_CHANNEL}


def as_charges_of_one_peptide(rows):
    names = {"sample": "Run", "protein": "Protein.Group", "peptide": "Precursor.Id"}
    report = rows[[*names, "value"]].rename(columns=names | {"value": "Precursor.Quantity"})
    return report.assign(**{"Modified.Sequence": "AAK"})


@pytest.mark.parametrize(
    ("export", "peptides"),
    [
        (in_rows, "sum"),
        (in_columns, "sum"),
        (in_a_cold_and_a_hot_file, "sum"),
        (as_spectra_of_one_peptide, "keep"),
        (as_charges_of_one_peptide, "keep"),
    ],
)
def test_dropout_does_not_bend_a_curve(export, peptides, tmp_path):
    assert len(DETECTED) < 0.9 * len(PEPTIDES)
    experiment = read(tmp_path, export(DETECTED), peptides=peptides)
    assert points(experiment) == pytest.approx(points(TABLE), rel=1e-3)


@given(arrays(int, (3, 4), elements=st.integers(1, 10**6)), arrays(bool, (3, 2)))
def test_a_sample_that_lacks_nothing_keeps_its_exact_sum(values, gaps):
    is_seen = np.c_[np.ones((3, 2), bool), gaps]
    is_seen[0] = True
    sums = completed_sums(values[is_seen].astype(float), *np.nonzero(is_seen))
    is_whole, plain = is_seen.all(axis=0), (values * is_seen).sum(axis=0)
    assert np.array_equal(sums[is_whole], plain[is_whole])
    assert (sums[~is_whole] > plain[~is_whole]).all()


def test_ions_lost_by_chance_are_made_up_for_but_a_lucky_survivor_lifts_no_curve():
    table = truth(30)
    strong, faint = (
        table.assign(peptide=n, value=table["value"] * s) for n, s in [("A", 99), ("C", 1)]
    )
    whole = table.assign(value=100 * table["value"])
    by_chance = pd.concat([strong.sample(frac=0.9, random_state=0), faint])
    assert points(from_frame(by_chance)) == pytest.approx(points(whole), rel=0.01)

    is_last = table["temperature"] == 67
    noise = faint.assign(value=faint["value"].mask(is_last, 5 * faint["value"]))
    found = from_frame(pd.concat([strong[~is_last], noise])).measurements
    ratios = found.loc[is_last, "value"] / whole.loc[is_last, "value"]
    assert 0.8 < ratios.median() < 1.3


def test_samples_with_no_peptide_in_common_are_plain_sums():
    rows = in_rows(PEPTIDES).assign(peptide=PEPTIDES["peptide"] + PEPTIDES["step"].astype(str))
    assert points(from_frame(rows)) == pytest.approx(points(TABLE))


def injected_twice(scales=(0.5, 1.5)):
    return pd.concat(
        TABLE.assign(technical_replicate=number, value=TABLE["value"] * scale)
        for number, scale in enumerate(scales, 1)
    )


def test_technical_replicates_count_as_one():
    experiment = from_frame(injected_twice())
    assert points(experiment) == points(TABLE)
    assert says(experiment, "count as one: 40 samples")
    assert points(from_frame(injected_twice(), design=experiment.design)) == points(TABLE)


def test_a_gap_in_one_injection_does_not_bend_the_curve():
    table = injected_twice().query("technical_replicate == 1 or temperature < 60")
    lacking = table.query("protein == 'SIM1'")
    experiment = from_frame(pd.concat([lacking, injected_twice().query("protein != 'SIM1'")]))
    assert points(experiment) == pytest.approx(points(TABLE), rel=1e-3)


def test_a_design_declares_technical_replicates(tmp_path):
    runs = exports.labelled(injected_twice()).groupby(["run", "technical_replicate"])
    files = {f"{at}.csv": wide(own, "{channel}").reset_index() for at, (_, own) in enumerate(runs)}
    design = runs[["condition", "replicate"]].first().reset_index().drop(columns="run")
    design = design.assign(file=list(files)).merge(BY_CHANNEL, how="cross")
    assert points(read(tmp_path, files, design=design)) == points(TABLE)
