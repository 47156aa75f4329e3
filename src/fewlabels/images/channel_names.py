"""The names of a multiplex image's channels."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from fewlabels.images.finding import without_suffix
from fewlabels.tables.headers import name_key

if TYPE_CHECKING:
    from tifffile import TiffFile

NUCLEAR_STAIN = re.compile(r"(?<![a-z])(dapi|hoechst|dna|hh3|h3|histone|nuc)", re.IGNORECASE)

_NO_NAME = re.compile(r"c:\d+/\d+.*|channel[ :]?\d+:\d+", re.IGNORECASE)  # what Bio-Formats puts for want of one
_LONGEST = 60


def numbered(channels: int) -> tuple[str, ...]:
    """The names of channels that have none.

    >>> numbered(2)
    ('channel1', 'channel2')
    """
    return tuple(f"channel{number + 1}" for number in range(channels))


def distinct(names: Sequence[str]) -> tuple[str, ...]:
    """Number the blanks and the repeats, as where each cycle of staining has its own DAPI.

    >>> distinct(["DAPI", "", "dapi"])
    ('DAPI', 'channel2', 'dapi (2)')
    """
    seen: Counter[str] = Counter()
    made = []
    for given, number in zip(names, numbered(len(names)), strict=True):
        name = stem = given.strip() or number
        while seen[name_key(name)]:
            seen[name_key(stem)] += 1
            name = f"{stem} ({seen[name_key(stem)]})"
        seen[name_key(name)] += 1
        made.append(name)
    return tuple(made)


def names_of_files(files: Sequence[str], folder: str = "") -> tuple[str, ...]:
    """The markers that files are named for, less the name of the sample that begins or ends them all.

    >>> names_of_files(["fov1_CD3.tif", "fov1_HLA_DR.tif"]), names_of_files(["HLA_A.tif", "HLA_B.tif"])
    (('CD3', 'HLA_DR'), ('HLA_A', 'HLA_B'))
    """
    parts = [re.split(r"(?<=[_ ])|(?=[_ ])", without_suffix(file)) for file in files]
    for _ in ("start", "end"):
        shared = 0
        while shared < min(map(len, parts)) - 1 and len({words[shared] for words in parts}) == 1:
            shared += 1
        if any(re.search(r"\d", word) or word == folder for word in parts[0][:shared]):
            parts = [words[shared:] for words in parts]
        parts = [words[::-1] for words in parts]
    return distinct(["".join(words) for words in parts])


def unless_colours(names: tuple[str, ...]) -> tuple[str, ...]:
    """Channels that are called red, green and blue are a colour image, which has no names.

    >>> unless_colours(("R", "G", "B")), unless_colours(("Red", "Green"))
    ((), ('Red', 'Green'))
    """
    return () if [name.lower() for name in names] in (["red", "green", "blue"], ["r", "g", "b"]) else names


def channel_names(tiff: "TiffFile", channels: int) -> tuple[str, ...]:
    """The names in a TIFF's OME or ImageJ metadata, or those of its pages. Failing those, numbers."""
    for found in _candidates(tiff, channels):
        names = ["" if _NO_NAME.fullmatch(name) else name for name in found]
        if len(names) == channels and len(set(names) - {""}) >= min(2, channels):
            return names_of_files(names) if all(without_suffix(n) != n for n in names) else distinct(names)
    return numbered(channels)


def _candidates(tiff: "TiffFile", channels: int) -> Iterator[list[str]]:
    with suppress(ElementTree.ParseError):
        described = ElementTree.fromstring(tiff.ome_metadata or "<OME/>").findall(".//{*}Channel")
        yield [channel.get("Name", "") for channel in described][:channels]
    labels = (tiff.imagej_metadata or {}).get("Labels", ())
    yield [label.partition("\n")[0] for label in ([labels] if isinstance(labels, str) else labels)]
    pages = [tiff.pages[number].aspage() for number in range(min(channels, len(tiff.pages)))]
    yield [_described(page.description) for page in pages]
    yield [str(page.tags.valueof("PageName", "")) for page in pages]


def _described(description: str) -> str:
    """The marker in a page's description: MIBItiff has JSON there, Akoya's QPTIFF has XML, and others a name."""
    with suppress(ValueError, ElementTree.ParseError):
        if description.startswith("{"):
            return str(json.loads(description).get("channel.target", ""))
        if description.startswith("<"):
            page = ElementTree.fromstring(description)
            return page.findtext("Biomarker") or page.findtext("Name") or ""
    return "" if len(description) > _LONGEST or re.search(r"[=\n<{]", description) else description
