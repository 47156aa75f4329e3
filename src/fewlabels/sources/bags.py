"""Any source of bags, as the arguments of a bag learner's `fit`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewlabels.core.answers import NO_ANSWERS
from fewlabels.core.arrays import Floats, Values, narrowed
from fewlabels.core.errors import InputError, listing
from fewlabels.core.items import Items
from fewlabels.core.ratings import Ratings
from fewlabels.sources.answers import read_labels
from fewlabels.sources.instances import origin_of
from fewlabels.sources.items import read_items
from fewlabels.sources.leaks import without_label_copies
from fewlabels.sources.levels import Pool, with_levels
from fewlabels.sources.tabled import cells_of


@dataclass(frozen=True, eq=False)
class LabelledBags:
    """What `read_bags` gives. Each attribute has an entry for each bag.

    Attributes
    ----------
    ids : array
    bags : sequence of 2-D arrays
        Unscaled, with NaN for a gap. HDF5 files are read one at a time, when they are asked for.
    labels : array
        None for a bag that has no label.
    groups : array
        Whole numbers, equal for the bags of one patient. A bag with no group has a number of its own.
    """

    ids: Values
    bags: Sequence[Floats]
    labels: Values
    groups: Values


def read_bags(source: Any, labels: Any = None, **options: Any) -> LabelledBags:
    """Read bags, their labels and their groups, for `fewlabels.bags.BagClassifier` and its kin.

    Parameters
    ----------
    source : path or dataframe
        A table with a `bag` column, a folder of HDF5 files, or an ARFF or MATLAB file.
    labels : path or dataframe, optional
        A label for each bag or patient. By default, the source's own.
    **options
        As for `read_items`.

    Examples
    --------
    >>> found = read_bags({"bag": ["a", "a", "b"], "size": [1, 5, 2], "label": ["ill", "ill", "well"]})
    >>> found.ids.tolist(), found.bags[0].tolist(), found.labels.tolist()
    (['a', 'b'], [[1.0], [5.0]], ['ill', 'well'])
    """
    items = origin_of(read_items(source, **options))
    read = read_labels((items.labels or NO_ANSWERS) if labels is None else labels, items=items)
    answers = with_levels(items, read.answers)
    items = without_label_copies(items, answers, read.label_columns)
    if items.instances is None:
        items = _with_constant_columns(items)
    pool = Pool.of(items, answers, bags=True)
    if len(pool.of_instances):
        raise InputError(
            f"{pool.of_instances.where(0)}: this labels an instance and not a bag, or the labels differ within a "
            "bag. Give a table with one label for each bag, or use ActiveLearner, which takes both kinds."
        )
    bags, ratings = pool.items, Ratings.from_answers(pool.of_rows, pool.items, kind="categorical")
    codes = np.full(len(bags), -1)
    codes[ratings.target] = ratings.label
    if len(torn := np.unique(ratings.target[codes[ratings.target] != ratings.label])):
        raise InputError(
            f"The bags {listing(bags.ids[torn])} have labels that differ. Keep one each, or use ActiveLearner, "
            "which weighs raters."
        )
    assert bags.instances is not None
    named = narrowed(np.array([*ratings.scale.classes, None], object)[codes])
    return LabelledBags(bags.ids, bags.instances, named, np.unique(bags.units, return_inverse=True)[1])


def _with_constant_columns(items: Items) -> Items:
    """No recipe goes with these arrays, so a column must keep its place even where this file never varies it."""
    cells = cells_of(items)
    steps = {step["name"]: step for step in items.recipe.get("steps", ())}
    for name in cells.inputs:
        column = cells.raw.table.columns[name]
        if column.dtype.is_numeric() and column.n_unique() == 1 and not name.lower().endswith("id"):
            steps.setdefault(name, {"name": name, "kind": "number", "words": []})
    ordered = [steps[name] for name in cells.inputs if name in steps]
    return replace(items, recipe={**items.recipe, "steps": ordered}, _derived={}) if items.recipe else items
