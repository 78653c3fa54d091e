"""The report's Biology section. Its template is biology.html."""

from typing import Any

from meltscope.app.export.finished import FinishedAnalysis


def section(finished: FinishedAnalysis) -> dict[str, Any] | None:
    if (biology := finished.biology) is None:
        return None
    return {
        "notes": biology.notes,
        "sources": biology.sources.to_dict("records"),
    }
