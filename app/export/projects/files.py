"""Each file of a project, by its name."""

from meltscope.app.export.paper import FORMATS, Paper
from meltscope.app.export.projects import tables
from meltscope.app.export.projects.report import report
from meltscope.app.export.spreadsheets import csv_for_scripts
from meltscope.app.figures.projects.cells import chosen_compound
from meltscope.model.core.errors import InputError
from meltscope.model.core.names import quoted
from meltscope.model.projects.targets import Targets

_FIGURES = tuple(f"{stem}.{format}" for stem in ("targets", "gene") for format in FORMATS)
FILES = ("targets.csv", "evidence.csv", "targets.xlsx", "report.html", *_FIGURES)


def project_file(
    targets: Targets,
    name: str,
    *,
    title: str,
    notes: str = "",
    simulated: bool = False,
    compound: str | None = None,
    gene: str | None = None,
    paper: Paper | None = None,
) -> bytes:
    """`name` is one of FILES, and `notes` are the user's own.

    Tables hold every compound. Figures and the report are of `compound`, or else of the one with
    most targets.
    """
    compound = chosen_compound(targets, compound)
    match name:
        case "targets.csv":
            return csv_for_scripts(tables.with_each_experiment(targets))
        case "evidence.csv":
            return csv_for_scripts(targets.evidence)
        case "targets.xlsx":
            return tables.as_workbook(targets, title, notes, simulated)
        case "report.html":
            return report(targets, compound, title, notes, simulated).encode()
        case _ if name not in _FIGURES:
            raise InputError(f"A project has no file {quoted(name)}.")
    from meltscope.app.export.projects import sheets  # It imports matplotlib.

    (stem, format), paper = name.split("."), paper or Paper()
    if stem == "targets":
        return sheets.of_targets(targets, compound, paper, simulated).to_bytes(format)
    return sheets.of_gene(targets, gene or "", compound, paper, simulated).to_bytes(format)
