"""The methods of a dose series or a ratio assay that release 0.2.0 analysed."""

from meltscope.app.assays.common_methods import HITS, NOT_TESTED, opening
from meltscope.app.figures.sample_axis import has_temperatures
from meltscope.model.core.result import Result


def of_doses(result: Result) -> list[str]:
    drifts = " and of their drifts with temperature"
    forms = drifts if has_temperatures(result.samples) else " and slopes"
    model = (
        "In each dose series, a protein’s values were modelled as a level plus a change that "
        f"follows a Hill curve, summed over a grid of EC50s{forms}."
    )
    effects = (
        "The change is the posterior mean at the top dose{}. The pEC50 is the posterior median. "
        "It is given where the change’s interval excludes zero and the Bayes factor favours a "
        "response. Its interval was widened for doubt about the curve’s shape. "
        "It is not given beyond the doses."
    )
    return _steps(result, model, effects)


def of_ratios(result: Result) -> list[str]:
    model = (
        "A protein’s values were modelled as a level, with one for each plex that holds several "
        "conditions, plus a change in the condition."
    )
    return _steps(result, model, "The change is the posterior mean{}.")


def _steps(result: Result, model: str, effects: str) -> list[str]:
    """`effects` has a place for the temperature."""
    over_temperature, kinds, where = [], [], ""
    intervals = "Intervals are 95% posterior intervals."
    if has_temperatures(result.samples):
        intervals += (
            " Where a temperature was chosen for its effect, they were widened by Bonferroni’s "
            "rule, and are wider than the drawn band."
        )
        where = ", at the temperature where its interval stays furthest from zero"
        over_temperature = [
            "Each temperature had its own level, and the changes had a Gaussian process prior over "
            "temperature, with a constant and a squared-exponential part. Each culture "
            "departed from the others by a Gaussian process of its own."
        ]
        kinds = [
            "The change at the lowest temperature was taken as one of abundance, and the largest "
            "difference from it as one of stability."
        ]
    return [
        *opening(result),
        *_preparation(result),
        model,
        *over_temperature,
        *_noise(result),
        *_test(result),
        effects.format(where),
        *kinds,
        intervals,
    ]


def _preparation(result: Result) -> list[str]:
    steps = ["Values were log2-transformed and not normalised."]
    if result.was_normalised:
        steps = [
            "Values were log2-transformed, and each sample was normalised by its median over the "
            "proteins that change least."
        ]
    if factors := result.factors["factor"].nunique():
        steps.append(
            f"Patterns over the samples that many proteins share (up to {factors} per comparison) "
            "were random effects, with a loading for each protein."
        )
    return steps


def _noise(result: Result) -> list[str]:
    steps = [
        "Noise variances were moderated by a prior, learned from all proteins if they sufficed."
    ]
    if result.options.is_per_node("replicate"):
        steps.append("Wild points and stray replicates or plexes were given Student’s t weights.")
    return steps


def _test(result: Result) -> list[str]:
    if not result.comparisons["p_value"].count():
        return [NOT_TESTED]
    draws = "heavy-tailed draws of that null, with the proteins’ own gaps and weights"
    if has_temperatures(result.samples):
        draws = "the proteins’ own errors, with their cultures in random orders"
    return [
        "Each protein was tested by the Bayes factor for a response against the changes that "
        "proteins show without one, which were learned from the experiment. It was capped so that "
        f"no single point could carry it. P-values came from {draws} (seed {result.options.seed}), "
        "with an exponential tail beyond the highest draws.",
        HITS,
    ]
