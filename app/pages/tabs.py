"""The places of a data set and of an analysis, and their pages: names in addresses, and labels."""

from collections.abc import Callable
from typing import Any

from meltscope.app.pages import advice, downloads, explore, fit, quality, summary
from meltscope.app.pages.biology import page as biology
from meltscope.app.pages.checks import page as checks
from meltscope.app.pages.compare import page as compare
from meltscope.app.pages.design import page as design
from meltscope.app.pages.proteins import page as proteins
from meltscope.app.pages.screen import compound, hits, whole
from meltscope.app.store.analysis import Analysis
from meltscope.app.store.dataset import Dataset
from meltscope.app.ui.navigation import Query
from meltscope.app.ui.screen import opens_as_screen

DATASET_PAGES: dict[str, Callable[[Dataset, Query], Any]] = {
    "summary": summary.layout,
    "design": design.layout,
    "quality": quality.layout,
    "advice": advice.layout,
    "fit": fit.layout,
}

# These are built only once the analysis has fits.
ANALYSIS_PAGES: dict[str, Callable[[Analysis, Query], Any]] = {
    "overview": whole.layout,
    "compound": compound.layout,
    "hits": hits.layout,
    "checks": checks.layout,
    "proteins": proteins.layout,
    "explore": explore.layout,
    "biology": biology.layout,
    "compare": compare.layout,
    "export": downloads.layout,
}

# The top bar's places, each with its pages. It opens on the first, and those with a label are
# offered in a second row. Compare is in no place: it opens from the menu of analyses.
Places = dict[str, dict[str, str]]
DATASET_PLACES: Places = {
    "Data": {"summary": "Summary", "design": "Design", "quality": "Quality"},
    "Fit": {"fit": "", "advice": ""},
}
ANALYSIS_PLACES: Places = {
    "Overview": {"overview": "What was found", "checks": "Checks"},
    "Proteins": {"proteins": ""},
    "Explore": {"explore": ""},
    "Biology": {"biology": ""},
    "Export": {"export": ""},
}
_OF_A_SCREEN = {
    "overview": "Whole screen",
    "compound": "One compound",
    "hits": "All hits",
    "checks": "Checks",
}


def analysis_places(analysis: Analysis | None) -> Places:
    """A screen's Overview has more pages."""
    if analysis and (result := analysis.result) and opens_as_screen(result):
        return ANALYSIS_PLACES | {"Overview": _OF_A_SCREEN}
    return ANALYSIS_PLACES
