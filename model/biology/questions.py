"""Ask every question. The page, the command line and the Python API all run this."""

from collections.abc import Sequence

from meltscope.model.annotation.matching import annotate
from meltscope.model.annotation.sets import Collection
from meltscope.model.biology.answers import Biology
from meltscope.model.biology.coverage import coverage_notes
from meltscope.model.core.result import Result


def ask_biology(result: Result, uploaded: Sequence[Collection] = ()) -> Biology:
    annotation = annotate(result.fits, uploaded)
    return Biology(
        annotation=annotation.proteins[["gene", "sets"]].reset_index(),
        sources=annotation.sources,
        notes={
            "annotation": coverage_notes(annotation),
        },
    )
