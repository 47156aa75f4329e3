"""What every source of images tells the user of its reading."""

from collections.abc import Mapping

from fewlabels.core.cache import Cache
from fewlabels.core.errors import count, listing

_MOST_NAMED = 50


def left_out(faults: Mapping[str, str]) -> list[str]:
    """A note on each image that cannot be used, given its reason, and one that counts any past the first 50.

    >>> left_out({"a.tif": "it is damaged"})
    ['a.tif is left out: it is damaged.']
    """
    names = sorted(faults)
    notes = [f"{name} is left out: {faults[name]}." for name in names[:_MOST_NAMED]]
    if rest := names[_MOST_NAMED:]:
        notes.append(f"Left out {count(len(rest), 'more image')}: {listing(rest)}.")
    return notes


def shown_channels(channels: tuple[str, ...]) -> str:
    """What kind of image has these channels.

    >>> shown_channels(("DAPI", "CD3"))
    "2 channels ('DAPI', 'CD3')"
    """
    return f"{len(channels)} channels ({listing(channels)})" if channels else "plain grey or colour"


def sort_kinds(
    counts: Mapping[tuple[str, ...], int], wanted: tuple[str, ...] | None
) -> tuple[tuple[str, ...], dict[tuple[str, ...], str]]:
    """The channels that a model wants, or else the commonest; and for each other kind, why it is left out."""
    commonest = max(sorted(counts), key=lambda kind: (counts[kind], len(kind)), default=())
    channels = commonest if wanted is None else wanted
    usual = f"{'the other images have' if wanted is None else 'the model needs'} {shown_channels(channels)}"
    others = (kind for kind in counts if kind != channels)
    return channels, {kind: f"it has {shown_channels(kind)}, but {usual}. Export all images alike" for kind in others}


def cache_notes(cache: Cache) -> list[str]:
    """A note if the work could not be kept."""
    return [
        f"The features could not be kept in {cache.path.parent}, so the next command measures the images "
        "again. Set FEWLABELS_CACHE to a folder with free space that you may write to."
    ] * cache.failed
