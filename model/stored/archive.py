"""A result as a file: the archive of a data set, which the dashboard exports and imports.

record.json            the data set
experiments/ID.zip     what its files were read into
runs/ID/               an analysis: record.json and result.zip
sets/                  files of sets
uploads/, design/      the original files. Only the dashboard's export has them
"""

import io
import re
import time
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.result import Origin, Result
from meltscope.model.stored.encoding import (
    RECORD,
    decode_record,
    encode_record,
    pack_bundle,
    unpack_bundle,
)
from meltscope.model.stored.inputs import is_file_name
from meltscope.model.stored.records import (
    ID_PATTERN,
    AnalysisRecord,
    DatasetRecord,
    DesignTable,
    Summary,
    new_id,
)

SUFFIX = ".meltscope"
ANALYSIS_FILE = f"analysis{SUFFIX}"
ANALYSES_FOLDER, EXPERIMENTS_FOLDER, SETS_FOLDER = "runs", "experiments", "sets"
RESULT = "result.zip"
PROJECT_RECORD = "project.json"  # Only in the archive of a whole project.
_ANALYSIS_RECORD = re.compile(rf"{ANALYSES_FOLDER}/{ID_PATTERN}/{RECORD}")


def save(result: Result, path: Path) -> Path:
    if result.origin is None:
        raise InputError("Only a result from api.fit or api.load can be saved.")
    path = _file_at(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        pack(file, result, result.origin)
    return path


def load(path: Path) -> Result:
    """The newest finished analysis, but a check of chance only if there is no other."""
    path = _file_at(path)
    if not path.is_file():
        raise InputError(f"There is no {path}. Give a {SUFFIX} file, or a folder of results.")
    try:
        with zipfile.ZipFile(path) as archive:
            return _unpack(archive)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (MemoryError, PermissionError):
        raise
    except Exception as error:  # Damage can surface as almost any error.
        raise InputError(f"{path} was not saved by Meltscope, or it is damaged.") from error


def pack(file: IO[bytes], result: Result, origin: Origin) -> None:
    """A data set with this one analysis."""
    version, folder = new_id(), f"{ANALYSES_FOLDER}/{new_id()}"
    dataset, analysis = _records(result, origin, version)
    bundles: dict[str, Experiment | Result] = {
        f"{EXPERIMENTS_FOLDER}/{version}.zip": origin.experiment,
        f"{folder}/{RESULT}": result,
    }
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(RECORD, encode_record(dataset))
        archive.writestr(f"{folder}/{RECORD}", encode_record(analysis))
        for name, bundle in bundles.items():
            with archive.open(name, "w", force_zip64=True) as member:
                pack_bundle(member, bundle)
        for name, content in origin.sets.items():
            archive.writestr(f"{SETS_FOLDER}/{_importable(name)}", content)


def origin_from(
    dataset: DatasetRecord, analysis: AnalysisRecord, experiment: Experiment, sets: dict[str, bytes]
) -> Origin:
    return Origin(
        experiment=experiment,
        title=dataset.name,
        files=analysis.files,
        checksums=analysis.checksums,
        command=analysis.command,
        design=None if analysis.design is None else analysis.design.frame(),
        choices=analysis.choices,
        simulated=dataset.was_simulated(analysis.experiment),
        sets=sets,
        are_complexes=dataset.are_complexes,
        taxon=dataset.taxon,
        material=dataset.material,
        cell_line=dataset.cell_line,
    )


def _file_at(path: Path) -> Path:
    path = path.expanduser()
    return path / ANALYSIS_FILE if path.is_dir() else path


def _importable(name: str) -> str:
    return name if is_file_name(name) else "_" + quote(name, safe="")[-200:]


def _records(result: Result, origin: Origin, version: str) -> tuple[DatasetRecord, AnalysisRecord]:
    summary, now = Summary.of(origin.experiment), time.time()
    reading: dict[str, Any] = {
        "experiment": version,
        "design": DesignTable.of(origin.design),
        "choices": origin.choices,
        "checksums": origin.checksums,
    }
    dataset = DatasetRecord(
        name=origin.title,
        simulated=origin.simulated,
        summary=summary,
        absent_files=origin.files,
        are_complexes={_importable(name): said for name, said in origin.are_complexes.items()},
        taxon=origin.taxon,
        material=origin.material,
        cell_line=origin.cell_line,
        **reading,
    )
    analysis = AnalysisRecord(
        name="Analysis 1",
        options=result.options,
        command=origin.command,
        files=origin.files,
        points=summary.points,
        state="done",
        submitted=now,
        finished=now,
        **reading,
    )
    return dataset, analysis


def _unpack(archive: zipfile.ZipFile) -> Result:
    if PROJECT_RECORD in archive.namelist():
        raise InputError("This is a whole project. Import it in the dashboard.")
    dataset, names = decode_record(archive.read(RECORD), DatasetRecord), archive.namelist()
    analyses = {
        name.removesuffix(RECORD): decode_record(archive.read(name), AnalysisRecord)
        for name in filter(_ANALYSIS_RECORD.fullmatch, names)
    }
    finished = [folder for folder, record in analyses.items() if record.state == "done"]
    if not finished:
        raise InputError("This data set has no finished analysis. Fit it, and export it again.")
    folder = max(finished, key=lambda x: (not analyses[x].options.swap, analyses[x].created))
    analysis = analyses[folder]
    result = unpack_bundle(io.BytesIO(archive.read(folder + RESULT)), Result)
    experiment = unpack_bundle(
        io.BytesIO(archive.read(f"{EXPERIMENTS_FOLDER}/{analysis.experiment}.zip")), Experiment
    )
    sets = {
        name.removeprefix(f"{SETS_FOLDER}/"): archive.read(name)
        for name in names
        if name.startswith(f"{SETS_FOLDER}/") and not name.endswith("/")
    }
    return replace(result, origin=origin_from(dataset, analysis, experiment, sets))
