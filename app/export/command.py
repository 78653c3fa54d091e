"""The shell command that repeats an analysis."""

import csv
import io
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from pathlib import Path

from meltscope.app.export.figure_folder import FigureOrder
from meltscope.app.export.paper import FORMATS, Paper
from meltscope.app.store.analysis import Analysis
from meltscope.app.store.dataset import Dataset
from meltscope.model.core.options import Options, flag_of
from meltscope.model.read.choices import Reading


def stored_command(analysis: Analysis) -> str:
    """Its design.csv is the experiment's design."""
    design = None if analysis.design is None else "design.csv"
    options = result.options if (result := analysis.result) else analysis.options
    files = analysis.record.files or ["table.csv"]  # Python was given a table, and no file.
    command = fit_command(files, options, Reading(**analysis.choices), design)
    material = Dataset(analysis.dataset_path).record.material
    return f"{command} --material {material}" if material else command


def fit_command(
    files: Sequence[str], options: Options, reading: Reading, design: str | None = None
) -> str:
    """The shell command that gives this analysis. It names only what differs from the defaults."""
    names = [f"./{name}" if name.startswith("-") else name for name in files]
    words = ["meltscope", "fit", *names, "--out", "results"]
    if design:
        words += ["--design", design]
    return shlex.join([*words, *_words(reading), *_words(options)])


def biology_flags(
    sets: Sequence[Path | str], complexes: Sequence[Path | str] = (), taxon: str | None = None
) -> str:
    """To append to a command."""
    words = [*(f"--sets={name}" for name in sets), *(f"--complexes={name}" for name in complexes)]
    if taxon:
        words += ["--taxon", taxon]
    return " " + shlex.join(["--also", "biology", *words])


def output_flags(also: Iterable[str], figures: FigureOrder | None) -> str:
    """To append to a command. Biology has its own."""
    words = [word for name in sorted({*also} - {"biology", "figures"}) for word in ("--also", name)]
    if figures:
        words += ["--also", "figures"]
        for names in figures.proteins:
            words += _flag("--figure-proteins", names)
        for size in fields(Paper):
            if (value := getattr(figures.paper, size.name)) != size.default:
                words += [f"--figure-{size.name.replace('_', '-')}", str(value).removesuffix(".0")]
        if figures.format != FORMATS[0]:
            words += ["--figure-format", figures.format]
    return f" {shlex.join(words)}" if words else ""


def _flag(name: str, text: str) -> list[str]:
    """A value such as "-drug" would pass for a flag if it stood alone."""
    return [f"{name}={text}"] if text.startswith("-") else [name, text]


def _words(settings: Options | Reading) -> Iterator[str]:
    for option in fields(settings):
        value, kind = getattr(settings, option.name), option.metadata["kind"]
        if value == option.default:
            continue
        if kind is bool:
            yield flag_of(option)
            continue
        lists = value if kind is tuple else [value]
        for text in map(_join, lists) if option.metadata.get("many") else [str(value)]:
            yield from _flag(flag_of(option), text)


def _join(names: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(names)
    return line.getvalue().removesuffix("\r\n")
