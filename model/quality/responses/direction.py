"""Dose series whose doses were entered from the wrong end.

The proteins that clearly follow the dose do so in the same direction in every replicate, and
mostly at every temperature. Without a second series there is only a hint: most ligands stabilise.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import bdtrc

from meltscope.model.core.arrays import ratio, row_mean, row_median
from meltscope.model.core.findings import Finding, Sample
from meltscope.model.core.response_profiles import ResponseProfiles
from meltscope.model.quality.evidence import Evidence

_FEWEST_DOSES = 4
_CLEAR = 5.0  # A trend, in units of the median ID's.
_STEADY = 0.7  # Its correlation with the doses' order.
_LEAST_TREND = 0.01
_MAJORITY = 4  # Times as many IDs against as for.
_LIKELY, _SURE = 2e-3, 1e-6
_REMEDY = "Check the order of its doses, and reverse them in the design."


def reversed_doses(evidence: Evidence) -> Iterator[Finding]:
    profiles = evidence.responses
    temperatures = profiles.axes.groupby("temperature", dropna=False).indices
    series = list(temperatures.values())
    for compound, own in evidence.sound_runs.groupby("condition"):
        runs = list(own.index)
        signs = np.array([[_directions(profiles, run, steps) for steps in series] for run in runs])
        found = list(_among_replicates(profiles, runs, signs))
        found = found or list(_relative_to_top_dose(profiles, runs))
        if not found:
            for run, of_run in zip(runs, signs, strict=True):
                found += _among_temperatures(profiles, run, series, of_run)
        yield from found or _mostly_falling(str(compound), signs)


def _directions(profiles: ResponseProfiles, run: int, steps: np.ndarray) -> np.ndarray:
    """For each ID, 1 if it clearly rises with the dose, -1 if it clearly falls, and otherwise 0."""
    steps = steps[profiles.counts[run, steps] > 0]
    if len(steps) < _FEWEST_DOSES:
        return np.zeros(profiles.values.shape[1], int)
    changes, order = profiles.changes[run][:, steps], np.linspace(-1, 1, len(steps))
    trends = changes @ order / np.linalg.norm(order)
    is_steady = np.abs(ratio(trends, np.sqrt(len(steps) * row_mean(changes**2)))) > _STEADY
    is_clear = np.abs(trends) > _CLEAR * np.fmax(row_median(np.abs(trends)), _LEAST_TREND)
    return np.where(is_steady & is_clear, np.sign(trends), 0).astype(int)


def _chance(against: int, others: int) -> float:
    """A coin's chance of so many against, if they are a large majority."""
    is_majority = against > _MAJORITY * others
    return float(bdtrc(against - 1, against + others, 0.5)) if is_majority else 1


def _contrary(signs: np.ndarray) -> list[tuple[int, int, int]]:
    """Of (units, temperatures, IDs): the units that go against the rest, each with its IDs that go
    against and with them. If all do, it is those in which most IDs fall."""
    found = []
    for at, own in enumerate(signs):
        votes = (own * np.sign(signs.sum(axis=0) - own)).sum(axis=0)
        found.append((at, int((votes < 0).sum()), int((votes > 0).sum())))
    contrary = [each for each in found if _chance(*each[1:]) < _LIKELY]
    if len(contrary) < len(signs):
        return contrary
    rises = (signs * (signs.sum(axis=0) != signs)).sum(axis=(1, 2))
    return [contrary[at] for at in np.argsort(-rises, kind="stable")[len(signs) // 2 :]]


def _among_replicates(
    profiles: ResponseProfiles, runs: list[int], signs: np.ndarray
) -> Iterator[Finding]:
    for at, against, along in _contrary(signs):
        cause = f"{profiles.name(runs[at])}: {_how_many(against, along)} the other replicates."
        if len(runs) == 2:
            cause += " Either may be reversed; this is the one in which more proteins fall."
        is_sure = _chance(against, along) < _SURE
        samples = profiles.samples_of(runs[at])
        yield Finding("reversed", "stop" if is_sure else "warning", cause, _REMEDY, samples)


def _relative_to_top_dose(profiles: ResponseProfiles, runs: list[int]) -> Iterator[Finding]:
    for run in runs:
        doses = profiles.axes["dose"][profiles.counts[run] > 0]
        references = profiles.axes["dose"][profiles.is_reference[run]]
        if set(references) == {doses.max()} and doses.min() == 0:
            cause = (
                f"{profiles.name(run)}: the values are ratios to the highest dose. That reference "
                "is usually the vehicle."
            )
            yield Finding("reversed", "warning", cause, _REMEDY, profiles.samples_of(run))


def _among_temperatures(
    profiles: ResponseProfiles, run: int, series: list[np.ndarray], signs: np.ndarray
) -> Iterator[Finding]:
    for at, against, along in _contrary(signs[:, None]):
        measured = series[at][profiles.counts[run, series[at]] > 0]
        samples: tuple[Sample, ...] = tuple(profiles.sample(run, step) for step in measured)
        where = f"{profiles.name(run)}, {samples[0][2]} °C"
        cause = f"{where}: {_how_many(against, along)} the other temperatures."
        yield Finding("reversed", "warning", cause, _REMEDY, samples)


def _how_many(against: int, along: int) -> str:
    return f"{against:,} of {against + along:,} clear responses run the other way than in"


def _mostly_falling(compound: str, signs: np.ndarray) -> Iterator[Finding]:
    """Of the IDs that respond in two series, if there are two."""
    votes = signs.sum(axis=(0, 1))
    least = min(2, len(signs) * signs.shape[1])
    falling, rising = int((votes <= -least).sum()), int((votes >= least).sum())
    if _chance(falling, rising) < _LIKELY:
        yield Finding(
            "reversed",
            "warning",
            f"{falling:,} proteins clearly fall with the dose of {compound}, and {rising:,} rise. "
            "Most ligands stabilise their targets.",
            "Unless you expect that, check that the doses are not in reverse order.",
        )
