"""Read figures back as an editor's tools would."""

from itertools import combinations
from xml.etree import ElementTree

import pypdfium2
import pypdfium2.raw
import pytest
from matplotlib.text import Text

from meltscope.app.export.drawing.sheet import house_style

MILLIMETRES_PER_POINT = 25.4 / 72


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")]


def pages(pdf):
    with pypdfium2.PdfDocument(pdf) as document:
        return [page.get_textpage().get_text_bounded() for page in document]


def millimetres(pdf):
    with pypdfium2.PdfDocument(pdf) as document:
        return [side * MILLIMETRES_PER_POINT for side in document[0].get_size()]


def font_sizes(pdf):
    with pypdfium2.PdfDocument(pdf) as document:
        runs = document[0].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_TEXT])
        return {round(run.get_font_size(), 2) for run in runs}


def assert_nothing_to_retouch(sheet):
    """All the text is on the page, and none covers other text."""
    drawn = {}
    original = Text.draw

    def record(text, renderer):
        original(text, renderer)
        if text.get_visible() and text.get_text():
            drawn[text] = Text.get_window_extent(text, renderer).padded(-0.3)

    with pytest.MonkeyPatch.context() as patch, house_style(sheet.font_size):
        patch.setattr(Text, "draw", record)
        sheet.draw_without_rendering()
    assert drawn
    for text, box in drawn.items():
        assert sheet.bbox.contains(*box.p0), text
        assert sheet.bbox.contains(*box.p1), text
    assert [(a, b) for a, b in combinations(drawn, 2) if drawn[a].overlaps(drawn[b])] == []
