"""Read small items, long-labels and wide-labels files as people really save them, and count the outcomes.

    python benchmarks/file_variations.py [--combinations N] [--seed S]

Each format and each habit of file_habits.py is tried alone, and then in random combinations. A variation whose
bytes are those of another is not counted.
"""

import argparse
import random
import re
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from file_habits import FORMATS, HABITS, WHOLE_FORMATS, draft
from measure import heading

from fewlabels.core.errors import InputError
from fewlabels.core.ratings import Ratings
from fewlabels.sources import read_items, read_ratings

KINDS = ("items", "long", "wide")
OUTCOMES = ("read the same", "refused as ambiguous", "refused needlessly", "silently misread", "crashed")


def variations(combinations, seed):
    """The kind of file, whether its ids and classes are numbers, its format, and its habits by name."""
    rng = random.Random(seed)
    for kind in KINDS:
        for numbered in (False, True):
            yield from ((kind, numbered, name, {}) for name in FORMATS | WHOLE_FORMATS)
            yield from ((kind, numbered, "csv", {n: h}) for family in HABITS.values() for n, h in family.items())
    for _ in range(combinations):
        families = sorted(rng.sample(range(len(HABITS)), rng.randint(2, 5)))
        habits = dict(rng.choice(list(list(HABITS.values())[at].items())) for at in families)
        yield rng.choice(KINDS), rng.random() < 0.5, rng.choice(list(FORMATS)), habits


def said(ratings):
    """Each label, with its item and its rater."""
    named = ratings.ids[ratings.target], ratings.raters[ratings.rater], ratings.scale.values[ratings.label]
    return sorted(tuple(str(cell).casefold().removesuffix(".0") for cell in row) for row in zip(*named, strict=True))


def reading(kind, path, items):
    """All that a model would get from the file. Labels are read with their items, and without."""
    if kind != "items":
        return said(read_ratings(path, items)), said(read_ratings(path))
    read = read_items(path)
    ids = [name.removesuffix(".0") for name in read.ids]
    features = {name.casefold(): dict(zip(ids, column.round(3).tolist(), strict=True))
                for name, column in zip(read.names, read.features.T, strict=True)}  # fmt: skip
    groups = read.group is not None and dict(zip(ids, read.group, strict=True))
    return features, groups, read.labels and said(Ratings.from_answers(read.labels, read))


def _contents(path):
    """What tells files apart. A workbook also says when it was saved."""
    if path.suffix != ".xlsx":
        return path.suffix, path.read_bytes()
    with ZipFile(path) as book:
        return tuple(part.CRC for part in book.infolist() if part.filename.startswith("xl/"))


def outcomes(cases, folder):
    """For each distinct file: its kind, its outcome, and what to tell of it."""
    clean, pools, seen = {}, {}, set()
    for kind in KINDS:
        for numbered in (False, True):
            path = FORMATS["csv"](draft(kind, numbered), folder / f"clean {kind} {numbered}")
            pools.setdefault(numbered, kind == "items" and read_items(path))
            clean[kind, numbered] = reading(kind, path, pools[numbered])
            seen.add(_contents(path))
    for at, (kind, numbered, saved_as, habits) in enumerate(cases):
        table = draft(kind, numbered)
        for habit in habits.values():
            habit(table)
        path = (FORMATS | WHOLE_FORMATS)[saved_as](table, folder / str(at))
        if (contents := _contents(path)) in seen:
            continue
        seen.add(contents)
        story = f"{path.name}, {kind}, {'numbers' if numbered else 'words'}: {' + '.join([saved_as, *habits])}"
        try:
            same = reading(kind, path, pools[numbered]) == clean[kind, numbered]
            yield kind, "read the same" if same else "silently misread", story
        except InputError as error:
            fair = table.doubt and re.search(table.doubt, str(error))
            yield kind, "refused as ambiguous" if fair else "refused needlessly", f"{story}: {error}"
        except Exception as error:
            yield kind, "crashed", f"{story}: {error!r}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--combinations", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        results = list(outcomes(variations(arguments.combinations, arguments.seed), Path(folder)))
    counts = Counter((kind, outcome) for kind, outcome, _ in results)
    heading("Files", "Variations", *map(str.capitalize, OUTCOMES))
    for kind in KINDS:
        row = [counts[kind, outcome] for outcome in OUTCOMES]
        print(f"| {kind} | {sum(row)} | {' | '.join(map(str, row))} |")
    for _, outcome, story in results:
        if outcome in OUTCOMES[2:]:
            print(f"\n{outcome}: {story}", end="")


if __name__ == "__main__":
    main()
