"""The tabs of a data set and of a run: their names in addresses, their labels and their pages."""

from collections.abc import Callable
from typing import Any

from meltscope.app.dataset import Dataset
from meltscope.app.pages import (
    advice,
    checks,
    compare,
    design,
    downloads,
    explore,
    fit,
    proteins,
    quality,
    summary,
)
from meltscope.app.pages.place import Query
from meltscope.app.run import Run

DATASET_VIEWS: dict[str, tuple[str, Callable[[Dataset, Query], Any]]] = {
    "summary": ("Summary", summary.layout),
    "design": ("Design", design.layout),
    "quality": ("Quality", quality.layout),
    "advice": ("Advice", advice.layout),
    "fit": ("Fit", fit.layout),
}

# These are built only once the run has fits.
RUN_VIEWS: dict[str, tuple[str, Callable[[Run, Query], Any]]] = {
    "proteins": ("Proteins", proteins.layout),
    "explore": ("Explore", explore.layout),
    "checks": ("Checks", checks.layout),
    "compare": ("Compare", compare.layout),
    "export": ("Export", downloads.layout),
}
