"""Get one protein for a page: its stored fit, or a refit under other options."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from meltscope.app.dataset import Dataset
from meltscope.app.pages.place import result_of
from meltscope.app.run import Run
from meltscope.model.options import Options

if TYPE_CHECKING:
    from meltscope.model.protein import Protein


def open_protein(source: Dataset | Run, id: str, options: Options) -> Protein:
    # Here and not at the top: it imports torch, which the first page must not wait for.
    from meltscope.model.protein import Protein

    if isinstance(source, Run) and options == (result := result_of(source)).options:
        return Protein.from_result(result, id)
    return _preview(source, source.record["experiment"], id, options)


@lru_cache(maxsize=16)
def _preview(source: Dataset | Run, _version: str, id: str, options: Options) -> Protein:
    """Remembered, so that switching levels or views does not fit again."""
    from meltscope.model.protein import Protein

    result = source.result if isinstance(source, Run) else None
    return Protein.preview(source.experiment, options, id, result)
