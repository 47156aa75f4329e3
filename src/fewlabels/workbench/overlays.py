"""Guesses and labels as a transparent layer over an image."""

from dataclasses import replace

import numpy as np
from PIL import Image

from fewlabels.core.arrays import Bools, Floats, Ints
from fewlabels.core.items import Items
from fewlabels.project.asked import SCENE
from fewlabels.report.colours import class_colours, rgb
from fewlabels.report.raster import Window, paint, size_of
from fewlabels.sources.places import Layout
from fewlabels.workbench.desk import Desk
from fewlabels.workbench.fits import Guesses

_FAINTEST = 0.35


def within(layout: Layout, window: Window) -> Ints:
    """The positions of the items that reach into a window."""
    x, y, width, height, _ = window
    near = np.arange(len(layout.ids))
    for axis, (start, length) in enumerate([(x, width), (y, height)]):
        corners, sizes = layout.corners[near, axis], layout.sizes[near]
        reach = 2 * sizes if layout.cells else 0  # a long cell sticks out of its square
        near = near[(corners + sizes + reach > start) & (corners - reach < start + length)]
    return near


def part_of(layout: Layout, at: Ints) -> Layout:
    """The layout of the items at some positions."""
    return replace(layout, **{name: getattr(layout, name)[at] for name in ("rows", "ids", "corners", "sizes")})


def neighbours(items: Items, layout: Layout, at: Ints) -> Ints:
    """For some tiles, the rows of each and of the eight around it, with its own for any that is missing."""
    from scipy.spatial import KDTree

    tree = items.derived(("tree", layout.file), lambda: KDTree(layout.centres, balanced_tree=False))
    found = tree.query(tree.data[at], 9, p=np.inf, distance_upper_bound=1.1 * layout.sizes.max())[1]
    return layout.rows[np.where(found < len(layout.rows), found, at[:, None])]


def _guessed(guesses: Guesses, hidden: Bools, items: Items, layout: Layout, at: Ints) -> tuple[Ints, Floats]:
    """The column and the probabilities to paint. A hidden tile takes the mean of its neighbours that are shown.

    That keeps the map whole, and tells no more of the tile than a hole in the map would.
    """
    hidden, rows = hidden | (guesses.best < 0), layout.rows[at]
    best, proba = np.where(hidden[rows], -1, guesses.best[rows]), guesses.proba[rows]
    if not layout.cells and len(holes := np.flatnonzero(best < 0)):
        around = neighbours(items, layout, at[holes])
        seen = ~hidden[around].all(axis=1)
        holes, around = holes[seen], around[seen]
        proba[holes] = np.nanmean(np.where(hidden[around, None], np.nan, guesses.proba[around]), axis=1)
        best[holes] = proba[holes].argmax(axis=1)
    return best, proba


def colours_of(desk: Desk, rater: int, layout: Layout, at: Ints, guesses: bool, label: str | None) -> Floats:
    """Red, green, blue and opacity for some of an image's items, or NaN. Guesses go on record as shown."""
    classes, rows = desk.log.classes, layout.rows[at]
    now, only = np.array(classes.now, np.intp), None if label is None else classes.number(label)
    taken_for, opacity = np.full(len(rows), -1), np.ones(len(rows))
    if guesses and (model := desk.model) and not desk.on_trial(rater, layout):
        desk.shown.add(rater, [(SCENE, layout.file)])
        best, proba = _guessed(model.items, desk.withheld(rater), desk.board.items, layout, at)
        columns, chance = now[model.items.classes], 1 / len(model.items.classes)
        taken_for = np.where(best < 0, -1, columns[best] if only is None else only)
        sureness = ((proba[np.arange(len(rows)), best] - chance) / (1 - chance)).clip(0, 1)
        opacity = _FAINTEST + (1 - _FAINTEST) * sureness if only is None else proba[:, columns == only].sum(axis=1)
    mine = desk.own_classes(rater, rows)
    taken_for, opacity = np.where(mine < 0, taken_for, mine), np.where(mine < 0, opacity, only is None or mine == only)
    palette = np.array([*map(rgb, class_colours(len(now))), [np.nan] * 3])
    return np.c_[palette[taken_for], 255 * np.where(taken_for < 0, np.nan, opacity)]


def painted(layout: Layout, window: Window, at: Ints, colours: Floats) -> Image.Image:
    """The items at some positions in their colours: tiles as squares, and cells in their own shapes."""
    known = ~np.isnan(colours[:, 3])
    if not known.any():
        return Image.new("RGBA", size_of(window))
    pixels = paint(part_of(layout, at[known]), window, colours[known])
    return Image.fromarray(np.rint(np.nan_to_num(pixels)).astype(np.uint8))
