"""Options and reading choices as command-line flags."""

import argparse
import csv
from dataclasses import Field, fields
from typing import Any

from meltscope.model.core.options import Options, flag_of
from meltscope.model.read.choices import Reading


def add_flags(parser: argparse.ArgumentParser, title: str, kind: type[Options | Reading]) -> None:
    group = parser.add_argument_group(title)
    for option in fields(kind):
        group.add_argument(flag_of(option), **_behaviour(option))


def values_of(kind: type[Options | Reading], arguments: argparse.Namespace) -> dict[str, Any]:
    return {option.name: getattr(arguments, option.name) for option in fields(kind)}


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
    metavar = option.metadata.get("metavar", "NAME" if kind is str else "N")
    return {
        "type": kind,
        "choices": choices,
        "metavar": None if choices else metavar,
        "default": option.default,
        "help": text if option.default is None else f"{text} Default: {option.default}.",
    }


def _split(text: str) -> list[str]:
    """Commas separate, as in a CSV file: quote a name that holds one."""
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True))]
