"""The instances of bags as Items of their own, without holding a whole cohort of slides at once."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from fewlabels.core.arrays import Floats, Ints, Values
from fewlabels.core.items import Items, Recipe
from fewlabels.sources.instances import Instances, instances_of, origin_of
from fewlabels.sources.items import as_tiles, read_items
from fewlabels.sources.slides import MOST_NUMBERS

_AT_ONCE = 2**24
"""Numbers in a block of slides, and in the sample that stands for a large cohort."""


def all_tiles(source: Items) -> Items:
    """A row for each instance of a source, made once."""
    return source if source.instances is None else source.derived("tiles", lambda: as_tiles(source))


def tiles_to_learn_from(source: Items, wanted: Values, *, lightly: bool) -> Items:
    """Every instance of a source or, of slides that are too large, the `wanted` ids and an even sample of the others.

    `lightly` settles for the sample sooner, as suits a loop whose rows are bags.
    """
    if source.instances is None:
        return source
    instances, width = instances_of(source), len(source.names)
    if int(instances.sizes.sum()) * width <= (_AT_ONCE if lightly else MOST_NUMBERS):
        return all_tiles(source)
    owner, position = instances.locate(wanted)
    counts = np.ceil(instances.sizes * (_AT_ONCE / width / instances.sizes.sum())).astype(int)
    chosen = {
        row: np.union1d(np.arange(counts[row]) * instances.sizes[row] // counts[row], position[owner == row])
        for row in np.flatnonzero(counts).tolist()
    }
    kept: dict[int, tuple[Ints, Floats]] = source.derived("sampled tiles", dict)
    for row, positions in chosen.items():
        if row not in kept or not np.array_equal(kept[row][0], positions):
            kept[row] = positions, instances[row][positions]
    return as_tiles(_part(source, chosen, {row: features for row, (_, features) in kept.items()}))


def tile_blocks(items: Items, recipe: Recipe) -> Iterator[Items]:
    """Every instance of some tiles, slides or bags, with a recipe's features: at once, or a few slides at a time."""
    source = origin_of(items)
    if source.instances is None:
        yield read_items(source, recipe=recipe)
        return
    sizes = instances_of(source).sizes
    held = np.flatnonzero(sizes)
    block = np.cumsum(sizes[held]) * len(source.names) // _AT_ONCE
    for rows in np.split(held, np.flatnonzero(np.diff(block)) + 1):
        yield as_tiles(_part(source, {row: np.arange(sizes[row]) for row in rows.tolist()}, {}), recipe)


def owners(bags: Items, tiles: Items) -> Ints:
    """The row among `bags` of each tile, or -1 for one that is in none."""
    key = "owners", tuple(bags.ids.tolist())
    return tiles.derived(key, lambda: instances_of(bags).locate(tiles.ids)[0].astype(np.intp))


def _part(slides: Items, chosen: Mapping[int, Ints], known: Mapping[int, Floats]) -> Items:
    """Some instances of some slides. Those whose features are `known` are not read again."""
    whole, rows = instances_of(slides), list(chosen)
    part = Instances(
        np.array([len(chosen[row]) for row in rows]),
        lambda at: known[rows[at]] if known else whole[rows[at]][chosen[rows[at]]],
        lambda at: whole.members(rows[at])[chosen[rows[at]]],
    )
    group, bag = (None if names is None else names[rows] for names in (slides.group, slides.bag))
    ids, features = slides.ids[rows], slides.features[rows]
    return replace(slides, ids=ids, features=features, group=group, bag=bag, instances=part, _derived={})
