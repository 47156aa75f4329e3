"""The user's own masks of nuclei."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from fewlabels.core.arrays import Bools, Ints
from fewlabels.core.errors import InputError
from fewlabels.images.finding import find_images, folder_of
from fewlabels.images.picture import BadImage
from fewlabels.images.reading import opened, read_header

_NECK = 1.0  # pixels by which a waist must be thinner than both sides, for them to be two nuclei


def pair_nuclei(folder: Path, names: list[str], masks: Path) -> tuple[list[str], Callable[[int], Path]]:
    """The images' names, less any that are the masks, and a function from a place in that list to its mask.

    The function raises `BadImage` for an image with no mask.
    """
    from fewlabels.images.cells.pairing import named_as_mask, pair_masks

    mask_names, masks = find_images(masks)[0], folder_of(masks).resolve()
    images = folder.resolve()
    if images.is_relative_to(masks):
        mask_names = [name for name in mask_names if named_as_mask(name)]
    taken = {masks / name for name in mask_names}
    names = [name for name in names if images / name not in taken]
    pairs, faults = pair_masks(names, mask_names)
    if not pairs:
        raise InputError(f"No mask in {masks} fits an image in {folder}. Name each mask as its image, with _mask.")

    def mask_of(position: int) -> Path:
        if (name := names[position]) in faults:
            raise BadImage(faults[name])
        return masks / pairs[name]

    return names, mask_of


def read_nuclei(path: Path, shape: tuple[int, ...]) -> Ints:
    """A number for each nucleus, from a mask that gives each a number or a colour, or all of them the same."""
    from skimage.measure import label

    with _named(path):
        with opened(path) as file:
            pixels = read_header(file).decode().pixels
        if pixels.shape[:2] != tuple(shape):
            raise BadImage(
                f"it is {pixels.shape[1]} × {pixels.shape[0]} px, but the image is {shape[1]} × {shape[0]}. Export "
                "both at one size"
            )
        if path.suffix.lower() in (".jpg", ".jpeg"):  # compression blurs the values
            pixels = pixels.max(2, keepdims=True) > 127
        if pixels.shape[2] == 3 and pixels.dtype == np.uint8:
            pixels = pixels @ np.array([[1], [2**8], [2**16]], np.int32)
        if pixels.shape[2] != 1 or (pixels.dtype.kind == "f" and (pixels != np.rint(pixels)).any()):
            raise BadImage("it is not one channel of whole numbers. Save 0 for the background and more for nuclei")
        values = pixels[..., 0].astype(np.int64) if pixels.dtype.kind == "f" else pixels[..., 0]
        labels = label(values, connectivity=1).astype(np.int32)
        border = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
        if np.bincount(border, minlength=2)[1:].max() > len(border) / 2:
            raise BadImage("its background is not black. Save 0 for the background and more for nuclei")
    kept = values[labels > 0]
    return split_touching(labels > 0) if len(kept) and kept.min() == kept.max() else labels


def split_touching(mask: Bools) -> Ints:
    """Number the nuclei of a binary mask, cutting clumps at their waists by a watershed of the depth."""
    from scipy import ndimage
    from skimage.morphology import local_maxima, reconstruction
    from skimage.segmentation import watershed

    labels, count = ndimage.label(mask)
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        clump = np.pad(labels[box] == number, 1)
        depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(clump), 1)
        seeds, parts = ndimage.label(local_maxima(reconstruction(depth - _NECK, depth)) & clump, np.ones((3, 3)))
        if parts > 1:
            pieces = watershed(-depth, seeds, mask=clump)[1:-1, 1:-1]
            labels[box][pieces > 1] = pieces[pieces > 1] + count - 1
            count += parts - 1
    return labels


@contextmanager
def _named(path: Path) -> Iterator[None]:
    try:
        yield
    except BadImage as error:
        raise BadImage(f"its mask {path.name} cannot be used: {error}") from error
