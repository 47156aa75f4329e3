import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage
from skimage.measure import regionprops_table

from fewlabels.images.cells.segmentation import Segmentation
from fewlabels.images.cells.sums import add_sums
from fewlabels.images.picture import BadImage

masks = arrays(np.int16, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.integers(0, 4)).filter(np.any)


@given(masks, st.integers(1, 4))
def test_agrees_with_regionprops_in_any_bands(mask, step):
    image, tops = np.random.default_rng(0).random(mask.shape), range(0, len(mask), step)
    cells = Segmentation.of(mask[top : top + step] for top in tops)
    asked = ("label", "centroid", "area", "axis_major_length", "axis_minor_length", "eccentricity", "intensity_mean")
    numbers, y, x, *shapes, means = regionprops_table(mask, image, asked).values()
    centres, ours = cells.geometry()
    totals = np.zeros(len(numbers))
    for top in tops:
        add_sums(totals, cells, image[top : top + step], top)
    assert cells.numbers.tolist() == numbers.tolist()
    np.testing.assert_allclose(np.c_[centres, ours[:, :4], totals / ours[:, 0]], np.c_[x, y, *shapes, means], atol=1e-6)


@given(masks)
def test_reads_back_with_background_outside(mask):
    cells, (height, width) = Segmentation.of([mask]), mask.shape
    assert np.array_equal(cells.read(-2, -2, width + 4, height + 4), np.pad(mask, 2))
    doubled = Segmentation.of([mask.repeat(2, 0).repeat(2, 1)])
    assert np.array_equal(doubled.read(0, 0, 2 * width, 2 * height, shrink=2), mask)


@given(masks)
def test_a_black_and_white_mask_is_split_into_islands(mask):
    islands, n = ndimage.label(mask)
    cells = Segmentation.of([255 * (mask > 0)]).separated()
    assert np.array_equal(cells.read(0, 0, *mask.shape[::-1]), islands if n > 1 else 255 * islands)


def test_huge_numbers_cost_nothing():
    assert Segmentation.of([np.array([[2**62, -1, 3]])]).numbers.tolist() == [3, 2**62]


@pytest.mark.parametrize(
    ("mask", "said"),
    [
        (np.zeros((4, 4)), "no cells"),
        (np.full((4, 4), 0.7), "whole numbers"),
        (np.random.default_rng(0).integers(0, 99, (90, 90)), "scattered"),
    ],
)
def test_what_is_no_mask_is_refused(mask, said):
    with pytest.raises(BadImage, match=said):
        Segmentation.of([mask]).checked()
