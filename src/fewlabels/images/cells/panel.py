"""Which channel of an image is which marker."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from fewlabels.core.errors import InputError, count, listing
from fewlabels.images.channel_names import distinct, numbered
from fewlabels.images.picture import BadImage
from fewlabels.tables.headers import name_key
from fewlabels.tables.read import read_table
from fewlabels.tables.table import Table
from fewlabels.tables.text import utf8_bytes

Channels = dict[str, int]
"""The markers of one image, each with the position of its channel."""

_NAME = ("name", "marker_name", "marker", "markers", "clean_target", "target", "antibody", "channel_name", "names")
_ALIAS = ("channel", "channels", "metal_tag", "metal", "label")
_KEEP = ("keep", "full", "use")
_YES, _NO = ("1", "true", "yes", "y", "x"), ("", "0", "false", "no", "n")


@dataclass(frozen=True)
class Panel:
    """The rows of a `--channels` file: a name, what the instrument calls the channel, and whether to use it."""

    source: str
    names: tuple[str, ...]
    aliases: tuple[str, ...]
    keep: tuple[bool, ...]

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a list of names, or a table with a column of names.

        >>> file = getfixture("tmp_path") / "panel.csv"
        >>> _ = file.write_text("channel,name,keep\\nAr80,,0\\nEr170,CD3,1\\nIr191,DNA,1\\n")
        >>> Panel.read(file).channels(("channel1", "channel2", "channel3"))
        {'CD3': 1, 'DNA': 2}
        """
        listed = _lines(path)
        if listed is None:
            table = read_table(path)
            if len(table.columns) == 1 or not len(table):
                listed = [*table.columns, *_cells(table, next(iter(table.columns)))]
        if listed is not None:
            unique = distinct(listed[name_key(listed[0]) in map(name_key, _NAME + _ALIAS) :])
            return cls(str(path), unique, unique, (True,) * len(unique))
        name, alias, keep = (next(filter(None, map(table.find, names)), None) for names in (_NAME, _ALIAS, _KEEP))
        if not (name or alias):
            raise InputError(
                f"{path} has no column of markers, only {listing(table.columns)}. Give a list with a name on each "
                "line, or a table with a column called name."
            )
        aliases = _cells(table, alias or name)
        names = [given or other for given, other in zip(_cells(table, name or alias), aliases, strict=True)]
        said = [cell.lower().removesuffix(".0") for cell in _cells(table, keep)] if keep else ["1"] * len(table)
        for position, cell in enumerate(said):
            if cell not in _YES + _NO:
                raise InputError(f"{table.where(position)}: {keep} is {cell!r}. Write 1 to use the channel, or 0.")
        kept = tuple(cell in _YES for cell in said)
        if not any(kept):
            raise InputError(f"{path} keeps no channel. Put 1 in the column {keep!r} for each one to use.")
        # A channel that is left out must not take the name of one that is kept.
        fresh = iter(distinct([name for name, wanted in zip(names, kept, strict=True) if wanted]))
        names = [next(fresh) if wanted else name for name, wanted in zip(names, kept, strict=True)]
        return cls(str(path), tuple(names), distinct(aliases), kept)

    def channels(self, own: Sequence[str], ordered: bool = True) -> Channels:
        """Find the kept markers by an image's `own` names, or else by position if its channels are `ordered`."""
        rows = [row for row, kept in enumerate(self.keep) if kept]
        at = {name_key(name): position for position, name in enumerate(own)}
        found = {row: at.get(name_key(self.names[row]), at.get(name_key(self.aliases[row]))) for row in rows}
        known = {row: position for row, position in found.items() if position is not None}
        if len(set(known.values())) == len(rows):
            return {self.names[row]: position for row, position in known.items()}
        places = {row: row if len(own) == len(self.keep) else place for place, row in enumerate(rows)}
        if tuple(own) == numbered(len(own)):
            known = {}
        fits = len(own) in (len(rows), len(self.keep))
        if ordered and fits and all(places[row] == position for row, position in known.items()):
            return {self.names[row]: place for row, place in places.items()}
        if known or not ordered:
            missing = [self.names[row] for row in rows if row not in known] or self.names
            raise BadImage(f"it lacks {listing(missing)} of {self.source}, and has {listing(own)}. Correct the names")
        kept = f", of which it keeps {len(rows)}" if len(rows) < len(self.keep) else ""
        raise BadImage(
            f"it has {count(len(own), 'channel')}, but {self.source} names {len(self.keep)}{kept}. Give a name for "
            "each channel, in order"
        )


def positions(channels: Channels, wanted: Sequence[str], whose: str) -> tuple[int, ...]:
    """Where an image has each wanted marker, whatever its order and letter case. `whose` is who wants them.

    >>> positions({"DNA": 0, "cd3": 1}, ["CD3", "DNA"], "the model")
    (1, 0)
    """
    at = {name_key(name): position for name, position in channels.items()}
    nameless = [tuple(names) == numbered(len(names)) for names in (list(channels), wanted)]
    if all(nameless) and len(channels) != len(wanted):
        raise BadImage(
            f"it has {count(len(channels), 'unnamed channel')}, against {len(wanted)} in {whose}. Export all alike"
        )
    if missing := [name for name in wanted if name_key(name) not in at]:
        if nameless[0]:
            raise BadImage(f"its channels have no names, unlike those of {whose}. Name them with --channels FILE")
        if nameless[1]:
            raise BadImage(f"its channels have names, unlike those of {whose}. Use the same --channels FILE for both")
        raise BadImage(
            f"it lacks {count(len(missing), 'marker')} of {whose}: {listing(missing, 20)}. It has "
            f"{listing(channels)}. Add what is missing, or rename the channels with --channels FILE"
        )
    return tuple(at[name_key(name)] for name in wanted)


def usual_markers(images: Iterable[Channels]) -> tuple[str, ...]:
    """The commonest set of markers, as its first image spells it. Of two sets as common, one within the other."""
    times: Counter[frozenset[str]] = Counter()
    spelt: dict[frozenset[str], tuple[str, ...]] = {}
    for channels in images:
        keys = frozenset(map(name_key, channels))
        times[keys] += 1
        spelt.setdefault(keys, tuple(channels))

    def merit(keys: frozenset[str]) -> tuple[int, int, int]:
        named = spelt[keys] != numbered(len(keys))
        return times[keys], named * sum(keys <= other for other in times), len(keys)

    return spelt[max(times, key=merit)]


def _lines(path: Path) -> list[str] | None:
    """The lines of a text file with one name on each. A table's reader would take the first for a heading."""
    if path.suffix.lower() not in (".txt", ".csv", ".tsv", "") or not path.is_file():
        return None
    text = utf8_bytes(path).decode("utf-8-sig").strip()
    return [line.strip().strip('"') for line in text.splitlines()] if text and not set(text) & set(",;\t") else None


def _cells(table: Table, name: str | None) -> list[str]:
    return table.text(str(name)).fill_null("").to_list()
