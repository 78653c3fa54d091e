"""Small and odd experiments, all simulated, give the same sound answers by every route."""

import numpy as np
import pandas as pd
import pytest

from meltscope.app.store import formats
from meltscope.model import api

pytestmark = pytest.mark.filterwarnings("error")

FIRST = "SIM0001"
DOSES = api.simulate_doses(30, responding=0.2).table
RATIOS = api.simulate_ratios(30, responding=0.2).table
HEATED = {"temperatures": (45, 50, 55), "responding": 0.2}
HEATED_DOSES = api.simulate_doses(30, doses=(0, 0.01, 0.1, 1, 10), replicates=1, **HEATED).table
HEATED_RATIOS = api.simulate_ratios(30, replicates=3, **HEATED).table


def without(table, rows):
    """The first ID lacks these rows."""
    return table[~(table["protein"].eq(FIRST) & rows)]


def with_value(table, value):
    return table.assign(value=table["value"].mask(table["protein"] == FIRST, value))


def in_own_plexes(table):
    return table.assign(plex=table["condition"] + table["replicate"])


ONE_DOSE = without(DOSES, DOSES.index > 0)
OTHER_COMPOUND = DOSES[DOSES["protein"] != FIRST].assign(
    condition="other", dose=lambda table: 2 * table["dose"], value=lambda table: 1 / table["value"]
)
EXACT = RATIOS.assign(
    value=1 + 99.0 * (RATIOS["protein"].eq(FIRST) & RATIOS["condition"].eq("drug"))
)
TWO_PLEXES = HEATED_RATIOS[HEATED_RATIOS["replicate"] != "3"].assign(
    plex=lambda table: table["replicate"] + table["temperature"].astype(str)
)
CASES = {
    "one ID, doses": (DOSES[DOSES["protein"] == FIRST], {}),
    "one ID, ratios": (RATIOS[RATIOS["protein"] == FIRST], {}),
    "one value, doses": (ONE_DOSE, {}),
    "one value, ratios": (without(RATIOS, RATIOS.index > 0), {}),
    "one side": (without(RATIOS, RATIOS["condition"] == "drug"), {}),
    "low doses alone": (without(DOSES, DOSES["dose"] > 0.03), {}),
    "no replicates, doses": (DOSES[DOSES["replicate"] == "1"], {}),
    "no replicates, ratios": (RATIOS[RATIOS["replicate"] == "1"], {"assay": "ratio"}),
    "no vehicle": (DOSES[DOSES["dose"] > 0], {}),
    "two compounds": (pd.concat([DOSES, OTHER_COMPOUND]), {}),
    "three doses": (DOSES[DOSES["dose"].isin([0, 0.1, 10])], {"assay": "dose"}),
    "a temperature lacking, doses": (without(HEATED_DOSES, HEATED_DOSES["temperature"] == 45), {}),
    "a temperature lacking, ratios": (
        without(HEATED_RATIOS, HEATED_RATIOS["temperature"] == 50),
        {"assay": "ratio"},
    ),
    "zeros, doses": (with_value(DOSES, 0.0), {}),
    "zeros, ratios": (with_value(RATIOS, 0.0), {}),
    "one flat ID": (with_value(DOSES, 5.0), {"normalise": "none"}),
    "all flat": (RATIOS.assign(value=RATIOS.index // 8 + 1.0), {}),
    "no noise": (EXACT, {}),
    "two plexes of one against one": (TWO_PLEXES, {"assay": "ratio"}),
    "excluded, doses": (DOSES, {"exclude": (("compound", "1"), ("compound", "2", FIRST))}),
    "excluded, ratios": (RATIOS, {"exclude": (("drug", "1"), ("vehicle", "2", FIRST))}),
    "few peptides": (RATIOS.assign(peptides=1 + RATIOS.index // 8), {"min_peptides": 2}),
    "swap, doses": (DOSES, {"swap": True}),
    "swap, ratios": (RATIOS[RATIOS["replicate"] != "4"], {"swap": True}),
    "untested": (DOSES, {"null_samples": 0}),
    "shared output-scales": (RATIOS, {"output_scales": "shared"}),
    "two lengthscales": (HEATED_DOSES, {"lengthscales": 2}),
    "a plex for each sample": (in_own_plexes(RATIOS), {}),
    "no shared temperature": (
        HEATED_RATIOS.assign(
            temperature=HEATED_RATIOS["temperature"] + HEATED_RATIOS["condition"].eq("drug")
        ),
        {"assay": "ratio"},
    ),
}


def fitted(case):
    table, settings = CASES[case]
    reading = {name: value for name, value in settings.items() if name == "assay"}
    options = {name: value for name, value in settings.items() if name != "assay"}
    experiment = api.read(table, **reading)
    return experiment, api.fit(experiment, ignore_findings=True, **{"null_samples": 1} | options)


def check_protein(protein, result):
    """What a protein shows is in the table, or neither has it."""
    curves, rows = protein.posteriors(), result.comparisons.set_index("id")
    assert np.isfinite(protein.points["change"]).all()
    assert protein.points.empty == curves.empty
    for _, row in rows[rows.index == protein.id].iterrows():
        own = curves[curves["condition"] == row["condition"]]
        assert own.empty == pd.isna(row["direction"])
        if len(own):
            effects = protein.effects(row["condition"], row["control"])
            assert effects["log2_change"] == pytest.approx(
                row["log2_change"], abs=1e-6, nan_ok=True
            )


@pytest.mark.parametrize("case", CASES)
def test_every_route_gives_a_sound_answer(case, tmp_path):
    experiment, result = fitted(case)
    formats.write_bundle(tmp_path / "result", result)
    fresh, result = result, formats.read_bundle(tmp_path / "result", api.Result)
    pd.testing.assert_frame_equal(result.comparisons, fresh.comparisons)
    rows, curves = result.comparisons, api.posterior_curves(result)
    assert len(result.fits) == len(experiment.annotations)
    assert rows["p_value"].dropna().between(0, 1).all()
    assert np.isfinite(curves[["mean", "low", "high"]].to_numpy()).all()
    assert set(curves["id"]) == set(rows.dropna(subset="direction")["id"])
    check_protein(api.Protein.from_result(result, FIRST), result)
    for earlier in (None, result):
        preview = api.Protein.preview(experiment, result.options, FIRST, earlier)
        assert preview.status == result.fits["status"].iloc[0]
        assert np.isfinite(preview.posteriors()["mean"]).all()
        assert (
            preview.points.empty == preview.posteriors().empty == (FIRST not in set(curves["id"]))
        )
