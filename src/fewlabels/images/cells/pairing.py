"""Which mask belongs to which image, by their names."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from fewlabels.core.errors import listing
from fewlabels.core.ids import id_key
from fewlabels.images.finding import without_suffix

Words = tuple[str, ...]

_MASK = r"(?:cp|cell|cells)?[\W_]?masks?|labels?|seg|segmentations?|segmented|whole[\W_]?cell|cellpose|mesmer|stardist"
_GENERAL = r"images?|imgs?|imc|mibi|ome|full|raw|stack|tiff?s?|markers|channels|cells?|probabilities|ilastik(?:_s2)?"
_MASK_WORD = re.compile(rf"(?<![a-z])(?:{_MASK})(?![a-z])")
_ANY_WORD = re.compile(rf"(?<![a-z])(?:{_MASK}|{_GENERAL})(?![a-z])")
_REGION = re.compile(r"(roi|fov|reg|region|core|tile|pos|point|scene|r|s)?\d+|roi|fov|region|core|tile|[a-z]")


def named_as_mask(path: str) -> bool:
    """Whether a file's name, or that of a folder in this path, says that it is a mask.

    >>> named_as_mask("a_cp_masks.png"), named_as_mask("masks/a.png"), named_as_mask("unlabelled.tif")
    (True, True, False)
    """
    return bool(_MASK_WORD.search(_folded(path)))


def pair_masks(images: Sequence[str], masks: Sequence[str], lone: bool = True) -> tuple[dict[str, str], dict[str, str]]:
    """The mask of each image, and for each other image the reason that it has none.

    The closest kind of match decides: the same name but for words such as mask; then but for words such as image;
    then the same in another folder; then one name that begins or ends the other. A match must be the only one of
    its kind for the image and for the mask.

    Parameters
    ----------
    images, masks : lists of str
        Paths below their folders, with forward slashes.
    lone : bool
        Whether one image and one mask are a pair if either has no name but such words.

    Examples
    --------
    >>> pair_masks(["E34_imc.tiff", "E3_imc.tiff"], ["E34_mask.tiff"])[0]
    {'E34_imc.tiff': 'E34_mask.tiff'}
    """
    pairs: dict[str, str] = {}
    faults: dict[str, str] = {}
    settled: set[str] = set()
    for links in _kinds_of_match(images, masks, lone):
        masks_of, images_of = defaultdict(list), defaultdict(list)
        for image, mask in sorted(set(links)):
            if mask not in settled:
                images_of[mask].append(image)
                if image not in pairs and image not in faults:
                    masks_of[image].append(mask)
        for image, fitting in masks_of.items():
            fitting = [mask for mask in fitting if named_as_mask(mask)] or fitting
            if len(fitting) > 1:
                faults[image] = f"the masks {listing(fitting)} all fit its name. Keep one of them in the folder"
            elif len(rivals := images_of[fitting[0]]) > 1:
                faults[image] = (
                    f"the mask {fitting[0]!r} fits each of {listing(rivals)}. Name each mask as its image, with _mask"
                )
            else:
                pairs[image] = fitting[0]
            settled.update(fitting)
    for image in images:
        if image not in pairs and image not in faults:
            faults[image] = f"it has no mask. Add one with a name such as {without_suffix(image)}_mask.tiff"
    return pairs, faults


def _kinds_of_match(images: Sequence[str], masks: Sequence[str], lone: bool) -> Iterator[Iterable[tuple[str, str]]]:
    def links(of_image: Callable[[str], list[Words]], of_mask: Callable[[str], list[Words]]) -> set[tuple[str, str]]:
        found = defaultdict(list)
        for mask in masks:
            for words in of_mask(mask):
                found[words].append(mask)
        return {(image, mask) for image in images for words in of_image(image) for mask in found.get(words, ())}

    def exact(path: str) -> list[Words]:
        return [_words(path, _MASK_WORD)]

    def whole(path: str) -> list[Words]:
        return [_words(path)]

    def base(path: str) -> list[Words]:
        return [words] if (words := _words(path.rpartition("/")[2])) else []

    def filed(found: set[tuple[str, str]]) -> Iterator[tuple[str, str]]:
        """Leave out a mask in another sample's folder."""
        return (pair for pair in found if len({_words(path.rpartition("/")[0]) for path in pair} - {()}) < 2)

    yield links(exact, exact)
    yield links(whole, whole)
    yield filed(links(base, base))
    yield filed(links(_shortened, whole) | links(whole, _shortened))
    if lone and len(images) == len(masks) == 1 and not (_words(images[0]) and _words(masks[0])):
        yield [(images[0], masks[0])]


def _shortened(path: str) -> list[Words]:
    """The starts and ends of a name. What is dropped must not look like the number of a region."""
    words = _words(path)
    starts = [words[:n] for n in range(1, len(words)) if not _REGION.fullmatch(words[n])]
    ends = [words[n:] for n in range(1, len(words)) if not _REGION.fullmatch(words[n])]
    return starts + [end for end in ends if re.search(r"\d", "".join(end))]


def _folded(path: str) -> str:
    return re.sub(r"(?<=[a-z])(?=Mask|Label|Seg)", "_", id_key(without_suffix(path))).casefold()


def _words(path: str, dropped: re.Pattern[str] = _ANY_WORD) -> Words:
    return tuple(re.findall(r"[^\W_]+|\+", dropped.sub(" ", _folded(path))))
