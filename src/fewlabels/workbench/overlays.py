"""Guesses and labels as a transparent layer over an image."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from fewlabels.core.arrays import Bools, Floats, Ints
from fewlabels.project.asked import SCENE
from fewlabels.report.colours import class_colours, rgb
from fewlabels.report.heat_maps import View
from fewlabels.sources.places import Layout
from fewlabels.workbench.desk import Desk
from fewlabels.workbench.fits import Guesses
from fewlabels.workbench.views import Window

_FAINTEST = 0.35


def within(layout: Layout, window: Window) -> Ints:
    """The positions of the items that reach into a window."""
    x, y, width, height, _ = window
    reach = layout.sizes[:, None] * (2 if layout.cells else 0)  # a long cell sticks out of its square
    ends = layout.corners + layout.sizes[:, None] + reach
    return np.flatnonzero(((ends > (x, y)) & (layout.corners - reach < (x + width, y + height))).all(axis=1))


def neighbours(layout: Layout) -> Ints:
    """For each tile, the positions of itself and the eight around it, with its own for any that is missing."""
    found = KDTree(layout.centres).query(layout.centres, 9, p=np.inf, distance_upper_bound=1.1 * layout.sizes.max())[1]
    return np.where(found < len(found), found, found[:, :1])


def _guessed(guesses: Guesses, hidden: Bools, rows: Ints, around: Ints | None) -> tuple[Ints, Floats]:
    """The column and the probabilities to paint. A hidden tile takes the mean of its neighbours that are shown.

    That keeps the map whole, and tells no more of the tile than a hole in the map would.
    """
    hidden = hidden | (guesses.best < 0)
    best, proba = np.where(hidden[rows], -1, guesses.best[rows]), guesses.proba[rows]
    if around is not None:
        holes = np.flatnonzero((best < 0) & ~hidden[around].all(axis=1))
        proba[holes] = np.nanmean(np.where(hidden[around[holes], None], np.nan, guesses.proba[around[holes]]), axis=1)
        best[holes] = proba[holes].argmax(axis=1)
    return best, proba


def colours_of(desk: Desk, rater: int, layout: Layout, at: Ints, guesses: bool, label: str | None) -> Floats:
    """Red, green, blue and opacity for some of an image's items, or NaN. Guesses go on record as shown."""
    classes, rows = desk.log.classes, layout.rows[at]
    now, only = np.array(classes.now, np.intp), None if label is None else classes.number(label)
    taken_for, opacity = np.full(len(rows), -1), np.ones(len(rows))
    if guesses and (model := desk.model) and not desk.on_trial(rater, layout):
        desk.shown.add(rater, [(SCENE, layout.file)])
        near = None if layout.cells else desk.board.items.derived(("near", layout.file), lambda: neighbours(layout))
        best, proba = _guessed(model.items, desk.withheld(rater), rows, None if near is None else layout.rows[near[at]])
        columns, chance = now[model.items.classes], 1 / len(model.items.classes)
        taken_for = np.where(best < 0, -1, columns[best] if only is None else only)
        sureness = ((proba[np.arange(len(rows)), best] - chance) / (1 - chance)).clip(0, 1)
        opacity = _FAINTEST + (1 - _FAINTEST) * sureness if only is None else proba[:, columns == only].sum(axis=1)
    mine = desk.own_classes(rater, rows)
    taken_for, opacity = np.where(mine < 0, taken_for, mine), np.where(mine < 0, opacity, only is None or mine == only)
    palette = np.array([*map(rgb, class_colours(len(now))), [np.nan] * 3])
    return np.c_[palette[taken_for], 255 * np.where(taken_for < 0, np.nan, opacity)]


@dataclass(frozen=True, eq=False)
class _Tile(View):
    part: Window

    @property
    def window(self) -> Window:
        return self.part


def painted(layout: Layout, window: Window, at: Ints, colours: Floats) -> Image.Image:
    """The items at some positions in their colours: tiles as squares, and cells in their own shapes."""
    known = ~np.isnan(colours[:, 3])
    at, (_, _, width, height, shrink) = at[known], window
    if not len(at):
        return Image.new("RGBA", (-int(-width // shrink), -int(-height // shrink)))
    some = replace(layout, **{name: getattr(layout, name)[at] for name in ("rows", "ids", "corners", "sizes")})
    return Image.fromarray(np.rint(np.nan_to_num(_Tile(some, window).paint(colours[known]))).astype(np.uint8))
