"""The sentences that every assay's methods have. export/methods.py resolves [citations]."""

from meltscope.model.assays.registry import assay_of, title_of
from meltscope.model.core.result import HIT_Q_VALUE, Result

NOT_TESTED = "No significance test was made."
HITS = (
    "P-values were adjusted within each comparison by the Benjamini-Hochberg procedure [bh], "
    f"and proteins with q ≤ {HIT_Q_VALUE} were called hits."
)


def opening(result: Result) -> list[str]:
    """The program, and which data it took."""
    assay, options = assay_of(result), result.options
    title = title_of(result)
    subject = title if title == assay.title else f"{title} data"
    steps = [f"{subject} were analysed with Meltscope {result.release}."]
    fewest = {
        "points": 0 if "min_points" in assay.unused_options else options.min_points,
        "unique peptides": options.min_peptides,
        "spectra": options.min_spectra,
    }
    if limits := " or ".join(f"{count} {name}" for name, count in fewest.items() if count):
        steps.append(f"Curves with fewer than {limits} were left out.")
    if options.exclude:
        named = (" in ".join([f"{x[0]} replicate {x[1]}", *x[2:]]) for x in options.exclude)
        steps.append(f"These were excluded: {'; '.join(named)}.")
    if options.swap:
        steps.append(f"This is a negative control. {assay.chance_check_method}")
    return steps
