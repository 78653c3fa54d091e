"""How analyses are named in menus and lists, and which of them opens by default."""

from dataclasses import replace

from meltscope.app.jobs import client as jobs
from meltscope.app.store.analysis import Analysis
from meltscope.app.store.dataset import Dataset
from meltscope.app.ui.options_form import changed, in_brief
from meltscope.model.core.names import listed
from meltscope.model.core.options import Options

_MOST_NAMED = 2


def usual_analysis(dataset: Dataset) -> Analysis | None:
    """The newest that is done, or else the newest under way.

    Never one that was cancelled or failed, and never a check of chance.
    """
    real = [analysis for analysis in dataset.analyses() if not analysis.options.swap]
    statuses = {analysis: jobs.status(analysis) for analysis in real}
    done = [analysis for analysis in real if statuses[analysis].state == "done"]
    under_way = [analysis for analysis in real if not statuses[analysis].finished]
    return next(iter(done or under_way), None)


def menu_label(analysis: Analysis) -> str:
    """Its name, with its state unless it is done."""
    status = jobs.status(analysis)
    if status.state == "done":
        return analysis.name
    return f"{analysis.name} ({status.state if status.finished else 'not finished'})"


def difference(options: Options) -> str:
    """What follows "Analysis 2" in the name of a refit: how it differs from the defaults."""
    parts = []
    if len(options.exclude) > _MOST_NAMED:
        parts.append(f"with {len(options.exclude)} exclusions")
    elif options.exclude:
        names = (" in ".join([" · ".join(each[:2]), *each[2:]]) for each in options.exclude)
        parts.append(f"without {listed(names)}")
    others = replace(options, exclude=(), ignore_findings=False)
    if (count := len(changed(others))) > _MOST_NAMED:
        parts.append(f"({count} options changed)")
    elif count:
        parts.append(f"({in_brief(others)})")
    return " ".join(parts)
