"""The analysis, step by step. The dashboard, the command line and the Python API all run this."""

from collections.abc import Callable
from dataclasses import replace

from meltscope.model.annotation.gene_names import with_gene_names
from meltscope.model.assay import assay_of, findings_of
from meltscope.model.compute.batches import MapBatches, Work, in_this_process
from meltscope.model.compute.progress_bar import map_with_bar
from meltscope.model.compute.workers import Compute, cost_of_fit
from meltscope.model.core.conditions import Pair, compared_pairs
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.findings import UnsoundExperiment, stopping
from meltscope.model.core.options import Options
from meltscope.model.core.result import Result
from meltscope.model.prepare.preparation import prepare, select
from meltscope.model.prepare.selection import is_excluded, is_selected
from meltscope.model.prepare.swap import joined_swaps, pairs_to_swap
from meltscope.model.quality.detection import one_sided_detections


def analyse(
    experiment: Experiment,
    options: Options,
    *,
    map_batches: MapBatches = in_this_process,
    device: str = "cpu",
    on_fits: Callable[[Result], None] | None = None,
) -> Result:
    """The steps of docs/method.md. `on_fits` is given the result before anything is compared."""
    assay = assay_of(experiment)
    assay.check_options(experiment.levels, options)
    pairs = compared_pairs(experiment.conditions, options)
    if pairs and not options.pairs:
        options = replace(options, control=pairs[0][1])

    findings = findings_of(experiment, options)
    if stopping(findings) and not options.ignore_findings:
        raise UnsoundExperiment(findings)

    selected = select(experiment.measurements, experiment.levels, options)
    named = replace(experiment, annotations=with_gene_names(experiment.annotations))
    work = Work(map_batches, device)

    def fit_and_compare(pairs: list[Pair], work: Work, *, is_shown: bool = True) -> Result:
        prepared = prepare(selected, options, pairs)  # Normalise, remove hidden factors, scale.
        fitting, comparing = work.split(*assay.durations(prepared.curves, options))
        result, fitted = assay.fit(prepared, named, options, fitting)
        result = replace(assay.flag_outliers(result), findings=findings)
        if on_fits and is_shown:
            on_fits(result)
        result = assay.compare(result, fitted, pairs, comparing) if len(fitted) else result
        return assay.flag_cautions(result, experiment)

    if options.swap:
        swapped = pairs_to_swap(selected.take(is_selected(selected)), pairs)
        parts = zip(swapped, work.split(*[1] * len(swapped)), strict=True)
        results = [
            fit_and_compare([pair], part, is_shown=pair == swapped[0]) for pair, part in parts
        ]
        return joined_swaps(results, swapped, pairs)
    detections = one_sided_detections(selected.take(~is_excluded(selected)), pairs)
    return replace(fit_and_compare(pairs, work), detections=detections)


def analyse_with_bar(
    experiment: Experiment, options: Options, compute: Compute, shown: bool | None = None
) -> Result:
    """For a caller who waits, on workers that last as long as the analysis."""
    assay_of(experiment)  # Workers that are forked then share its imports.
    cost = cost_of_fit(len(experiment.measurements), options)
    with map_with_bar(compute, cost, shown) as map_batches:
        return analyse(experiment, options, map_batches=map_batches, device=compute.device)
