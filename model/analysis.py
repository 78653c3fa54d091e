"""The analysis, step by step. The dashboard, the command line and the Python API all run this."""

from collections.abc import Callable
from dataclasses import replace

from meltscope.model.annotation.identity import with_gene_names
from meltscope.model.assay import assay_of, findings_of
from meltscope.model.compute.batches import MapBatches, Work, in_this_process
from meltscope.model.core.conditions import compared_pairs
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.findings import UnsoundExperiment, stopping
from meltscope.model.core.options import Options
from meltscope.model.core.result import Result
from meltscope.model.prepare.preparation import prepare, select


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
    pairs = pairs[:1] if options.swap else pairs

    findings = findings_of(experiment, options)
    if stopping(findings) and not options.ignore_findings:
        raise UnsoundExperiment(findings)

    selected = select(experiment.measurements, experiment.levels, options)
    prepared = prepare(selected, options, pairs)  # Normalise, remove hidden factors, scale.
    fitting, comparing = Work(map_batches, device).split(*assay.durations(prepared.curves, options))

    named = replace(experiment, annotations=with_gene_names(experiment.annotations))
    result, fitted = assay.fit(prepared, named, options, fitting)
    result = replace(assay.flag_outliers(result), findings=findings)
    if on_fits:
        on_fits(result)
    return assay.compare(result, fitted, pairs, comparing) if len(fitted) else result
