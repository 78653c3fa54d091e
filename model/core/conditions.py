"""Which conditions are compared, and which of them is the control."""

import re
from collections.abc import Sequence
from dataclasses import replace

from meltscope.model.core.errors import InputError
from meltscope.model.core.options import Options

Pair = tuple[str, str]  # A comparison: (condition, control).

CONTROL_WORDS = re.compile(
    r"(?<![a-z])(vehicle|veh|dmso|control|ctrl|ctl|untreated|mock|wt|wild.?type|placebo|"
    r"baseline|buffer|pbs|water|solvent|uninfected|unstimulated|no.?drug)(?![a-z])"
)
_ZERO = re.compile(r"(?<![\d.,])0+([.,]0+)?(?![\d.,])")


def guess_control(conditions: Sequence[str]) -> str | None:
    """The one condition named like a control, or at dose or time zero, or that others add to."""
    names = {name: name.casefold() for name in conditions}
    tests = (
        CONTROL_WORDS.search,
        _ZERO.search,
        lambda name: all(
            other == name or re.match(re.escape(name) + r"[\W_]", other) for other in names.values()
        ),
    )
    candidates = list(conditions) if len(conditions) > 1 else []
    for test in tests:
        passed = [name for name in candidates if test(names[name])]
        if len(passed) == 1:
            return passed[0]
        candidates = passed or candidates
    return None


def compared_pairs(conditions: Sequence[str], options: Options) -> list[Pair]:
    """Each (condition, control), spelled as in the data. Without tests, no control is needed."""
    if options.pairs:
        pairs = [(find(one, conditions), find(other, conditions)) for one, other in options.pairs]
        if any(condition == control for condition, control in pairs):
            raise InputError("A condition cannot be compared with itself.")
        return list(dict.fromkeys(pairs))
    given = options.control is not None
    control = find(str(options.control), conditions) if given else guess_control(conditions)
    if control is not None:
        return [(condition, control) for condition in conditions if condition != control]
    if options.is_tested and len(conditions) > 1:
        raise InputError(
            f"Which condition is the control: {' or '.join(conditions)}? The names do not say. "
            "Choose one under Control (--control on the command line)."
        )
    return []


def with_control(options: Options, pairs: list[Pair]) -> Options:
    """With the control that was guessed filled in."""
    return replace(options, control=pairs[0][1]) if pairs and not options.pairs else options


def find(name: str, names: Sequence[str], kind: str = "condition") -> str:
    """The name as the data spell it, whatever its letter case."""
    alike = [each for each in names if each.casefold() == str(name).strip().casefold()]
    if name not in names and len(alike) != 1:
        shown = ", ".join(names[:12]) + (", …" if len(names) > 12 else "")
        raise InputError(f"There is no {kind} named {name!r}. The data have {shown}.")
    return name if name in names else alike[0]
