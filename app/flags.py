"""Options and reading choices as command-line flags, and back again."""

import argparse
import csv
import io
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import Field, fields
from typing import Any

from meltscope.model.options import Options
from meltscope.model.tables.reading import Reading


def add_flags(parser: argparse.ArgumentParser, title: str, kind: type[Options | Reading]) -> None:
    group = parser.add_argument_group(title)
    for option in fields(kind):
        group.add_argument(_flag(option), **_behaviour(option))


def values_of(kind: type[Options | Reading], arguments: argparse.Namespace) -> dict[str, Any]:
    return {option.name: getattr(arguments, option.name) for option in fields(kind)}


def fit_command(
    files: Sequence[str], options: Options, reading: Reading, design: str | None = None
) -> str:
    """The shell command that gives this analysis. It names only what differs from the defaults."""
    names = [f"./{name}" if name.startswith("-") else name for name in files]
    words = ["meltscope", "fit", *names, "--out", "results"]
    if design:
        words += ["--design", design]
    return shlex.join([*words, *_words(reading), *_words(options)])


def _flag(option: Field[Any]) -> str:
    return f"--{option.name.replace('_', '-')}"


def _behaviour(option: Field[Any]) -> dict[str, Any]:
    kind, text = option.metadata["kind"], option.metadata["help"].replace("%", "%%")
    if kind is bool:
        return {"action": "store_true", "help": text}
    if option.metadata.get("many"):
        items = {"type": _split, "default": [], "metavar": "A,B,..."}
        if kind is tuple:
            return items | {"action": "append", "help": f"{text} Can be repeated."}
        return items | {"action": "extend", "help": text}
    choices = option.metadata.get("choices")
    return {
        "type": kind,
        "choices": choices,
        "metavar": None if choices else "NAME" if kind is str else "N",
        "default": option.default,
        "help": text if option.default is None else f"{text} Default: {option.default}.",
    }


def _words(settings: Options | Reading) -> Iterator[str]:
    for option in fields(settings):
        value, kind = getattr(settings, option.name), option.metadata["kind"]
        if value == option.default:
            continue
        if kind is bool:
            yield _flag(option)
            continue
        lists = value if kind is tuple else [value]
        for text in map(_join, lists) if option.metadata.get("many") else [str(value)]:
            # A value such as "-drug" would pass for a flag if it stood alone.
            yield from [f"{_flag(option)}={text}"] if text[:1] == "-" else [_flag(option), text]


def _split(text: str) -> list[str]:
    """Commas separate, as in a CSV file: quote a name that holds one."""
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True))]


def _join(names: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(names)
    return line.getvalue().removesuffix("\r\n")
