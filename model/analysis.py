"""The analysis of any assay. The dashboard, the command line and the Python API all run this."""

from collections.abc import Callable
from dataclasses import replace

from meltscope.model.annotation.gene_names import with_gene_names
from meltscope.model.assays.registry import assay_of
from meltscope.model.compute.batches import MapBatches, Work, in_this_process
from meltscope.model.compute.progress_bar import map_with_bar
from meltscope.model.compute.workers import Compute, cost_of_fit
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.findings import UnsoundExperiment, stopping
from meltscope.model.core.options import Options
from meltscope.model.core.result import Result
from meltscope.model.quality.frequent_hitters import is_screen, with_screen_columns


def analyse(
    experiment: Experiment,
    options: Options,
    *,
    map_batches: MapBatches = in_this_process,
    device: str = "cpu",
    on_fits: Callable[[Result], None] | None = None,
) -> Result:
    """Check the experiment, then take its assay's steps. `on_fits` may be given an early result."""
    assay = assay_of(experiment)
    options, pairs = assay.comparisons(experiment, options)

    findings = assay.findings(experiment, options)
    if stopping(findings) and not options.ignore_findings:
        raise UnsoundExperiment(findings)

    def show_fits(result: Result) -> None:
        if on_fits:
            on_fits(replace(result, findings=findings))

    named = replace(experiment, annotations=with_gene_names(experiment.annotations))
    result = assay.analyse(named, options, pairs, Work(map_batches, device), show_fits)
    if is_screen(result):
        result = replace(result, comparisons=with_screen_columns(result.comparisons))
    return replace(result, findings=(*findings, *result.findings))


def analyse_with_bar(
    experiment: Experiment, options: Options, compute: Compute, shown: bool | None = None
) -> Result:
    """For a caller who waits, on workers that last as long as the analysis."""
    # This refuses bad options at once, and workers that are forked then share its imports.
    assay_of(experiment).comparisons(experiment, options)
    cost = cost_of_fit(len(experiment.measurements), options)
    with map_with_bar(compute, cost, shown) as map_batches:
        return analyse(experiment, options, map_batches=map_batches, device=compute.device)
