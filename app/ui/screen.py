"""Which analyses are shown as a screen, and their menu of comparisons."""

from collections.abc import Mapping

from meltscope.model.core.names import counted
from meltscope.model.core.result import Result
from meltscope.model.explore.listing import comparison_names, hit_counts, pairs
from meltscope.model.explore.screen import Screen, screen_of
from meltscope.model.quality.frequent_hitters import LEAST_COMPARISONS


def has_many_comparisons(result: Result) -> bool:
    return len(pairs(result)) >= LEAST_COMPARISONS


def opens_as_screen(result: Result) -> bool:
    """A screen's pages are about hits, so it must have been tested."""
    return has_many_comparisons(result) and bool(result.comparisons["q_value"].count())


def screen_if_any(result: Result) -> Screen | None:
    return screen_of(result) if opens_as_screen(result) else None


def colours_repeat(colours: Mapping[str, str]) -> bool:
    """With so many conditions, a legend cannot tell them apart."""
    return len(set(colours.values())) < len(colours)


def short_names(result: Result) -> list[str]:
    """Of the comparisons. A control that all share is left out."""
    conditions, controls = zip(*pairs(result), strict=True)
    return list(conditions) if len(set(controls)) == 1 else comparison_names(result)


def comparison_menu(result: Result, *, with_hits: bool = False) -> dict[int, str]:
    """Labels by position. A screen's always have their hits, and those with most come first."""
    is_screen, counts = opens_as_screen(result), hit_counts(result)
    labels = dict(enumerate(short_names(result) if is_screen else comparison_names(result)))
    if is_screen or with_hits:
        labels = {at: f"{name} ({counted(counts[at], 'hit')})" for at, name in labels.items()}
    return dict(sorted(labels.items(), key=lambda item: -counts[item[0]])) if is_screen else labels
