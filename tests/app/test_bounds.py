"""An effect beyond the measured range is a bound wherever it is shown, whichever effect it is."""

import numpy as np
import pandas as pd
import pytest

from meltscope.app import plot
from meltscope.app.assays import effects, melting_words
from meltscope.app.figures import volcano
from meltscope.app.figures.biology import series
from meltscope.app.figures.parallel import parallel
from meltscope.app.pages.compare.compared import ComparedAnalysis, Sides, changes_for_export
from meltscope.app.pages.compare.lists import all_lists
from meltscope.app.store.workspace import Workspace
from meltscope.app.ui.selection import Selection
from meltscope.model import api
from meltscope.model.core.options import Options
from meltscope.model.explore.listing import has, listing
from tests.app.export.documents import assert_nothing_to_retouch
from tests.app.running import add_analysis, add_dataset
from tests.model.assays.melting.test_effects import sigmoids

NAN = np.nan
# The estimate, the low end and the high end.
EFFECTS = {
    "far up": (NAN, 7, NAN),
    "measured": (4, 3, 5),
    "up": (NAN, 2, NAN),
    "far down": (NAN, NAN, -6),
    "below five": (NAN, NAN, 5),
    "unknown": (NAN, NAN, NAN),
}
EVERY = np.ones(len(EFFECTS), dtype=bool)


def rows_with(column):
    ids = list(EFFECTS)
    rows = pd.DataFrame(EFFECTS.values(), ids, [column, f"{column}_low", f"{column}_high"])
    constant = {"significance": 5.0, "q_value": 0.01, "log_noise": -1.0, "hit": True}
    return rows.assign(id=ids, name=ids, fragile=False, **constant)


def chosen(rows, **criteria):
    return list(rows.index[Selection(**criteria).positions(rows)])


def test_a_bound_is_written_with_its_side():
    rows = rows_with("delta_tm").to_dict("records")
    expected = ["> 7.0", "+4.0 (+3.0 to +5.0)", "> 2.0", "< −6.0", "< 5.0", "–"]
    assert [effects.with_interval(row, "delta_tm") for row in rows] == expected


@pytest.mark.parametrize(
    ("column", "cut"), [("delta_tm", "least_shift"), ("pec50", "least_potency")]
)
def test_cuts_sorts_and_brushes_take_a_bound_at_its_word(column, cut):
    rows = rows_with(column)
    assert chosen(rows, **{cut: 3}) == ["far up", "measured", "far down"]
    order = chosen(rows, sort=[{"colId": column, "sort": "desc"}])
    assert order == ["far up", "below five", "measured", "up", "far down", "unknown"]
    assert chosen(rows, ranges={column: [[6, 8]]}) == ["far up"]
    assert chosen(rows, ranges={column: [[]]}) == ["unknown"]
    assert has(rows.loc[["far up"]], column) and not has(rows.loc[["unknown"]], column)


def test_the_volcano_has_a_triangle_at_each_bound():
    figure = volcano.on_screen(rows_with("delta_tm"), ("delta_tm", "significance"), EVERY, {})
    (hits,) = figure["data"]
    marks = zip(hits["x"], hits["marker"]["symbol"], hits["hovertext"], strict=True)
    drawn = dict(zip(hits["customdata"], marks, strict=True))
    assert drawn["far up"] == (
        7,
        "triangle-right",
        "<b>far up</b><br>&gt; 7: beyond the measured range",
    )
    assert drawn["far down"][:2] == (-6, "triangle-left")
    assert drawn["unknown"][0] == figure["layout"]["meta"]["aside"]
    assert hits["marker"]["symbol"][0] == "circle"
    assert figure["layout"]["xaxis"]["title"]["text"].endswith("Triangles are bounds")


def test_the_parallel_coordinates_mark_bounds_on_their_axis():
    figure = parallel(rows_with("pec50"), EVERY, {})
    marks = next(trace for trace in figure["data"] if trace.get("name") == "bound")
    assert figure["layout"]["meta"]["limits"][0] == [-6, 7]
    assert marks["x"] == [0] * 4 and marks["y"] == pytest.approx([1, 8 / 13, 0, 11 / 13])
    assert marks["marker"]["symbol"] == ["triangle-up"] * 2 + ["triangle-down"] * 2


def test_captions_and_the_plot_of_melting_points_give_the_bounds():
    result = api.fit(sigmoids(22), null_samples=0)
    row = listing(result).iloc[0].to_dict()
    shift, control = f"{row['delta_tm_low']:.1f}", f"{row['tm_control']:.1f}"
    assert melting_words.phrases(row) == [f"ΔTm > {shift} °C", f"Tm {control} → above 67.0 °C"]
    colours = {"DMSO": "#000000", "drug": "#0000ff"}
    drug = series.melting_points(result.melting_points, list(colours), colours)["data"][-1]
    assert drug["y"] == pytest.approx([67]) and drug["marker"]["symbol"] == "triangle-up"


def test_a_lone_condition_that_does_not_melt_has_a_bound():
    result = api.fit(sigmoids(22).query("condition == 'drug'"), null_samples=0)
    assert melting_words.phrases(listing(result).iloc[0].to_dict()) == ["Tm > 67.0 °C"]


def test_the_list_of_moved_melting_points_gives_the_bounds():
    sides = {"tm_control": 50.0, "tm_condition": NAN, "tm_condition_low": 67.0}
    row = {f"{name}_{side}": x for name, x in sides.items() for side in ("first", "second")}
    changes = pd.DataFrame([row | {"name": "P", "change": "kept", "tm_condition_first": 68.0}])
    (cells,) = all_lists(Sides())["moved"].records(changes, Sides())
    assert (cells["tm_first"], cells["tm_second"]) == ("50.0 → 68.0", "50.0 → >67.0")


def test_a_volcano_with_bounds_fits_one_column_of_a_paper():
    result = api.fit(sigmoids(22), null_samples=0)
    assert_nothing_to_retouch(plot.volcano(result, effect="delta_tm", width=85))


def test_two_analyses_are_compared_with_each_peptides_own_bound(tmp_path):
    table = pd.concat([sigmoids(22).assign(peptide="AAK"), sigmoids(2).assign(peptide="CCK")])
    dataset = add_dataset(Workspace(tmp_path), table, peptides="keep")
    compared = ComparedAnalysis(add_analysis(dataset, Options(null_samples=0)))
    found = changes_for_export(compared, compared).set_index("name")
    far, near = found.loc["P · AAK"], found.loc["P · CCK"]
    assert 13 < far["delta_tm_low_after"] < 17 and pd.isna(far["delta_tm_after"])
    assert near["delta_tm_low_before"] < 2 < near["delta_tm_high_before"] < 5
