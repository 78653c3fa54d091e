"""The analysis, step by step. The dashboard, the command line and the Python API all run this."""

from collections.abc import Callable
from dataclasses import replace

from meltscope.model.compute.batches import MapBatches, in_this_process
from meltscope.model.core.conditions import Pair, compared_pairs
from meltscope.model.core.curves import Curves
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.options import Options
from meltscope.model.core.result import Result, is_fitted
from meltscope.model.gp.fit import check_levels
from meltscope.model.gp.trees import Runner
from meltscope.model.melting.comparisons import comparison_table
from meltscope.model.melting.effects import melting_points
from meltscope.model.melting.outliers import with_outlier_rule
from meltscope.model.melting.study import Study
from meltscope.model.melting.summary import summarise
from meltscope.model.prepare.preparation import prepare, select


def analyse(
    experiment: Experiment,
    options: Options,
    *,
    map_batches: MapBatches = in_this_process,
    device: str = "cpu",
    on_fits: Callable[[Result], None] | None = None,
) -> Result:
    """`on_fits` is given the result as soon as it has fits, before anything is compared."""
    check_levels(experiment.levels, options)
    pairs = compared_pairs(experiment.conditions, options)
    if pairs and not options.pairs:
        options = replace(options, control=pairs[0][1])
    pairs = pairs[:1] if options.swap else pairs
    study = Study(options, Runner(map_batches, device))

    prepared = prepare(select(experiment.measurements, experiment.levels, options), options, pairs)
    fitted = study.fit(prepared.curves(options.scaling))
    result = replace(
        summarise(prepared, fitted, experiment.annotations, options), state=study.state
    )
    result = with_outlier_rule(result, options.outlier_rule, options.outlier_cut)
    if on_fits:
        on_fits(result)

    succeeded = is_fitted(result.replicates)[prepared.usable]
    if succeeded.any():
        result = _compare(result, study, fitted.take(succeeded), pairs)
    return replace(result, notes=(*result.notes, *study.notes), state=result.state | study.state)


def _compare(result: Result, study: Study, fitted: Curves, pairs: list[Pair]) -> Result:
    whole, tester = study.whole_ids(fitted)
    result = replace(result, melting_points=melting_points(whole, study.options, study.runner))
    if not pairs:
        return result
    tables = [tester.compare(whole, pairs, [])]
    if found := study.single_parts(fitted):
        parts, tester = found
        tables.append(tester.compare(parts, pairs, result.extra_levels))
    ids = fitted.firsts["id"].astype(str)
    return replace(result, comparisons=comparison_table(tables, ids, pairs, result.extra_levels))


def stage_shares(options: Options) -> dict[str, float]:
    """Roughly how the time divides between the stages, in their order."""
    shares = {"Fitting": 1, "Measuring effects": 0.1}
    if options.method == "gpmelt":
        return shares | {"Drawing the null": options.null_samples}
    learning = 0.4 * bool(options.null_samples)
    return shares | {
        "Learning from all IDs": learning,
        "Drawing the null": 0.08 * options.null_samples,
    }
