"""The annotation that was fetched from UniProt: a file for each organism, in the data folder.

A file is UniProt's own table, gzipped, under one line that gives its format and its release.
"""

import gzip
import re
import tempfile
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import pandas as pd

from meltscope.model.annotation.identity import identify
from meltscope.model.annotation.recognition import taxon_of
from meltscope.model.annotation.taxa import Release, taxon_in_words
from meltscope.model.core.errors import InputError
from meltscope.model.read.files.containers import open_text
from meltscope.model.read.files.limits import LIMITS

FORMAT = 1
_FIRST_LINE = "# Meltscope annotation, format {}: taxon {}, UniProt release {}, {}"


def path_of(taxon: str, data_dir: Path) -> Path:
    return data_dir / "annotation" / f"uniprot-{taxon}.tsv.gz"


def taxon_of_file(path: Path) -> str:
    return path.name.removeprefix("uniprot-").removesuffix(".tsv.gz")


def files_in(data_dir: Path) -> list[Path]:
    pattern = path_of("*", data_dir)
    return sorted(pattern.parent.glob(pattern.name))


def stamp(path: Path) -> str:
    """It changes whenever the file is replaced."""
    status = path.stat()
    return f"{status.st_mtime_ns} {status.st_size}"


def keep(release: Release, lines: Iterable[str], data_dir: Path) -> Path:
    """An earlier file stays until the new one is whole."""
    path = path_of(release.taxon, data_dir)
    path.parent.mkdir(parents=True, exist_ok=True)
    first = _FIRST_LINE.format(FORMAT, release.taxon, release.name, release.date)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=path.parent) as folder:
        with gzip.open(scratch := Path(folder, path.name), "wt", 6, encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in (first, *lines))
        scratch.replace(path)
    return path


def release_in(first_line: str, name: str) -> Release | None:
    stated = re.match(r"# Meltscope annotation, format (\d+)", first_line)
    if stated and int(stated[1]) > FORMAT:
        raise InputError(f"A later Meltscope stored {name}. Upgrade Meltscope, or fetch it again.")
    found = re.fullmatch(_FIRST_LINE.format(FORMAT, r"(\d+)", "(.*)", r"([\d-]+)"), first_line)
    return Release(*found.groups()) if found else None


def file_for(proteins: pd.DataFrame, data_dir: Path, taxon: str | None = None) -> Path | None:
    """That of the taxon named; or of the one recognised; or one that holds most of the IDs."""
    if taxon:
        if not path_of(taxon, data_dir).exists():
            raise InputError(
                f"{data_dir} has no annotation of {taxon_in_words(taxon)}. Get it with "
                f"“meltscope annotation fetch {taxon}”."
            )
        return path_of(taxon, data_dir)
    if not (paths := files_in(data_dir)):
        return None
    identities = identify(proteins)
    if (recognised := path_of(str(taxon_of(identities)), data_dir)) in paths:
        return recognised
    if identities.organism.is_human:
        return None
    for path in paths:
        entries = _entries(path, stamp(path))
        held = sum(not entries.isdisjoint(each.accessions) for each in identities.spellings)
        if 2 * held > len(proteins):
            return path
    return None


@lru_cache(8)
def _entries(path: Path, _stamp: str) -> frozenset[str]:
    return frozenset(re.findall(r"(?m)^\w+", open_text(path, LIMITS)))
