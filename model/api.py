"""Meltscope from Python: DataFrames or files in, DataFrames out."""

from collections.abc import Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from meltscope.model.analysis import analyse
from meltscope.model.annotation.matching import Annotation, annotate
from meltscope.model.annotation.set_files import read_set_files
from meltscope.model.biology.answers import Biology
from meltscope.model.biology.questions import ask_biology
from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.options import Options
from meltscope.model.core.result import Result
from meltscope.model.explore import advice
from meltscope.model.explore.changes import hit_changes
from meltscope.model.explore.groupings import groupings
from meltscope.model.explore.posteriors import posterior_curves
from meltscope.model.explore.protein import Protein
from meltscope.model.explore.supplement import supplementary_table
from meltscope.model.melting.outliers import with_outlier_rule
from meltscope.model.read.load import from_frame, read_experiment
from meltscope.model.simulate import simulate

__all__ = [
    "Annotation",
    "Biology",
    "Experiment",
    "InputError",
    "Options",
    "Protein",
    "Result",
    "advise",
    "annotation",
    "biology",
    "fit",
    "groupings",
    "hit_changes",
    "posterior_curves",
    "read",
    "simulate",
    "supplementary_table",
    "with_outlier_rule",
]

Files: TypeAlias = str | PathLike | Sequence[str | PathLike]
Data: TypeAlias = pd.DataFrame | Files


def read(data: Data, **reading: Any) -> Experiment:
    """Read a table, a file or several files. Keywords are `design` and the fields of Reading."""
    if isinstance(reading.get("design"), str):
        reading["design"] = Path(reading["design"])
    if isinstance(data, pd.DataFrame):
        return from_frame(data, **reading)
    return read_experiment(_paths(data), **reading)


def fit(data: Data | Experiment, *, device: str = "cpu", **settings: Any) -> Result:
    """Run the whole analysis. Keywords are the fields of Options, and those of `read`.

    The model follows GPMelt (Le Sueur, Rattray and Savitski 2024, PLOS Comput Biol e1011632).

    >>> result = fit(simulate(300).table, lengthscales=2)
    >>> result.hits[["id", "q_value", "delta_tm"]]
    """
    return analyse(*_resolved(data, settings), device=device)


def advise(data: Data | Experiment, **settings: Any) -> advice.Advice:
    """Recommend lengthscales and output-scales, from a sample of IDs. Keywords are as for `fit`.

    >>> print(advise(simulate(300).table).sentence)
    """
    return advice.advise(*_resolved(data, settings))


def biology(result: Result, sets: Files = ()) -> Biology:
    """What the hits have in common. `sets` are GMT, GAF, ComplexTAB or UniProt files.

    >>> biology(result).enrichment.query("representative")
    """
    return ask_biology(result, read_set_files(_paths(sets)))


def annotation(result: Result, sets: Files = ()) -> Annotation:
    """The gene and the sets of each ID.

    >>> annotation(result).members("GO molecular function", "GO:0004672")
    """
    return annotate(result.fits, read_set_files(_paths(sets)))


def _paths(files: Files) -> list[Path]:
    return [Path(file) for file in ([files] if isinstance(files, str | PathLike) else files)]


def _resolved(data: Data | Experiment, settings: dict[str, Any]) -> tuple[Experiment, Options]:
    names = {option.name for option in fields(Options)}
    options = Options(**{name: settings.pop(name) for name in names & settings.keys()})
    if isinstance(data, Experiment) and settings:
        raise TypeError(f"An Experiment is already read, so {', '.join(settings)} cannot apply.")
    experiment = data if isinstance(data, Experiment) else read(data, **settings)
    return experiment, options
