"""The selection and the explorer's figures, without a browser."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meltscope.app.figures import volcano
from meltscope.app.figures.parallel import parallel
from meltscope.app.ui.selection import Selection
from meltscope.model import api
from meltscope.model.explore.listing import listing, spellings
from meltscope.model.explore.pasted_names import find_pasted


def dots(figure):
    return {
        id: (x, text)
        for trace in figure["data"]
        for id, x, text in zip(trace["customdata"], trace["x"], trace["hovertext"], strict=True)
    }


def rows_with(abc, hit=False):
    ids = [f"P{number}" for number in range(len(abc))]
    constant = {"significance": 1.0, "log_noise": -1.0, "hit": hit, "fragile": False}
    return pd.DataFrame({"id": ids, "name": ids, "abc": abc, **constant}, ids)


def test_a_pasted_name_is_a_whole_part_of_an_id():
    names = {"SIM1": "CDK2_IPI1", "SIM2": "CDK20_IPI2", "SIM3": "sp|P1|X;P2"}
    table = api.simulate(3).table.replace({"protein": names})
    rows = listing(api.fit(table, null_samples=0))
    selection = Selection(names='"cdk2"\r\np2, CDK')
    assert set(rows.index[selection.mask(rows)]) == {"CDK2_IPI1", "sp|P1|X;P2"}
    assert find_pasted(selection.names, rows).missing == ["CDK"]


@pytest.fixture(scope="module")
def awkward_rows():
    ids = [
        "42 KDA PROTEIN._IPI1",
        "15 KDA PROTEIN._IPI2",
        "P1;P2",
        "P1",
        "2',3'-X_IPI3",
        "GENE X_IPI4",
    ]
    table = api.simulate(6).table
    table["gene"] = table["protein"].map(
        dict(zip(table["protein"].unique(), ["", "", "A", "A", "B", "X"], strict=True))
    )
    table["protein"] = table["protein"].map(dict(zip(table["protein"].unique(), ids, strict=True)))
    return listing(api.fit(table, null_samples=0))


@given(st.data(), st.sampled_from(["\n", "\r\n", "\t"]), st.sampled_from(["Gene name", "Protein"]))
def test_a_pasted_column_of_ids_names_those_ids_and_not_its_heading(
    awkward_rows, data, between, heading
):
    ids = data.draw(st.sets(st.sampled_from(sorted(set(awkward_rows.index) - {"P1"}))))
    found = find_pasted(between.join([heading, *ids]), awkward_rows)
    assert (set(awkward_rows.index[found.positions]), found.missing) == (ids, [heading])


def test_ids_that_share_a_gene_are_told_apart(awkward_rows):
    names = awkward_rows.loc[["P1", "P1;P2", "2',3'-X_IPI3", "15 KDA PROTEIN._IPI2"], "name"]
    assert names.tolist() == ["A (P1)", "A (P1;P2)", "B", "15 KDA PROTEIN._IPI2"]


def test_a_protein_is_found_by_its_peptide_hits():
    result = api.fit(api.simulate(3, peptides=2).table, peptides="keep", null_samples=0)
    tests = result.comparisons
    tests["q_value"] = np.where((tests["id"] == "SIM2") & tests["peptide"].notna(), 0.01, 0.5)
    rows = listing(result)
    assert rows.loc[Selection(show="parts").mask(rows), "part_hits"].to_dict() == {"SIM2": 2}
    assert not rows["hit"].any()


@pytest.mark.parametrize("hit", [False, True])
def test_a_wild_value_is_drawn_at_the_edge_unless_it_is_a_hit(hit):
    rows = rows_with([-500, *np.linspace(-1, 1, 999)], hit=np.arange(1000) < hit)
    rows["q_value"] = np.where(rows["hit"], 0.01, 0.5)
    x, text = dots(volcano.on_screen(rows, ("abc", "significance"), np.ones(1000, bool), {}))["P0"]
    assert x == (-500 if hit else pytest.approx(-2, 0.01))
    assert ("off the scale" in text) != hit


@given(st.lists(st.integers(-(10**6), 10**6), min_size=1, max_size=30), st.integers(-6, 3))
def test_each_line_meets_an_axis_at_its_value(values, power):
    rows = rows_with(np.array(values) * 10.0**power, hit=True)
    figure = parallel(rows, np.ones(len(rows), bool), {})
    (low, high), *_ = figure["layout"]["meta"]["limits"]
    line = next(trace for trace in figure["data"] if trace["name"] == "hit")
    heights = np.array(line["y"])[np.array(line["x"]) == 0]
    assert heights == pytest.approx((rows["abc"].to_numpy() - low) / (high - low), abs=1e-3)


def test_a_search_finds_a_gene_by_its_old_symbol():
    ids, genes = pd.Series(["P06493", "P04406"]), pd.Series(["CDK1", "GAPDH"])
    rows = pd.DataFrame({"words": genes.str.lower(), "spellings": spellings(ids, genes)})
    assert Selection(search="CDC2").mask(rows).tolist() == [True, False]
