"""The things to be classified."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from fewlabels.core.answers import Answers, Level
from fewlabels.core.arrays import Floats, Ints, Values, chunks, factorize, members, scramble, stable_order
from fewlabels.core.errors import InputError, listing
from fewlabels.core.ids import IdIndex, id_key, loose_key
from fewlabels.core.link import Across
from fewlabels.core.scene import Scene

T = TypeVar("T")

_REGIONS = 6
"""How many regions lie along each side of a lone slide."""

Recipe = dict[str, Any]
"""How features were made from the raw source, as plain JSON. `read_items` writes it and follows it."""


@dataclass(frozen=True)
class Places:
    """Where each item lies: its image, the top left corner and the side, in full-resolution pixels."""

    file: Values
    x: Floats
    y: Floats
    size: Floats


@dataclass(frozen=True, eq=False)
class Items:
    """Ids with a feature matrix. Make them with `fewlabels.read_items`.

    Attributes
    ----------
    ids : array of shape (n,)
        Distinct, and as the user wrote them.
    features : array of shape (n, d)
        Finite and scaled, ready for any learner. `d` is 0 where there are only ids.
    names : tuple of str
        A name for each feature.
    recipe : dict
        What gives new data the same treatment.
    group : array of shape (n,), optional
        The patient, say. A group is never split across folds.
    bag : array of shape (n,), optional
        The slide, say.
    places : Places, optional
    pixels : callable, optional
        From a row to that item's image, of shape (height, width, channels).
    cells : callable, optional
        From rows to the raw columns that a person needs to see to label them.
    labels : Answers, optional
        The source's own `label` column.
    source : str
        What messages call these items.
    notes : tuple of str
        What the user should know of the reading, such as columns left out.
    instances : sequence of 2-D arrays, optional
        Where each row is a whole bag: its instances, unscaled. The sequence may read a bag from disk at each
        access. `features` is then a light summary, such as the mean instance.
    marks : mapping, optional
        Known instances. For a bag's row: their positions in that bag, and their soft targets.
    across : Across, optional
        Where both bags and instances have labels, those of the level that the rows are not.
    channels : tuple of str
        The names of the channels of `pixels`, or none for grey and colour.
    scenes : callable, optional
        From a name in `places.file` to the image that the item lies in.
    leaders : array, optional
        The ids of the items whose labels gave them a group, which others in their bags only follow.
    """

    ids: Values
    features: Floats
    names: tuple[str, ...] = ()
    recipe: Recipe = field(default_factory=dict)
    group: Values | None = None
    bag: Values | None = None
    places: Places | None = None
    pixels: Callable[[int], NDArray[Any]] | None = None
    cells: Callable[[Ints], dict[str, list[Any]]] | None = None
    labels: Answers | None = None
    source: str = "the items"
    notes: tuple[str, ...] = ()
    instances: Sequence[Floats] | None = None
    marks: Mapping[int, tuple[Ints, Floats]] | None = None
    channels: tuple[str, ...] = ()
    scenes: Callable[[str], Scene] | None = None
    across: Across | None = None
    leaders: Values | None = None
    _derived: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def ready(cls, features: Floats) -> Self:
        """Items from a matrix that needs no preparation. The ids are row numbers."""
        return cls(np.arange(len(features)), features)

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"Items({len(self):,} rows, {self.features.shape[1]:,} features)"

    @property
    def level(self) -> Level:
        """What a row is."""
        return Level.ITEM if self.instances is None else Level.BAG

    @property
    def noun(self) -> str:
        """What messages call a row."""
        return "item" if self.instances is None else "bag"

    def derived(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Something that follows from the ids and features alone, computed once for all who ask."""
        if key not in self._derived:
            self._derived[key] = compute()
        return self._derived[key]

    def grouped_by(self, answers: Answers) -> Self:
        """The same items, with the groups that a labels file's `group` column gives them.

        A group that is only the item's own bag gives way. The rest of that bag follows, until labels say otherwise:
        each item goes with the nearest that was given a group, as on a tissue microarray with a patient to a core.
        """
        rows = self.index.find(answers.id)
        named = (np.array(list(map(id_key, answers.group.tolist()))) != "") & (answers.level == Level.ITEM)
        if not (named & (rows >= 0)).any():
            return self
        group = np.full(len(self), None) if self.group is None else self.group.astype(object)
        slides = self.bag if self.instances is None else self.ids
        default = np.zeros(len(self), bool) if slides is None or self.group is None else group == slides
        leading = np.zeros(len(self), bool)
        if slides is not None and self.leaders is not None:
            earlier = self.index.find(self.leaders)
            leading[earlier[earlier >= 0]] = True
            led = set(zip(slides[leading].tolist(), group[leading].tolist(), strict=True))
            default = (default | [pair in led for pair in zip(slides.tolist(), group.tolist(), strict=True)]) & ~leading
        for position in np.flatnonzero(named & (rows >= 0)).tolist():
            old, new = id_key(group[rows[position]]), answers.group[position]
            if slides is not None and self.group is not None and id_key(new) == id_key(slides[rows[position]]):
                continue  # a file that only repeats the default
            if slides is not None and default[rows[position]]:
                default[rows[position]], leading[rows[position]] = False, True
            elif old not in ("", id_key(new)):
                raise InputError(
                    f"{answers.where(position)}: the group is {listing([new])}, but elsewhere this {self.noun}'s "
                    f"group is {old!r}. Each {self.noun} has one group: correct one of them."
                )
            group[rows[position]] = new
        if slides is None or not leading.any():
            return replace(self, group=group)
        for rows in members(factorize(slides)[0]):
            if len(leaders := rows[leading[rows]]) and len(rest := rows[default[rows]]):
                group[rest] = self._following(rest, leaders, group[leaders], slides[rest])
        return replace(self, group=group, leaders=self.ids[leading])

    def _following(self, rest: Ints, leaders: Ints, groups: Values, own: Values) -> Values:
        if len(set(map(id_key, groups.tolist()))) == 1:
            return groups[:1]
        places, rows = self.places, np.r_[leaders, rest]
        if places is None or not np.isfinite(at := np.c_[places.x[rows], places.y[rows]]).all():
            return own
        from scipy.spatial import KDTree

        return groups[KDTree(at[: len(leaders)]).query(at[len(leaders) :])[1]]

    def hiding(self, rows: Ints) -> Self:
        """The same items, less what the other level says of these rows' groups. A test of the rows trains on that."""
        if self.across is None:
            return self
        return replace(self, across=self.across.without(np.isin(self.units, self.units[rows])))

    def to_plain(self) -> dict[str, Any]:
        """The ids, features and structure as plain data. Pixels and raw columns stay with their source."""
        kept = {name: getattr(self, name) for name in ("ids", "features", "names", "recipe", "group", "bag")}
        kept |= {} if self.leaders is None else {"leaders": self.leaders}
        return {**kept, "places": self.places and vars(self.places)}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        """The items that `to_plain` described."""
        return cls(**{**plain, "places": plain["places"] and Places(**plain["places"])})

    @property
    def index(self) -> IdIndex:
        """Finds rows by id."""
        return self.derived("index", lambda: IdIndex(self.ids))

    @cached_property
    def bag_ids(self) -> Values:
        """The distinct bags, in order of first appearance."""
        if self.instances is not None:
            return self.ids
        return np.empty(0, object) if self.bag is None else factorize(self.bag)[1]

    @cached_property
    def bag_index(self) -> IdIndex:
        """Finds positions in `bag_ids`."""
        return IdIndex(self.bag_ids)

    def shuffled(self, key: str) -> Ints:
        """All rows in a random order that follows from the key and the ids. Any start of it is a sample."""
        return self.derived(("shuffled", key), lambda: stable_order(self.index.lots(key)))

    @property
    def fingerprints(self) -> NDArray[np.uint64]:
        """A number for each row that is equal for rows with the same features."""
        return self.derived("fingerprints", lambda: _fingerprints(self.features))

    @cached_property
    def units(self) -> Ints:
        """A code for each row's independent unit: its group, else its bag, else the row itself. See `in_one_image`."""
        if self.places is None or not self.in_one_image:
            return self._named_units
        edges = np.linspace(0, 1, _REGIONS + 1)[1:-1]
        column, row = (np.searchsorted(np.quantile(axis, edges), axis) for axis in (self.places.x, self.places.y))
        return _REGIONS * row + column

    @cached_property
    def in_one_image(self) -> bool:
        """Whether these are tiles of a lone slide. No other slide can test a model, so its regions are the units."""
        places = self.places
        if places is None or len(self) < 2 or np.ptp(self._named_units) or not np.isfinite(places.x + places.y).all():
            return False
        return bool((places.file == places.file[0]).all())

    @cached_property
    def _named_units(self) -> Ints:
        units = np.arange(len(self))
        for tier, names in enumerate((self.bag, self.group), start=1):
            if names is not None:
                codes, distinct = factorize(names)
                merged, keys = factorize(np.array([loose_key(name).casefold() for name in distinct], object))
                named = (keys != "")[merged][codes]
                units = np.where(named, tier * len(self) + merged[codes].astype(np.intp), units)
        return units


def _fingerprints(features: Floats) -> NDArray[np.uint64]:
    n, d = features.shape
    multipliers = scramble(np.arange(1, d + 1, dtype=np.uint64)) | np.uint64(1)
    prints = np.empty(n, np.uint64)
    for part in chunks(n, d, cells=2**16):
        words = (features[part].astype(np.float32) + np.float32(0)).view(np.uint32)  # + 0 makes -0.0 be 0.0
        prints[part] = words.astype(np.uint64) @ multipliers
    return prints
