"""The comparisons as a supplementary table."""

from itertools import product

import pandas as pd
import pytest

from meltscope.model import api


def test_each_row_has_its_gene_its_counts_and_the_melting_point_of_each_replicate():
    table = api.simulate(4, conditions=["vehicle", "low", "high"], peptides=3).table
    table["gene"] = "G" + table["protein"].astype(str)
    table = table[(table["condition"] != "low") | (table["replicate"] != "2")]
    result = api.fit(table, peptides="keep", control="vehicle", null_samples=0)
    found = api.supplementary_table(result)
    pd.testing.assert_frame_equal(found[result.comparisons.columns], result.comparisons)
    assert list(found.columns[:2]) == ["id", "gene"]
    assert set(found["tested"]) == {"id", "peptide"}
    for row in found.to_dict("records"):
        assert (row["gene"], row["peptides"]) == (f"G{row['id']}", 3)
        own = result.replicates[result.replicates["id"] == row["id"]]
        own = own if row["tested"] == "id" else own[own["peptide"] == row["peptide"]]
        for side, replicate in product(("condition", "control"), "12"):
            curves = own[(own["condition"] == row[side]) & (own["replicate"] == replicate)]
            expected = curves["tm"].median()
            assert row[f"tm_{side}_{replicate}"] == pytest.approx(expected, nan_ok=True)
    assert found["tm_control_2"].notna().any()
    assert found.loc[found["condition"] == "low", "tm_condition_2"].isna().all()


def test_without_a_comparison_it_is_empty():
    result = api.fit(api.simulate(2, conditions=["vehicle"]).table)
    assert api.supplementary_table(result).empty
