"""A sequence that is listed under several proteins counts for none of them."""

import pandas as pd
import pytest

from meltscope.model import api
from meltscope.model.read.columns.sequences import sequence_of
from meltscope.model.read.load import from_frame
from meltscope.model.read.points.shared_peptides import SHARED
from tests.model.read.exports import points, read, reasons, runs, says, truth, wide

TABLE = truth()
OWN = TABLE.assign(
    peptide=TABLE["protein"].str[-1].map(dict(zip("1234", "ACDE", strict=True))) + "GGGGGK"
)


def listed_under(*proteins, peptide="SAMPLER"):
    first = TABLE[TABLE["protein"] == "SIM1"]
    return pd.concat(
        [first.assign(protein=name, peptide=peptide, value=3 * first["value"]) for name in proteins]
    )


@pytest.mark.parametrize(
    "label",
    [
        *("SAMPLER", "_SAM(Oxidation (M))PLER_", "_SAM[Oxidation (M)]PLER_.2", "K.SAMPLER.A"),
        *("[K].sAmPLER.[-]", "n[230]SAM[147]PLER", "S(UniMod:21)AMPLER2", "SAMPLER_2"),
        *("[K].SAMPLER.[A] 1xOxidation [M3]", "SAM*PLER", "[Acetyl]-SAMPLER"),
    ],
)
def test_a_sequence_is_found_however_it_is_written(label):
    assert sequence_of(label) == "SAMPLER"


@pytest.mark.parametrize(
    "label", ["", "1", "pS12", "S12", "peptide 1", "Peptide", "PEPTIDE_1", "LIGHT", "UNMODIFIED"]
)
def test_a_label_is_no_sequence(label):
    assert sequence_of(label) == ""


@pytest.mark.parametrize("peptides", ["sum", "keep"])
def test_it_is_left_out_and_counted(peptides):
    experiment = from_frame(pd.concat([OWN, listed_under("SIM1", "SIM2")]), peptides=peptides)
    assert (points(experiment), reasons(experiment)) == (points(TABLE), {SHARED: 80})
    assert set(experiment.measurements["peptides"]) == {1}
    assert says(experiment, "several proteins share: 80 rows")


def test_it_is_left_out_of_a_wide_file_that_lists_it_once(tmp_path):
    table = pd.concat([OWN, listed_under("SIM1", "SIM2")], ignore_index=True)
    table = table.query("not (protein == 'SIM2' and peptide == 'SAMPLER' and condition == 'drug')")
    files = {
        f"{run}.csv": wide(own, "{sample}", ["protein", "peptide"]).reset_index()
        for run, own in runs(table)
    }
    experiment = read(tmp_path, files)
    assert (points(experiment), reasons(experiment)) == (points(TABLE), {SHARED: 6})


def test_a_protein_with_no_other_peptide_keeps_its_row_with_the_reason():
    table = pd.concat([OWN, listed_under("SIM1", "TWIN")])
    fits = api.fit(table, null_samples=0, workers=1).fits.set_index("id")
    assert fits.loc["TWIN", "status"].startswith("not fitted")
    assert fits.loc["TWIN", "why_no_values"] == "all its peptides are shared with other proteins"
    assert list(fits.loc["SIM1", ["status", "why_no_values"]]) == ["fitted", ""]


def test_what_is_counted_once_stays():
    renamed = OWN.assign(
        protein=OWN["protein"].mask(OWN["replicate"] == "2", OWN["protein"] + ";P")
    )
    forms = pd.concat([listed_under("SAMPLER"), listed_under("S(ph)AMPLER")])
    for table in (TABLE.assign(peptide="pS12"), renamed, forms):
        assert points(from_frame(table)) == points(table)
    with_contaminant = pd.concat([OWN, listed_under("CON__P1", peptide="AGGGGGK")])
    assert points(from_frame(with_contaminant)) == points(TABLE)


def test_a_protein_s_own_quantity_stays():
    experiment = from_frame(pd.concat([TABLE.assign(peptide="SAMPLER"), OWN]))
    assert points(experiment) == points(TABLE)
    assert SHARED not in reasons(experiment)
