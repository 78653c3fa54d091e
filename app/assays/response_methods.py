"""What an analysis of a dose series or a ratio assay did, in sentences for a paper."""

from meltscope.app.assays import earlier_response_methods as earlier
from meltscope.app.assays.common_methods import HITS, NOT_TESTED, opening
from meltscope.app.figures.sample_axis import has_doses, has_temperatures
from meltscope.model.core.names import counted
from meltscope.model.core.result import Result

EARLIER_MODEL = "response-1"
# The random terms that a design may have, by the first word of their keys.
_TERMS = {
    "batch": "batches",
    "replicate": "replicates",
    "plex": "bridged plexes",
    "dose": "doses",
    "culture": "cultures",
}


def of_doses(result: Result) -> list[str]:
    if result.model == EARLIER_MODEL:
        return earlier.of_doses(result)
    where = " at each temperature" if has_temperatures(result.samples) else ""
    design = [
        f"Each dose series had a free level{where}.",
        "The response was a Hill curve or a biphasic curve, summed over a grid of shapes.",
    ]
    return _steps(result, design, _dose_effects(result))


def of_ratios(result: Result) -> list[str]:
    if result.model == EARLIER_MODEL:
        return earlier.of_ratios(result)
    where, effect = "", "The change is the posterior mean."
    if has_temperatures(result.samples):
        where = " at each temperature"
        effect = (
            "The change is the posterior mean at the temperature where its interval stays "
            "furthest from zero."
        )
    design = [f"Each plex had a free level{where}."]
    samples = result.samples
    if (samples.groupby("block")["plex"].nunique() > 1).any() or samples["plex"].nunique() < 2:
        design = [f"The samples shared one free level{where}."]
    return _steps(result, design, [effect])


def _steps(result: Result, design: list[str], effects: list[str]) -> list[str]:
    over_temperature, intervals = [], ["Intervals are 95% posterior intervals."]
    if has_temperatures(result.samples):
        over_temperature = [
            "The size of the change had a Gaussian process prior over temperature, with a constant "
            "and a squared-exponential part."
        ]
        effects = [
            *effects,
            "The change at the lowest temperature was taken as one of abundance, and the largest "
            "difference from it as one of stability.",
        ]
        intervals.append(
            "Those of the change and of stability allow for the choice of temperature by "
            "Bonferroni’s rule, so they are wider than the drawn band."
        )
    return [
        *opening(result),
        _normalisation(result),
        "Each protein was fitted by a linear mixed model.",
        *design,
        *over_temperature,
        *_random_terms(result),
        *_noise(result),
        *_test(result),
        *effects,
        *intervals,
    ]


def _normalisation(result: Result) -> str:
    if not result.was_normalised:
        return "Values were log2-transformed and not normalised."
    return (
        "Values were log2-transformed, and each sample was normalised by an offset that was "
        "anchored on the proteins that do not respond."
    )


def _random_terms(result: Result) -> list[str]:
    """Only those that this design has."""
    keys = {key for errors in result.state.errors for key in errors.sizes}
    steps = []
    if terms := [words for name, words in _TERMS.items() if f"{name} level" in keys]:
        steps.append(f"There were random terms for {_joined(terms)}.")
    if curves := [words for name, words in _TERMS.items() if f"{name} curve" in keys]:
        along = "temperature" if has_temperatures(result.samples) else "the log of the dose"
        steps.append(
            f"{_joined(curves).capitalize()} each departed from the others by a Gaussian process "
            f"over {along}, with a learned lengthscale."
        )
    if most := max(len(errors.factors) for errors in result.state.errors):
        factors = counted(most, "hidden factor")
        if len(result.state.errors) > 1:
            factors = f"up to {factors} per comparison"
        steps.append(
            f"The model allowed for {factors}. These are patterns over the samples that many "
            "proteins share, each by a random amount."
        )
    if steps:
        steps.append("The sizes of these terms were learned from all proteins, if they sufficed.")
    return steps


def _joined(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _noise(result: Result) -> list[str]:
    steps = [
        "Noise variances were moderated by a prior, learned from all proteins if they sufficed "
        "[limma]."
    ]
    if result.options.is_per_node("replicate"):
        steps.append(
            "The noise was a scale mixture of normal distributions, whose heavy tails gave wild "
            "points and stray series less weight."
        )
    return steps


def _test(result: Result) -> list[str]:
    if not result.comparisons["p_value"].count():
        return [NOT_TESTED]
    kinds = "a change against no change or a wild value"
    if has_doses(result.samples):
        kinds = (
            "a monotonic or biphasic response against no change, a wild value or precipitation at "
            "the top dose"
        )
    steps = [
        f"The statistic was the log Bayes factor of {kinds}.",
        "The share of each kind of change was learned for each comparison.",
        "P-values came from simulated proteins without a response, which were fitted in the same "
        f"way (seed {result.options.seed}).",
        "Beyond their highest statistics, the tail was extrapolated.",
    ]
    if least := result.options.min_effect:
        steps.append(
            f"Each change was also tested for exceeding {least:g} in log2, and the larger of the "
            "two p-values was kept."
        )
    return [*steps, HITS]


def _dose_effects(result: Result) -> list[str]:
    peak = onset = ""
    if has_temperatures(result.samples):
        peak = ", at the temperature where an interval stays furthest from zero"
        onset = ", at the coolest temperature where the response is clear"
    return [
        f"The change is the posterior mean at the top dose{peak}.",
        f"The pEC50 of a monotonic response is the posterior median of a Hill curve{onset}.",
        "Its interval was widened for doubt about the curve’s shape.",
        "Beyond the doses it is a bound.",
    ]
