"""An analysis's annotation and its answers to the questions of biology, as pages reach them."""

import threading
import weakref

from meltscope.app.jobs import client as jobs
from meltscope.app.store.analysis import Analysis, Task
from meltscope.app.store.set_files import SetFiles
from meltscope.app.store.workspace import current_workspace
from meltscope.app.ui.navigation import result_of
from meltscope.model.annotation.matching import Annotation, annotate
from meltscope.model.biology.answers import Biology
from meltscope.model.core.errors import InputError

_annotations: dict[int, tuple[dict[str, str], Annotation]] = {}
_annotating = threading.Lock()


def set_files(analysis: Analysis) -> SetFiles:
    return SetFiles(current_workspace().dataset(analysis.dataset_id))


def annotation_of(analysis: Analysis) -> Annotation:
    """Kept for as long as the workspace keeps the result in memory. Do not change it."""
    result, files = result_of(analysis), set_files(analysis)
    with _annotating:
        digests, kept = files.digests(), _annotations.get(id(result))
        if kept is None or kept[0] != digests:
            _annotations[id(result)] = kept = digests, annotate(result.fits, files.read())
            weakref.finalize(result, _annotations.pop, id(result), None)
        return kept[1]


def biology_task(analysis: Analysis) -> Task | None:
    return jobs.find_task(analysis, "biology", sets=set_files(analysis).digests())


def submit_biology(analysis: Analysis) -> Task:
    return jobs.submit_task(analysis, "biology", sets=set_files(analysis).digests())


def biology_of(analysis: Analysis) -> Biology | None:
    """None until today's method has answered for the present files of sets."""
    task = biology_task(analysis)
    output = task.output if task and not jobs.is_outdated(task) else None
    return Biology(**output) if output else None


def answered(analysis: Analysis) -> Biology:
    """For what can be reached only from the answers."""
    if (biology := biology_of(analysis)) is None:
        raise InputError("These answers are not there yet, or are out of date. Open Biology.")
    return biology
