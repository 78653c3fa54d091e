"""The tabs of a data set and of an analysis: their names in addresses, labels and pages."""

from collections.abc import Callable
from typing import Any

from meltscope.app.pages import advice, downloads, explore, fit, quality, summary
from meltscope.app.pages.biology import page as biology
from meltscope.app.pages.checks import page as checks
from meltscope.app.pages.compare import page as compare
from meltscope.app.pages.design import page as design
from meltscope.app.pages.proteins import page as proteins
from meltscope.app.store.analysis import Analysis
from meltscope.app.store.dataset import Dataset
from meltscope.app.ui.navigation import Query

DATASET_TABS: dict[str, tuple[str, Callable[[Dataset, Query], Any]]] = {
    "summary": ("Summary", summary.layout),
    "design": ("Design", design.layout),
    "quality": ("Quality", quality.layout),
    "advice": ("Advice", advice.layout),
    "fit": ("Fit", fit.layout),
}

# These are built only once the analysis has fits.
ANALYSIS_TABS: dict[str, tuple[str, Callable[[Analysis, Query], Any]]] = {
    "proteins": ("Proteins", proteins.layout),
    "explore": ("Explore", explore.layout),
    "biology": ("Biology", biology.layout),
    "checks": ("Checks", checks.layout),
    "compare": ("Compare", compare.layout),
    "export": ("Export", downloads.layout),
}
