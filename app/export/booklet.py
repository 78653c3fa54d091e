"""A PDF with a page for each of some proteins."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure as Sheet
from matplotlib.transforms import Bbox

from meltscope.app.export.drawing import draw, new_sheet
from meltscope.app.export.subject import Subject
from meltscope.app.figures import protein as figures
from meltscope.app.figures import style
from meltscope.app.figures.style import number
from meltscope.app.pages.listing import Pair, listing, pair_at, pairs
from meltscope.model.protein import Protein

_A4 = (842, 595)
_LEFT, _LINE = 40, 135  # The margin in points, and the characters that fit on a line.


def booklet(subject: Subject, ids: Sequence[str], comparison: int = 0) -> bytes:
    """In the order given. Each page states the test of this one comparison."""
    return _bound(subject, [(id, comparison) for id in ids])


def booklet_of_hits(subject: Subject) -> bytes:
    listings = [listing(subject.result, at) for at in range(len(pairs(subject.result)))]
    pages = [(id, at) for at, rows in enumerate(listings) for id in rows.index[rows["hit"]]]
    return _bound(subject, pages)


def _bound(subject: Subject, pages: Sequence[tuple[str, int]]) -> bytes:
    result, colours, file = subject.result, subject.colours, io.BytesIO()
    with PdfPages(file, metadata={"Title": subject.caption}) as document:
        for page, (id, comparison) in enumerate(pages, start=1):
            sheet, row = new_sheet(*_A4), listing(result, comparison).loc[id].to_dict()
            _write(sheet, row["name"][:70], 555, size=17, weight="bold")
            _write(sheet, f"{id * (id != row['name'])} {row['description']}".strip(), 538)
            _write(sheet, _verdict(row, pair_at(result, comparison)), 520, color=style.INK)
            _write(sheet, f"{subject.caption[-110:]} · page {page} of {len(pages)}", 22, size=9)
            protein = Protein.from_result(result, id)
            # With peptides, every level at once would hide the conditions.
            shown = ("id", "condition") if result.extra_levels else None
            figure = figures.curves(protein, colours, shown=shown)
            draw(figure, sheet, Bbox.from_extents(_LEFT, 40, _A4[0] - 30, 500))
            document.savefig(sheet)
        if not pages:
            sheet = new_sheet(*_A4)
            _write(sheet, "There are no proteins to show.", 555)
            document.savefig(sheet)
    return file.getvalue()


def _write(sheet: Sheet, text: str, height: float, **look: Any) -> None:
    text = text if len(text) <= _LINE else text[: _LINE - 1] + "…"
    settings = {"size": 11, "color": style.MUTED} | look
    sheet.text(_LEFT / _A4[0], height / _A4[1], text, **settings)


def _verdict(row: Mapping[Any, Any], pair: Pair | None) -> str:
    if row["status"] != "fitted":
        return f"{row['status'].capitalize()}."
    if pair is None or pd.isna(row["abc"]):
        return "Not compared."
    facts = [f"q = {number(row['q_value'], '.2g')}"] if pd.notna(row["q_value"]) else []
    facts.append(f"area {number(row['abc'], '+.2f')}")
    if pd.notna(row["delta_tm"]):
        shift, low, high = (number(row[f"delta_tm{end}"], "+.1f") for end in ("", "_low", "_high"))
        facts.append(f"ΔTm {shift} °C (95%: {low} to {high})")
    facts += ["rests on one replicate"] * row["fragile"]
    return f"{' against '.join(pair)}: {', '.join(facts)}."
