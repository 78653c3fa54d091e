"""What is recorded of the files that an analysis was read from."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path

from meltscope.model.assays.registry import title_of
from meltscope.model.core.conditions import CONTROL_WORDS, guess_control
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.names import listed, words
from meltscope.model.core.result import Origin
from meltscope.model.read.choices import Reading
from meltscope.model.read.files.containers import distinct_names

_MOST_NAMED = 3
_SAYS_NOTHING = re.compile(
    r"\d+|.|drug|compound|cpd|treat(ed|ment)?|inhibitor|ligand|sample|cond(ition)?|group|test|"
    r"exp(eriment)?|high|low|mid|dose|before|after|pre|post|with(out)?|plus|minus|yes|no|[nuμm]m"
)


def origin_of(
    experiment: Experiment, files: Sequence[Path], design: object, reading: Reading
) -> Origin:
    """Of an experiment that has just been read. `design` is a file, a table or None."""
    sizes = {name: path.stat().st_size for name, path in by_name(files).items()}
    design_file = [Path(design)] if isinstance(design, str | Path) else []
    return Origin(
        experiment=experiment,
        title=title_of_files(sizes) if sizes else Origin.title,
        files=tuple(sizes),
        checksums=checksums([*files, *design_file]),
        design=None if design is None else experiment.design,
        choices={
            choice.name: value
            for choice in fields(reading)
            if (value := getattr(reading, choice.name)) != choice.default
        },
    )


def by_name(files: Sequence[Path]) -> dict[str, Path]:
    """Namesakes are told apart by their folders, as a design does."""
    once = list({path.absolute(): path for path in files}.values())
    return dict(zip(distinct_names(once), once, strict=True))


def checksums(files: Sequence[Path]) -> dict[str, str]:
    """SHA-256, by name. A pipe has none, because it can be read only once."""
    digests = {}
    for name, path in sorted(by_name(files).items()):
        if path.is_file():
            with path.open("rb") as file:
                digests[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests


def title_of_files(sizes: Mapping[str, int]) -> str:
    """After the largest file of the commonest type, which is not the sample sheet."""
    types = Counter(Path(name).suffix for name in sizes)
    main = max(sizes, key=lambda name: (types[Path(name).suffix], sizes[name]))
    return _title_after(main, len(sizes))


def is_title_of_files(title: str, names: Sequence[str]) -> bool:
    return any(title == _title_after(name, len(names)) for name in names)


def _title_after(name: str, count: int) -> str:
    return Path(name).stem + (f" and {count - 1} more" if count > 1 else "")


def title_of_contents(experiment: Experiment) -> str | None:
    """Such as "panobinostat, 2D-TPP". None if the conditions say nothing."""
    control = None if experiment.has_doses else guess_control(experiment.conditions)
    treated = [name for name in experiment.conditions if name != control]
    if len(treated) > _MOST_NAMED or not any(map(is_telling, treated)):
        return None
    assay = title_of(experiment)
    return f"{listed(treated)}, {assay[0].lower()}{assay[1:]}"


def is_telling(condition: str) -> bool:
    rest = CONTROL_WORDS.sub("", condition.casefold())
    return not all(map(_SAYS_NOTHING.fullmatch, words(rest)))


def is_file_name(name: str) -> bool:
    """Whether a data set can keep a file under this name."""
    plain = name.isprintable() and not set(name) & set("/\\:") and not name.startswith(".")
    return plain and 0 < len(name.encode()) <= 240
