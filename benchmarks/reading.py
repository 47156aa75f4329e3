"""Time the readers on generated tables, beside polars' own read of the same file.

Usage: python benchmarks/reading.py [--rows N]

Each case runs in a new process, so that its peak memory is its own.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from measure import fresh, rounded, table, weighed

from fewlabels.sources import read_answers, read_items


def numbers(rng, rows, columns):
    return pl.DataFrame(rng.normal(size=(rows, columns)).round(5)).with_row_index("id")


def words(rng, rows, columns):
    texts = {
        f"text {j}": pl.Series([f"kind {c}" for c in "abcdefgh"])[rng.integers(8, size=rows)] for j in range(columns)
    }
    return pl.DataFrame(texts | {"day": pl.Series(rng.integers(9000, size=rows)).cast(pl.Date)}).with_row_index("id")


def ratings(rng, rows, _):
    return pl.DataFrame(
        {n: rng.integers(size, size=rows) for n, size in (("id", rows // 5), ("rater", 500), ("label", 3))}
    )


def write(make, shape, path):
    frame = make(np.random.default_rng(0), *shape)
    (frame.write_csv if path.suffix == ".csv" else frame.write_parquet)(path)


def cost(read, path):
    used = weighed(read, path)[1]
    return f"{rounded(used.wall)} s, {rounded(used.cpu)} s of the processor, {used.memory:,.0f} MB"


def rows(most, folder):
    for name, make, shape, read, suffixes in [
        ("numbers", numbers, (500, 32), read_items, [".csv"]),
        ("numbers", numbers, (most, 32), read_items, [".parquet", ".csv"]),
        ("numbers", numbers, (200, most // 50), read_items, [".parquet", ".csv"]),
        ("words, and a date", words, (most, 8), read_items, [".csv"]),
        ("id, rater and label", ratings, (most, 3), read_answers, [".csv"]),
    ]:
        for suffix in suffixes:
            path, plain = Path(folder, f"table{suffix}"), pl.read_csv if suffix == ".csv" else pl.read_parquet
            fresh(write, make, shape, path)
            yield f"{shape[0]:,} x {shape[1]:,}: {name}, {suffix}", fresh(cost, read, path), fresh(cost, plain, path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    most = parser.parse_args().rows
    with TemporaryDirectory() as folder:
        for line in table(("Input", "fewlabels", "polars, only reading"), rows(most, folder)):
            print(line, flush=True)


if __name__ == "__main__":
    main()
