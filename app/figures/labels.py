"""Names beside dots, placed so that they cover neither each other nor, if they can, other dots.

Lengths are in pixels. The libraries for this need matplotlib's axes, and the screen has none.
"""

import html
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from meltscope.app.figures import style
from meltscope.app.figures.style import Figure

Note = dict[str, Any]
PICKED, STRONG = "picked label", "label"  # Only a label that nobody asked for may be left out.
BACKGROUND = "background"  # The `meta` of a trace whose dots matter less.
LEADER_WIDTH = 0.6
_TEXT_HEIGHT, _LETTER_WIDTH, _DOT_RADIUS, _PADDING = 13, 7.6, 4, 3
_BETWEEN_LABELS = np.array([10, 2])
_DISTANCES = np.array([8, 13, 20, 30, 42, 58, 80, 110, 150, 200, 260, 340])
_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_NEIGHBOURHOOD = np.array([60, 30])
# What a flaw is worth in pixels of leader line.
_COVERED_DOT, _COVERED_BACKGROUND, _COVERED_RULE = 200, 12, 30
_CROSSED_LEADER, _CROSSED_DOT, _CROSSED_TEXT = 60, 25, 600
_ASKEW = 0.05  # For each pixel to the label's centre.
_WORTH_OF_STRONG = 120  # So such a label never hides a hit, nor stands far away.


def label(name: str, x: float, y: float, *, picked: bool) -> Note:
    """An annotation for `spread` to place."""
    leader = {"arrowhead": 0, "arrowwidth": LEADER_WIDTH, "arrowcolor": style.MUTED}
    return style.label(style.escape(name), x, y, style.INK, **leader) | {
        "name": PICKED if picked else STRONG,
        "showarrow": True,
        "standoff": _DOT_RADIUS - 1,
        "borderpad": 0,
        # In the units of the data, so that labels only move apart as the plot grows.
        "axref": "x",
        "ayref": "y",
    }


def is_label(note: Mapping[str, Any]) -> bool:
    return note.get("name") in (PICKED, STRONG)


def _guessed_width(text: str) -> float:
    return _LETTER_WIDTH * len(html.unescape(text))


def spread(
    figure: Figure, area: tuple[float, ...], width_of: Callable[[str], float] = _guessed_width
) -> tuple[list[Note], list[Note]]:
    """The figure's labels with their places in a plot of this area, and those without room.

    Each in turn takes the cheapest of the places in rings around its dot.
    """
    layout = figure["layout"]
    notes = [note for note in layout["annotations"] if is_label(note)]
    start, end = np.transpose([layout[axis]["range"] for axis in ("xaxis", "yaxis")])
    scale = area / (end - start)

    def pixels(x: Any, y: Any) -> np.ndarray:
        return (np.c_[x, y] - start) * scale

    anchors = pixels([note["x"] for note in notes], [note["y"] for note in notes])
    rules = [each["y0"] for each in layout.get("shapes", ()) if each["y0"] == each["y1"]]
    dots = [
        (pixels(each["x"], each["y"]), each.get("meta") == BACKGROUND) for each in figure["data"]
    ]
    front, back = (
        np.vstack([np.empty((0, 2)), *(xy for xy, behind in dots if behind == wanted)])
        for wanted in (False, True)
    )
    room = _Room(np.array(area), anchors, front, back, pixels(np.zeros(len(rules)), rules)[:, 1])
    halves = [np.array([width_of(note["text"]), _TEXT_HEIGHT]) / 2 for note in notes]
    for at in _order(notes, anchors):
        room.place(at, halves[at], np.inf if notes[at]["name"] == PICKED else _WORTH_OF_STRONG)
    for at in list(room.boxes):  # Again, now that each can see all the others.
        room.place(at, halves[at], np.inf)
    places = {at: (start + centre / scale).tolist() for at, (centre, _) in room.boxes.items()}
    placed = [notes[at] | {"ax": x, "ay": y} for at, (x, y) in sorted(places.items())]
    return placed, [note for at, note in enumerate(notes) if at not in places]


def _order(notes: list[Note], anchors: np.ndarray) -> list[int]:
    """As given, the strongest first. Picks must all fit, so the most hemmed in choose first."""
    if not any(note["name"] == PICKED for note in notes):
        return list(range(len(notes)))
    neighbours = _covered(anchors, _NEIGHBOURHOOD, anchors)
    return np.argsort(-neighbours, kind="stable").tolist()


@dataclass
class _Room:
    """What a plot holds so far. A box is its centre and half its size."""

    area: np.ndarray
    anchors: np.ndarray
    dots: np.ndarray
    background: np.ndarray
    rules: np.ndarray
    boxes: dict[int, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)

    def place(self, at: int, half: np.ndarray, worth: float) -> None:
        """Give this anchor's label the best free box of its size, if one is worth its cost."""
        self.boxes.pop(at, None)
        centres = _around(self.anchors[at], half)
        centres = centres[self._is_free(centres, half)]
        costs = self._cost_of_box(centres, half)
        costs += self._cost_of_leader(self.anchors[at], centres, half)
        if (costs < worth).any():
            self.boxes[at] = centres[np.argmin(costs)], half

    def _is_free(self, centres: np.ndarray, half: np.ndarray) -> np.ndarray:
        free = ((centres >= half) & (centres <= self.area - half)).all(axis=1)
        free &= _covered(centres, half + _DOT_RADIUS, self.anchors) == 0
        for centre, other in self.boxes.values():
            free &= ~(abs(centres - centre) < half + other + _BETWEEN_LABELS).all(axis=1)
        return free

    def _cost_of_box(self, centres: np.ndarray, half: np.ndarray) -> np.ndarray:
        cost = _COVERED_DOT * np.sqrt(_covered(centres, half + _DOT_RADIUS, self.dots))
        cost += _COVERED_BACKGROUND * np.sqrt(_covered(centres, half, self.background))
        cost += _COVERED_RULE * (abs(centres[:, 1:] - self.rules) < half[1]).any(axis=1)
        for at, (end, _) in self.boxes.items():
            cost += _CROSSED_TEXT * _enters(self.anchors[at], end, centres, half + _PADDING)
        return cost

    def _cost_of_leader(
        self, anchor: np.ndarray, centres: np.ndarray, half: np.ndarray
    ) -> np.ndarray:
        cost = np.linalg.norm((abs(centres - anchor) - half).clip(0), axis=1)
        cost += _ASKEW * np.linalg.norm(centres - anchor, axis=1)
        others = self.dots[(abs(self.dots - anchor) > _DOT_RADIUS).any(axis=1)]
        passed = _enters(anchor, centres[:, None], others, np.full(2, _DOT_RADIUS))
        cost += _CROSSED_DOT * np.sqrt(passed.sum(axis=1))
        for at, (end, other) in self.boxes.items():
            cost += _CROSSED_LEADER * _cross(anchor, centres, self.anchors[at], end)
            cost += _CROSSED_TEXT * _enters(anchor, centres, end, other + _PADDING)
        return cost


def _around(anchor: np.ndarray, half: np.ndarray) -> np.ndarray:
    """The centres of boxes whose edge is at each distance from the anchor, in each direction."""
    directions = np.c_[np.cos(_ANGLES), np.sin(_ANGLES)]
    to_edge = half * directions / abs(directions).max(axis=1, keepdims=True)
    return (anchor + to_edge + _DISTANCES[:, None, None] * directions).reshape(-1, 2)


def _covered(centres: np.ndarray, half: np.ndarray, dots: np.ndarray) -> np.ndarray:
    """How many dots lie in each box."""
    across, up = (abs(centres[:, [axis]] - dots[:, axis]) < half[axis] for axis in (0, 1))
    return (across & up).sum(axis=1)


def _side(start: np.ndarray, end: np.ndarray, point: np.ndarray) -> np.ndarray:
    """The cross product: its sign tells on which side of the line the point lies."""
    along, to_point = end - start, point - start
    return along[..., 0] * to_point[..., 1] - along[..., 1] * to_point[..., 0]


def _cross(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    """Whether the line from a to b crosses that from c to d: each has an end on either side."""
    return (_side(a, b, c) * _side(a, b, d) < 0) & (_side(c, d, a) * _side(c, d, b) < 0)


def _enters(start: np.ndarray, end: np.ndarray, centre: np.ndarray, half: np.ndarray) -> np.ndarray:
    """Whether a line meets a box: neither axis parts them, nor does the line's own direction."""
    reach, middle = abs(end - start), (start + end) / 2
    across, up = (
        abs(middle[..., axis] - centre[..., axis]) < half[axis] + reach[..., axis] / 2
        for axis in (0, 1)
    )
    return across & up & (abs(_side(start, end, centre)) < reach @ half[::-1])
