"""Time the readers on generated tables, beside polars' own read of the same file.

Usage: python benchmarks/reading.py

Each case runs in a new process, so that its peak memory is its own.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from measure import fresh, heading, weighed

from fewlabels.sources import read_items, read_ratings

SHAPES = {"1,000,000 x 32": (1_000_000, 32), "200 x 10,000": (200, 10_000)}


def write_items(path: Path, shape: tuple[int, int]) -> None:
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=shape).round(5)).with_row_index("id")
    (frame.write_csv if path.suffix == ".csv" else frame.write_parquet)(path)


def measure(read, source) -> str:
    cost = weighed(read, source)[1]
    return f"{cost.wall:.2f} s, {cost.memory:,.0f} MB"


def measure_ratings(dtype: type[pl.DataType]) -> str:
    rng = np.random.default_rng(0)
    sizes = {"id": 200_000, "rater": 500, "label": 3}
    frame = pl.DataFrame({name: rng.integers(size, size=1_000_000) for name, size in sizes.items()})
    return measure(read_ratings, frame.cast(dtype))


def main() -> None:
    heading("Input | fewlabels | polars, only reading")
    with TemporaryDirectory() as folder:
        for name, shape in SHAPES.items():
            for suffix, plain in ((".parquet", pl.read_parquet), (".csv", pl.read_csv)):
                path = Path(folder, f"items{suffix}")
                fresh(write_items, path, shape)
                ours, theirs = (fresh(measure, read, path) for read in (read_items, plain))
                print(f"| Items, {name}, {suffix} | {ours} | {theirs} |")
        for name, dtype in (("numbers", pl.Int64), ("text", pl.String)):
            print(f"| 1,000,000 ratings in a dataframe, as {name} | {fresh(measure_ratings, dtype)} | |")


if __name__ == "__main__":
    main()
