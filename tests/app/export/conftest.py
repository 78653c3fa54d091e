"""One small analysis, whose names would trouble a spreadsheet, a browser or a typesetter."""

import pytest

from meltscope.app.export.subject import Subject
from meltscope.model import api

AWKWARD = ["=1+1", "SEPT2", "</script><img src=x>", "$\\frac$ & <b>"]


@pytest.fixture(scope="package")
def awkward():
    return AWKWARD


@pytest.fixture(scope="package")
def uploaded():
    """The awkward names are those of shifted proteins, so that they are listed as hits."""
    made = api.simulate(100, shifted=0.2, shift=6, noise=0.03, jitter=0.2, outliers=0.02)
    names = dict(zip(made.truth["id"], AWKWARD, strict=False))
    return made.table.assign(protein=made.table["protein"].astype(str).replace(names))


@pytest.fixture(scope="package")
def subject(uploaded):
    experiment = api.read(uploaded)
    result = api.fit(experiment, null_samples=2)
    return Subject(experiment, result, "meltscope fit table.csv --out results", "Trial", True)
