"""Figures as SVG, PDF and PNG, and the PDF of proteins."""

import io

import numpy as np
import pytest
from PIL import Image

from meltscope.app.export.booklet import booklet
from meltscope.app.export.drawing.figure import on_paper
from meltscope.app.export.paper import Paper
from meltscope.app.figures import melting as figures
from meltscope.app.figures import style, traces
from meltscope.model import api
from tests.app.export.documents import assert_nothing_to_retouch, pages, texts


def image(figure, format, width=180, height=None):
    """The PNG is coarse, to be quick."""
    return on_paper(figure, Paper(width, height)).to_bytes(format, dpi=200)


def test_svg_and_pdf_are_vectors_with_their_text(finished):
    figure = figures.curves(api.Protein.from_result(finished.result, "SEPT2"), finished.colours)
    svg, pdf = image(figure, "svg"), image(figure, "pdf")
    assert {"Temperature (°C)", "vehicle", "drug"} <= set(texts(svg))
    assert b"<image" not in svg
    assert "Temperature (°C)" in pages(pdf)[0]
    assert b"/Subtype /Image" not in pdf


def test_names_are_drawn_as_they_were_typed(awkward):
    figure = style.figure([traces.key(name, style.INK) for name in [*awkward, "_first"]])
    assert {*awkward, "_first"} <= set(texts(image(figure, "svg")))


@pytest.mark.parametrize(("kind", "ends", "x"), [("linear", [0, 8], 2), ("log", [0, 4], 10)])
def test_a_point_lands_where_the_axes_say(kind, ends, x):
    def dot(x, y, colour):
        return traces.line([x], [y], "", colour) | {"mode": "markers", "marker": {"color": colour}}

    dots = [dot(x, 1, "#ff0000"), dot(x * (2 if kind == "linear" else 10), 2, "#00ff00")]
    dots.append(dot(6 if kind == "linear" else 1000, 5, "#0000ff"))
    figure = style.figure(dots, xaxis=style.axis(type=kind, range=ends), yaxis={"range": [0, 6]})
    pixels = np.array(Image.open(io.BytesIO(image(figure, "png"))).convert("RGB"))
    red, green, blue = (np.argwhere((pixels == ink).all(2)).mean(0) for ink in 255 * np.eye(3))
    assert (green - red) / (blue - red) == pytest.approx([1 / 4, 1 / 2], abs=0.01)
    assert np.sign(blue - red).tolist() == [-1, 1]  # Up and to the right.


def test_a_zoomed_figure_drops_the_labels_that_are_out_of_sight():
    notes = [style.label("near", 1, 1), style.label("far", 500, 1)]
    ends = {"range": [0, 2]}
    figure = style.figure([], xaxis=ends, yaxis=ends, annotations=notes)
    assert {"near", "far"} & set(texts(image(figure, "svg"))) == {"near"}


def test_percentages_on_an_axis_are_not_rounded():
    figure = style.figure([], yaxis={"tickformat": ".0%", "range": [0, 0.025]})
    shown = [text for text in texts(image(figure, "svg", 85, 70)) if text.endswith("%")]
    assert shown == ["0%", "0.5%", "1%", "1.5%", "2%", "2.5%"]


@pytest.mark.parametrize(("count", "turned"), [(3, False), (20, True)])
def test_crowded_names_on_an_axis_are_turned(count, turned):
    ticks = {"tickvals": list(range(count)), "ticktext": ["a long name"] * count}
    assert (b"rotate(-90)" in image(style.figure([], xaxis=ticks), "svg")) == turned


def test_the_margins_make_room_for_long_names_or_the_size_is_refused():
    def with_tick(name):
        ticks = {"tickvals": [1], "ticktext": [name], "range": [0, 2]}
        return style.figure([], x="Across", yaxis=style.axis("Up", **ticks))

    assert_nothing_to_retouch(on_paper(with_tick("a name of some length"), Paper(85)))
    with pytest.raises(api.InputError, match="no room for the plot"):
        on_paper(with_tick("a name of some length " * 4), Paper(85))


def test_the_pdf_has_a_page_for_each_protein_in_order(finished, awkward):
    found = pages(booklet(finished, awkward))
    tests = finished.result.comparisons.set_index("id")
    for id, text in zip(awkward, found, strict=True):
        assert id in text
        assert f"drug against vehicle: q = {style.number(tests['q_value'][id], '.2g')}" in text
        assert "Trial (simulated data)" in text
    assert "no proteins" in pages(booklet(finished, []))[0]


@pytest.mark.parametrize("cells", [[[1, 1, 1]], [[1], [1], [1]]])
def test_a_heatmap_of_one_row_or_column_fills_its_plot(cells):
    rows, columns = np.shape(cells)
    heatmap = {"type": "heatmap", "z": cells, "x": [*range(columns)], "y": [*range(rows)]}
    heatmap |= {"colorscale": [[0, "#0000ff"], [1, "#ff0000"]], "zmin": 0, "zmax": 1}
    pixels = np.array(Image.open(io.BytesIO(image(style.figure([heatmap]), "png"))).convert("RGB"))
    assert (pixels == (255, 0, 0)).all(axis=2).mean() > 0.4
