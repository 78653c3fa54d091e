"""`meltscope combine`: from folders of results to one table of targets, a figure and a report."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from meltscope.app.assays.project_words import answer
from meltscope.app.export.paper import file_name
from meltscope.app.export.projects import project_file
from meltscope.app.figures.projects.cells import chosen_compound
from meltscope.model import api
from meltscope.model.core.errors import InputError
from meltscope.model.core.names import counted, listed, quoted
from meltscope.model.projects.targets import Targets
from meltscope.model.projects.verdicts import NO_PROOF
from meltscope.model.stored.archive import ANALYSIS_FILE

_TABLES = ("targets.csv", "evidence.csv")
_LATER_FILES = ("report.html", "targets.pdf", "targets.xlsx")


def combine_results(
    results: Sequence[Path],
    out: Path,
    compound: str | None = None,
    genes: Sequence[str] = (),
    renamed: Sequence[tuple[str, str]] = (),
) -> None:
    _check_inputs_are_safe(results, out)
    targets = api.combine(results, dict(renamed))
    compound = chosen_compound(targets, compound)
    genes = [_gene_named(name, targets, compound) for name in genes]
    simulated = any(x.result.origin and x.result.origin.simulated for x in targets.members)
    title = f"Targets of {listed(targets.compounds, 3)}"
    content = partial(project_file, targets, title=title, simulated=simulated, compound=compound)
    out.mkdir(parents=True, exist_ok=True)
    for name in _TABLES:
        (out / name).write_bytes(content(name))
    _say(*_what_was_combined(targets), *_what_was_found(targets, compound))
    files: list[tuple[str, str, str | None]] = [(name, name, None) for name in _LATER_FILES]
    files += [("gene.pdf", file_name(f"gene {gene}", "pdf"), gene) for gene in genes]
    for kind, name, gene in files:
        try:
            (out / name).write_bytes(content(kind, gene=gene))
        except InputError as error:  # Too much for a workbook or a page. The tables have it all.
            (out / name).unlink(missing_ok=True)
            _say(f"{name} was not written. {error}")
    _say(f"The results are in {out}.")


def _check_inputs_are_safe(results: Sequence[Path], out: Path) -> None:
    if (out / ANALYSIS_FILE).exists():
        raise InputError(
            f"{out} holds the results of `meltscope fit`, whose report would be overwritten. "
            "Choose another --out."
        )
    for path in (out, *(out / name for name in (*_TABLES, *_LATER_FILES))):
        if path.is_file() and any(each.exists() and path.samefile(each) for each in results):
            raise InputError(f"The results would overwrite the input {path}. Choose another --out.")


def _gene_named(name: str, targets: Targets, compound: str) -> str:
    """By its symbol or by an ID, whatever the case."""
    rows = targets.evidence[targets.evidence["compound"] == compound]
    for names in (rows["gene"], rows["gene"].str.casefold(), rows["id"].str.casefold()):
        if len(found := rows.loc[names.isin([name, name.casefold()]), "gene"]):
            return found.iloc[0]
    raise InputError(f"No experiment on {quoted(compound)} measured {quoted(name)} (--gene).")


def _what_was_combined(targets: Targets) -> list[str]:
    lines = []
    for name, rows in targets.experiments.groupby("experiment", sort=False):
        first = rows.fillna({"material": ""}).iloc[0]
        where = f" in {first['material']}" if first["material"] else ""
        lines.append(
            f"{name}: {first['assay']}{where}, of {listed(rows['compound'])}; "
            f"{counted(rows['hits'].sum(), 'hit')} alone."
        )
    lines += targets.notes
    if any(member.material is None for member in targets.members):
        lines.append("To say so, fit again with --material cells or --material lysate.")
    return lines


def _what_was_found(targets: Targets, compound: str) -> list[str]:
    lines = [line for each in targets.compounds for line in answer(targets, each)]
    if len(targets.hits):
        lines.append(NO_PROOF)
    if targets.compounds[1:]:
        lines.append(f"The report and figures are of {compound}. For another, give --compound.")
    return lines


def _say(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)
