import numpy as np

from fewlabels import read_items
from fewlabels.report.heat_maps import View
from fewlabels.sources.places import layouts


def painted(scores, **places):
    view = View(layouts(read_items({"file": ["a"] * len(scores), **places, "tone": scores}))["a"])
    return view.painted(np.array(scores, float)[:, None], 660)[..., 0], view.window


def test_overlaps_are_averaged():
    grid, window = painted([1, 3, 9], x=[0, 128, 256], y=[0] * 3, size=[256] * 3)
    assert window[:4] == (0, 0, 512, 256)
    assert [grid[0, x * grid.shape[1] // 512] for x in (64, 192, 320, 448)] == [1, 2, 6, 9]


def test_tiles_of_no_stated_size_touch_and_leave_the_rest_blank():
    grid, _ = painted([1, 2, 3], x=[0, 50, 0], y=[0, 0, 50])
    half = len(grid) // 2
    np.testing.assert_array_equal(grid[half - 1 : half + 1, half - 1 : half + 1], [[1, 2], [3, np.nan]])
