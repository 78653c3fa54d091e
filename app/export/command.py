"""The shell command that repeats an analysis."""

import csv
import io
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path

from meltscope.app.store.analysis import Analysis
from meltscope.model.core.options import Options, flag_of
from meltscope.model.read.choices import Reading


def stored_command(analysis: Analysis) -> str:
    """Its design.csv is the experiment's design."""
    design = None if analysis.design is None else "design.csv"
    options = result.options if (result := analysis.result) else analysis.options
    return fit_command(analysis.record.files, options, Reading(**analysis.choices), design)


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
            # A value such as "-drug" would pass for a flag if it stood alone.
            yield from [f"{flag_of(option)}={text}"] if text[:1] == "-" else [flag_of(option), text]


def _join(names: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(names)
    return line.getvalue().removesuffix("\r\n")
