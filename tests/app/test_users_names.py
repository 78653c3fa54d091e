"""Whatever a user calls a level or an annotation, the pages and the exports say the same."""

import ast
import re
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from meltscope.app.export.finished import FinishedAnalysis
from meltscope.app.export.report import report
from meltscope.app.pages.compare.compared import ComparedAnalysis, changes
from meltscope.app.pages.proteins.contents import show_protein
from meltscope.model import api
from meltscope.model.analysis import analyse
from meltscope.model.core.columns import level_column
from meltscope.model.core.options import Options
from meltscope.model.explore.listing import listing
from tests.app.running import add_dataset

ROLES = {"id", "gene", "description"}  # Annotations of these names are meant to be shown.
OPTIONS = Options(null_samples=0)


@cache
def our_words():
    """Every short word that our own source has as a string or as a keyword."""
    sources = [*Path(str(files("meltscope.app"))).rglob("*.py"), Path(listing.__code__.co_filename)]
    nodes = [node for path in sources for node in ast.walk(ast.parse(path.read_text()))]
    words = {node.value for node in nodes if isinstance(node, ast.Constant)}
    words |= {node.arg for node in nodes if isinstance(node, ast.keyword)}
    return sorted({word for word in words if re.fullmatch("[a-z][a-z_]+", str(word))} - ROLES)


def test_no_annotation_changes_the_table_of_ids():
    table = api.simulate(4).table
    experiment = api.read(table)
    plain = listing(api.fit(experiment, null_samples=0))
    experiment.annotations[our_words()] = "a note"
    pd.testing.assert_frame_equal(listing(api.fit(experiment, null_samples=0)), plain)


@pytest.fixture
def seen_with(make_app, workspace):
    """What the pages and the report hold when the peptides' level has this name."""
    dataset = add_dataset(
        workspace, api.simulate(3, peptides=2, outliers=0.1).table, peptides="keep"
    )

    @cache
    def seen(name):
        level = level_column(name)
        experiment = replace(
            dataset.experiment,
            measurements=dataset.experiment.measurements.rename(columns={"peptide": level}),
            levels=("condition", level, "replicate"),
        )
        analysis, result = dataset.new_analysis(OPTIONS), analyse(experiment, OPTIONS)
        analysis.save_result(result)
        route = {"dataset": dataset.id, "analysis": analysis.id, "key": "page"}
        opened = {"value": {"id": "SIM1", "node": {level: result.replicates[level].iloc[0]}}}
        look = {"drawn_levels": None, "apart": 0, "values": "fraction"}
        choices = {"id": "SIM1", "comparison": 0, "look": look, "toggles": {}}
        with app.test_request_context():
            app.preprocess_request()
            figures = [
                show_protein(choices | {"opened": node, "tab": tab}, route)["figure"]
                for node in (None, opened)
                for tab in ("curves", "difference", "replicates")
            ]
        compared = changes(ComparedAnalysis(analysis), ComparedAnalysis(analysis))
        page = report(FinishedAnalysis(experiment, result, "", ""))
        return {
            "curves": [repr(trace["y"]) for figure in figures for trace in figure["data"]],
            "compared": compared[["name", "change"]].to_dict("records"),
            "report": re.findall("<td.*", page.partition("</main>")[0]),
        }

    app = make_app()
    return seen


@settings(max_examples=3, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(our_words()))
@example("name")
@example("row")
def test_a_level_may_have_any_name(seen_with, level):
    assert seen_with(level) == seen_with("peptide")
