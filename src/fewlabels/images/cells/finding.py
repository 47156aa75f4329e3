"""Which files make up each multiplex image, and which is its mask."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from fewlabels.core.errors import InputError, count, listing
from fewlabels.images.cells.files import open_file
from fewlabels.images.cells.pairing import named_as_mask, pair_masks
from fewlabels.images.cells.samples import Samples, split_samples
from fewlabels.images.channel_names import NUCLEAR_STAIN
from fewlabels.images.finding import find_images, folder_of
from fewlabels.images.picture import BadImage

_SEGMENT = "Make masks with a program such as Cellpose, Mesmer or StarDist: each cell has its own number, on 0."


@dataclass(frozen=True)
class Multiplex:
    """One file with all the channels, or a file for each marker, and the mask. `markers` is from the files' names."""

    files: tuple[Path, ...]
    mask: Path
    markers: tuple[str, ...]


@dataclass(frozen=True)
class Found:
    """The images by name, why others cannot be used, and what else the user should know."""

    images: dict[str, Multiplex]
    faults: dict[str, str]
    notes: list[str]


def find_multiplexes(path: Path, masks: Path) -> Found:
    """The images at a path, each with its mask. Their name is the path of the file or the folder below `path`."""
    if not masks.exists():
        raise InputError(f"Cannot read {masks}: there is no such file or folder. Correct --masks.")
    root, mask_root = folder_of(path).resolve(), folder_of(masks).resolve()
    files, notes = find_images(path, slides=True)
    mask_files = _masks(masks, {root / name for name in files}, mixed=masks.is_dir() and root.is_relative_to(mask_root))
    taken = {mask_root / name for name in mask_files}
    files = [name for name in files if root / name not in taken]
    if 0 < len(others := list(filter(named_as_mask, files))) < len(files):
        notes.append(f"Passed over {listing(others)}, named as masks. If they are images, rename them.")
        files = sorted(set(files) - set(others))
    if not files:
        raise InputError(f"{path} holds only masks. Give the images first, and the masks after --masks.")
    if not mask_files:
        raise InputError(
            f"{masks} holds no masks, only {listing(files, 3)}. Beside its image, a mask needs mask or labels in its "
            f"name, as in E34_mask.tiff. {_SEGMENT}"
        )
    parts, stained = _gathered(root, files, mask_files)
    pairs, faults = pair_masks(list(parts), mask_files)
    pairs |= stained
    if masks.is_file() and len(parts) == 1 and not pairs:
        _check_not_anothers(path, masks)
        pairs = dict.fromkeys(parts, masks.name)
    if path.is_dir() and (spare := sorted(set(mask_files) - set(pairs.values()))):
        notes.append(f"Found no image for {count(len(spare), 'mask')}: {listing(spare)}.")
    images = {
        name: Multiplex(tuple(map(root.joinpath, parts[name])), mask_root / pairs[name], tuple(parts[name].values()))
        for name in sorted(pairs)
    }
    return Found(images, {name: fault for name, fault in faults.items() if name not in pairs}, notes)


def _masks(masks: Path, images: set[Path], mixed: bool) -> list[str]:
    """Where masks are `mixed` with images, their names must say which they are."""
    names, root = find_images(masks, slides=True)[0], folder_of(masks).resolve()
    if not mixed:
        return names
    return [name for name in names if named_as_mask(name)] or [name for name in names if root / name not in images]


def _gathered(root: Path, files: list[str], masks: list[str]) -> tuple[Samples, dict[str, str]]:
    """Take a folder of one-channel files that have no masks of their own as one image, or as one for each sample.

    Also gives the mask of each such image in which only the nuclear stain has one, as Cellpose leaves it.
    """
    folders = defaultdict(list)
    for name in files:
        folder = str(PurePosixPath(name).parent)
        folders[root.name if folder == "." else folder].append(name)
    paired, whole = pair_masks(files, masks)[0], pair_masks(list(folders), masks, lone=False)[0]
    images: Samples = {}
    stained: dict[str, str] = {}
    for folder, names in folders.items():
        masked = {name: paired[name] for name in names if name in paired}
        nuclear = {name for name in names if NUCLEAR_STAIN.search(PurePosixPath(name).name)}
        by_stain = nuclear.issuperset(masked) and len(nuclear) < len(names)
        gathered: Samples = {}
        if len(names) > 1 and (by_stain or not masked) and all(_one_channel(root / name) for name in names[:3]):
            if len(nuclear) > 1 if masked else folder not in whole:
                gathered = split_samples(names, masks, masked)
            if not gathered and len(masked) < 2:
                gathered = {folder: {name: PurePosixPath(name).name for name in names}}
        taken = {name for own in gathered.values() for name in own}
        images |= gathered | {name: {name: ""} for name in names if name not in taken}
        stained |= {image: masked[name] for image, own in gathered.items() for name in own if name in masked}
    return images, stained


def _one_channel(path: Path) -> bool:
    with suppress(BadImage):
        return len(open_file(path, listed=True).channels) == 1
    return True


def _check_not_anothers(image: Path, mask: Path) -> None:
    """One image and one mask are a pair whatever their names, unless the mask is plainly the image's neighbour's."""
    if image.is_file():
        beside = [file.name for file in image.parent.iterdir() if file.suffix == image.suffix]
        for other in pair_masks([name for name in beside if not named_as_mask(name)], [mask.name])[0]:
            if other != mask.name:
                raise InputError(
                    f"By its name, {mask} is the mask of {other}, not of {image.name}. Correct --masks, or rename it."
                )
