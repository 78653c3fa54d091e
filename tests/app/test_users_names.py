"""Whatever a user calls a level or an annotation, the pages and the exports say the same."""

import ast
import re
from functools import cache
from importlib.resources import files
from pathlib import Path

import pandas as pd

from meltscope.model import api
from meltscope.model.explore.listing import listing

# These have a meaning in an uploaded table.
ROLES = {"id", "protein", "condition", "replicate", "temperature", "value", "gene", "description"}
ROLES |= {"peptide", "peptides", "spectra", "run", "channel"}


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
