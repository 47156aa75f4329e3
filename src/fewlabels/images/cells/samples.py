"""Several samples in one folder, with a file for each marker of each: fov1_CD3.tif, fov2_CD3.tif and so on."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from fewlabels.images.cells.pairing import pair_masks
from fewlabels.images.channel_names import NUCLEAR_STAIN
from fewlabels.images.finding import without_suffix

Samples = dict[str, dict[str, str]]
"""For each sample, its files, each with the part of its name that is the marker's."""

_BREAK = re.compile(r"[_ .-]+")


def split_samples(files: Sequence[str], masks: Sequence[str], stained: Collection[str]) -> Samples:
    """The samples that have a mask. A sample's name is the start, or the end, that its files' names share.

    `stained` has the files of a nuclear stain with a mask of their own, which is then their sample's.

    >>> split_samples(["a_HLA_DR.tif", "a_DNA.tif", "b_HLA_DR.tif", "b_DNA.tif"], ["a_mask.tif"], ())
    {'a': {'a_HLA_DR.tif': 'HLA_DR', 'a_DNA.tif': 'DNA'}}
    """
    return max((_masked(_shared(files, side), masks, stained) for side in (1, -1)), key=len)


def _shared(files: Sequence[str], side: int) -> Samples:
    """Each start, or with a `side` of -1 each end, that several names have."""
    found: Samples = defaultdict(dict)
    for file in map(PurePosixPath, files):
        stem = without_suffix(file.name)
        for gap in _BREAK.finditer(stem):
            sample, marker = (stem[: gap.start()], stem[gap.end() :])[::side]
            if sample and marker:
                found[str(file.parent / sample)][str(file)] = marker
    return {sample: own for sample, own in found.items() if len(own) > 1}


def _masked(shared: Samples, masks: Sequence[str], stained: Collection[str]) -> Samples:
    """Those that have a mask. A file that two of them claim goes to the one with the longer name."""
    if stained:
        names = [
            name
            for name, own in shared.items()
            if [bool(NUCLEAR_STAIN.search(own[f])) for f in own if f in stained] == [True]
        ]
    else:
        names = list(pair_masks(list(shared), masks, lone=False)[0]) if shared else []
    samples: Samples = {}
    taken: set[str] = set()
    for name in sorted(names, key=len, reverse=True):
        own = {file: marker for file, marker in shared[name].items() if file not in taken}
        if len(own) > 1 and (not stained or any(file in stained for file in own)):
            samples[name] = own
            taken.update(own)
    return samples
