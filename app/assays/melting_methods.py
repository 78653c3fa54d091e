"""What an analysis of melting curves did, in sentences for a paper."""

from meltscope.app.assays.common_methods import HITS, NOT_TESTED, opening
from meltscope.model.core.result import WHOLE_ID, Result
from meltscope.model.melting.hierarchies import Hierarchy, hierarchy_of_ids

_SCALINGS = {
    "mean": "Each curve was divided by its mean.",
    "median": "Each curve was divided by its median.",
    "geometric-mean": "Each curve was divided by its geometric mean.",
    "fold-change": "Each curve was divided by its value at the lowest temperature.",
    "log": "Values were log-transformed and centred on each protein’s mean.",
    "none": "Curves were not scaled.",
}
_NUISANCE = (
    "Each run was weighted by its own learned noise. Differences that interpolation or shared "
    "point-to-point noise could explain were discounted. "
)
_POOLS = {
    "design": "pooled over proteins with a like design",
    "dataset": "pooled over all proteins",
    "id": "kept apart for each protein",
}


def of_melting_curves(result: Result) -> list[str]:
    parts = (opening, _preparation, _model, _outliers, _test, _effects)
    return [sentence for part in parts for sentence in part(result)]


def _preparation(result: Result) -> list[str]:
    factors = result.factors
    removed = factors.loc[factors["removed"].astype(bool), "factor"].nunique()
    how = (
        "by one factor per replicate and temperature, from a median polish on the proteins that "
        "differ least between conditions."
    )
    if removed:
        steps = [
            f"Replicates were normalised, if their overall levels differed, {how}",
            "Run effects were estimated from the curves’ shapes and by dual probabilistic PCA, "
            f"with the design kept in the model; {removed} hidden "
            f"factor{' was' if removed == 1 else 's were'} removed.",
        ]
    elif result.was_normalised:
        steps = [f"Replicates were normalised {how}"]
    else:
        steps = ["Replicates were not normalised against each other."]
    return [*steps, _SCALINGS[result.options.scaling]]


def _model(result: Result) -> list[str]:
    options = result.options
    lengths = "one lengthscale for all levels"
    if options.lengthscales == 2:
        lengths = "one lengthscale for the replicates and one for the levels above"
    own = [level for level in result.levels if options.is_per_node(level)]
    scales = "and one output-scale per level"
    if own:
        scales = f"one output-scale per {' and per '.join(own)} and one for each other level"
    hierarchy = (
        "Each protein was modelled by a hierarchical Gaussian process "
        f"(protein > {' > '.join(result.levels)})"
    )
    kernels = f"squared-exponential kernels, {lengths}, {scales}."
    if not result.state.has_priors:
        return [
            f"{hierarchy} following GPMelt [gpmelt], with {kernels}",
            "These and the noise variance were fitted by type II maximum likelihood "
            "from several starts.",
        ]
    return [
        f"{hierarchy} that extends GPMelt [gpmelt], with {kernels}",
        "Its mean was a sigmoid fitted to the protein, which each level could shift and reshape, "
        "and its variances followed the signal.",
        "Lengthscales, output-scales and the noise variance were fitted at their posterior mode, "
        "under Student’s t priors learned from all proteins.",
    ]


def _outliers(result: Result) -> list[str]:
    options, flags = result.options, result.replicates["outlier"]
    if not flags.count():
        return []
    rules = {
        "otsu": "Otsu’s threshold on the top tenth of the log output-scales, with a floor, and "
        "sparing replicates that agree with their siblings",
        "paper": "the upper quartile plus 1.5 interquartile ranges",
    }
    rule = rules[options.outlier_rule] if options.outlier_cut is None else "a chosen cut"
    return [
        f"Replicates with a relative output-scale above {result.state.outlier_cut:.2g} ({rule}) "
        f"were flagged as outliers ({flags.sum():,} of {flags.count():,}) and stayed in the fit."
    ]


def _test(result: Result) -> list[str]:
    """It goes by what was learned, because release 0.1.0 gave few IDs GPMelt's test."""
    options, steps = result.options, []
    if not result.comparisons["p_value"].count():
        return [NOT_TESTED]
    learned = result.state.hierarchies.values()
    if result.state.crossed and hierarchy_of_ids(result.levels, options) is Hierarchy.WHOLE_IDS:
        steps.append(
            f"To test a protein, its {result.extra_levels[-1]}s were averaged in each replicate."
        )
    if any(each.comparisons for each in learned):
        steps.append(
            "Conditions were compared by a moderated Bayes factor for an effect against none, "
            "computed from the replicates’ departures from their protein’s curve, with priors on "
            "replicate variances and on effects learned from all proteins. "
            + _NUISANCE
            * any(pair.model for each in learned for pair in each.comparisons)
            + "P-values came from "
            f"importance sampling of the learned null (seed {options.seed})."
        )
    if any(each.gpmelt_null for each in learned):
        fallback = options.method == "moderated"
        draws = f"{options.usual_null_samples:,} draws per protein from the joint model"
        if options.null_samples is None:
            draws += " and near it, with importance weights"
        steps.append(
            ("Where too few proteins had replicates to learn priors from, c" if fallback else "C")
            + "onditions were compared by the likelihood ratio of the fitted model to a joint "
            "model that merges the two [gpmelt] [tracks], against a null of "
            f"{'at least ' * (fallback or options.null_samples is None)}{draws} "
            f"(seed {options.seed}), {_POOLS[options.null_pool]}."
        )
    if (result.comparisons["tested"] != WHOLE_ID).any():
        steps.append(
            f"Each {result.extra_levels[-1]} was also tested on its own, and adjusted apart."
        )
    return [*steps, HITS]


def _effects(result: Result) -> list[str]:
    opened = (
        "For these, the conditions’ output-scale was given a floor, so as not to shrink shifts."
    )
    area = "; the effect size is the area between two such curves" * (not result.comparisons.empty)
    return [
        "The melting point is where a condition’s posterior mean, divided by its value at the "
        f"lowest temperature, first falls to one half{area}.",
        *[opened] * any(x.fit.least_compared_scale for x in result.state.hierarchies.values()),
    ]
