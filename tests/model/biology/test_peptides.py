import numpy as np
import pytest

from meltscope.model import api
from meltscope.model.biology.peptides.question import NO_PEPTIDES
from tests.model.biology.planted_curves import ALL_TROUBLES, peptide_hits, tally, with_odd_peptides


def differences(table, **settings):
    result = api.fit(table, peptides="keep", null_samples=0, **settings)
    return api.biology(result).peptide_differences


def test_odd_peptides_stand_out_although_runs_share_their_errors():
    table, responding, melting = with_odd_peptides(75, replicates=2, **ALL_TROUBLES)
    found = differences(table)
    for test, condition, odd in (("response", "drug", responding), ("curve", "vehicle", melting)):
        false, power = tally(peptide_hits(found, test, condition), odd)
        assert false <= 0.07
        assert power >= 0.6
    responses = found.query("test == 'response'").set_index(["id", "peptide"])
    assert responses.loc[list(responding), "difference"].median() == pytest.approx(4, abs=0.6)


def test_a_proteoform_does_not_taint_the_other_peptides():
    shifts = np.zeros((12, 1, 10))
    shifts[0, 0, :3] = 8
    table = api.simulate(12, conditions=["only"], peptides=10, further_shifts=shifts).table
    found = differences(table.rename(columns={"peptide": "sequence"}))
    assert peptide_hits(found, "curve", "only") == {("SIM01", f"peptide {n}") for n in (1, 2, 3)}


def test_two_peptides_have_their_own_tests_but_no_rest():
    found = api.biology(api.fit(api.simulate(4, peptides=2).table, peptides="keep"))
    assert found.peptides["p_value"].count() == 8
    assert found.peptide_differences.empty
    assert "3 peptides" in found.notes["peptides"][-1]


def test_summed_peptides_say_how_to_keep_them():
    result = api.fit(api.simulate(4, peptides=3).table, peptides="sum", null_samples=0)
    assert api.biology(result).notes["peptides"] == [NO_PEPTIDES]
