import numpy as np
import pytest

from fewlabels.sources.scaling import fit_scaling


def by_sorting(numbers):
    ordered = np.sort(numbers[np.isfinite(numbers)])
    trim = max(1, len(ordered) // 50) if len(ordered) >= 5 else 0
    least, most = ordered[[trim, -1 - trim] if ordered[trim] < ordered[-1 - trim] else [0, -1]]
    low, high = least - 3 * (most - least), most + 3 * (most - least)
    tame = ordered[(low <= ordered) & (ordered <= high)]
    return {"median": np.median(ordered), "centre": tame.mean(), "scale": tame.std(), "low": low, "high": high}


@pytest.mark.parametrize("n", [2, 3, 4, 5, 6, 7, 50, 101, 5000])
def test_the_scaling_is_that_of_the_sorted_column_in_any_order(n):
    rng = np.random.default_rng(n)
    for numbers in (rng.standard_cauchy(n), np.arange(n) % 3.0, np.eye(n, 1).ravel(), 1e9 + rng.random(n)):
        numbers = rng.permutation(np.r_[numbers, np.nan, np.inf, -np.inf])
        given = numbers.copy()
        assert fit_scaling(numbers) == pytest.approx(by_sorting(numbers), rel=1e-9, abs=1e-9)
        assert fit_scaling(numbers) == fit_scaling(numbers[::-1])
        np.testing.assert_array_equal(numbers, given)


@pytest.mark.parametrize("numbers", [[], [np.nan], [2.0, 2.0, np.inf]])
def test_a_column_that_does_not_vary_has_none(numbers):
    assert fit_scaling(np.array(numbers)) is None
