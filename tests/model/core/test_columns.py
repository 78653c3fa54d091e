"""A level or an annotation may have any name, even one that the program uses."""

import ast
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from meltscope import model
from meltscope.model import api
from meltscope.model.core.columns import level_column

OWN_WORDS = sorted(
    {
        word
        for path in Path(model.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        for word in (getattr(node, "value", None), getattr(node, "arg", None))
        if isinstance(word, str) and word.isidentifier()
    }
)


@cache
def tables_with_level(name):
    table = api.simulate(2, peptides=2, shifted=0.5, outliers=0.1).table
    experiment = api.read(table, peptides="keep")
    experiment = replace(
        experiment,
        measurements=experiment.measurements.rename(columns={"peptide": name}),
        levels=("condition", name, "replicate"),
    )
    result = api.fit(experiment, method="gpmelt", null_samples=1)
    protein = api.Protein.from_result(result, "SIM1")
    return [
        result.replicates,
        result.comparisons,
        result.measurements,
        api.posterior_curves(result),
        api.hit_changes(result, result),
        protein.points,
        protein.posteriors(),
        protein.messages(),
        protein.evidence("drug", "vehicle", {name: "peptide 2"}),
    ]


def test_a_level_never_takes_the_name_of_a_column_beside_it():
    tables = [table for table in tables_with_level("peptide") if "peptide" in table]
    columns = {name for table in tables for name in table} - {"peptide"}
    assert [name for name in columns if level_column(name) in columns] == []


@settings(max_examples=8)
@given(st.sampled_from(OWN_WORDS) | st.text(min_size=1))
@example("side")
@example("pair")
@example("unit")
@example("status")
def test_a_levels_name_changes_nothing_else(name):
    column = level_column(name)
    for found, expected in zip(*map(tables_with_level, (column, "peptide")), strict=True):
        names = {"peptide": column, "output_scale_peptide": f"output_scale_{column}"}
        expected = expected.rename(columns=names).astype(str).replace("peptide", column)
        pd.testing.assert_frame_equal(found.astype(str), expected)


@pytest.mark.parametrize("names", [["tm"], ["status", "status_uploaded"], ["id", "points"]])
def test_annotations_are_kept_whatever_their_names(names):
    experiment = api.read(api.simulate(2).table)
    annotations = experiment.annotations.assign(**{name: f"my {name}" for name in names})
    fits = api.fit(replace(experiment, annotations=annotations), null_samples=0).fits
    assert fits.columns.is_unique and (fits["status"] == "fitted").all()
    assert {f"my {name}" for name in names} <= set(fits.iloc[0])
