"""Groups and bags from a second table."""

from dataclasses import replace
from typing import Any

import numpy as np

from fewlabels.core.arrays import Values, as_values, factorize
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.ids import IdIndex, id_key
from fewlabels.core.items import Items
from fewlabels.sources.places import ImageNames
from fewlabels.sources.roles import Options, find_roles, index_column
from fewlabels.tables.headers import name_key
from fewlabels.tables.table import Table


def with_meta(items: Items, meta: Table, options: Options) -> Items:
    """Add the `group` and `bag` that `meta` gives for each id, or the `group` that it gives for each bag."""
    roles = find_roles(meta, options, one_row_each=False)
    index = index_column(meta)
    bags = items.bag if items.instances is None else items.ids
    if roles.get("id") is None and roles.get("bag") and bags is not None:
        key, names = roles.columns.pop("bag"), bags
    else:
        first = next((name for name in meta.columns if name != index), "")
        key = roles.columns.pop("id", index if first in roles.columns.values() and index else first)
        names = items.ids
    given = {role: name for role, name in roles.columns.items() if name != key}
    if not given:
        raise InputError(
            f"{meta.source} needs an id column and a group or bag column, but has {listing(meta.columns)}. "
            "Rename one, or use --group-column or --bag-column."
        )
    listed = IdIndex(meta.values(key))
    keys = _keys(items, names, set(listed.keys))
    keys = [listed.keys[at] if at >= 0 else k for k, at in zip(keys, listed.find(as_values(keys)), strict=True)]
    notes = [*items.notes, *meta.notes]
    notes += [
        f"In {meta.source}, took column {name!r} as the {role}. If it is not, use --{role}-column."
        for role, name in given.items()
        if name_key(name) != role and not options.get(role)
    ]
    found: dict[str, Any] = {}
    for role, name in given.items():
        if not (lookup := _lookup(meta, key, name)):
            raise InputError(f"No row of {meta.source} has both {key!r} and {name!r}. Fill them in, or remove one.")
        found[role] = values = np.fromiter(map(lookup.get, keys), object, len(keys))
        absent = np.array([value is None for value in values.tolist()])
        if absent.all():
            raise InputError(
                f"No {key} in {meta.source} is in {items.source}: they look like "
                f"{listing(meta.values(key)[:3])} and {listing(names[:3])}. Write them the same way."
            )
        if (own := getattr(items, role)) is not None:
            values[absent] = own[absent]
        if absent.any() and (own is None or items.places is not None):
            notes.append(
                f"{meta.source} gives no {role} for {count(absent.sum(), items.noun)}: {listing(items.ids[absent], 3)}."
            )
    if "group" not in found and items.bag is not None and items.group is not None and (items.group == items.bag).all():
        found["group"] = found["bag"]
    return replace(items, notes=tuple(notes), **found)


def _keys(items: Items, names: Values, known: set[str]) -> list[str]:
    """What the table calls each item. A tile or a cell may go by its image, with or without the suffix."""
    keys = list(map(id_key, names.tolist()))
    if items.places is None or known.issuperset(keys):
        return keys
    codes, distinct = factorize(items.places.file)
    files = list(map(id_key, distinct.tolist()))
    listed, images = ImageNames(sorted(known.difference(keys))), ImageNames(files)
    # A row that is for a namesake in another folder is not this image's.
    found = [next((name for name in listed.fitting(file) if file in images.fitting(name)), None) for file in files]
    return [key if key in known else found[code] or key for key, code in zip(keys, codes.tolist(), strict=True)]


def _lookup(meta: Table, key: str, name: str) -> dict[str, Any]:
    lookup: dict[str, Any] = {}
    values: Values = meta.values(name)
    for position, (k, value) in enumerate(zip(map(id_key, meta.values(key)), values.tolist(), strict=True)):
        if k and id_key(value) and id_key(lookup.setdefault(k, value)) != id_key(value):
            raise InputError(
                f"{meta.where(position)}: {k!r} has the {name} {listing([value])} here, but "
                f"{listing([lookup[k]])} above. Correct one of them."
            )
    return lookup
