"""Writes a small file of each kind in the present format, with its predictions: python tests/modelfile/kept/make.py

Run it once for each new format number. The files of earlier formats are never written again.
"""

import json
from pathlib import Path

import numpy as np
from sklearn.svm import SVC

from fewlabels import ActiveLearner
from fewlabels.bags.registry import BAG_LEARNERS
from fewlabels.learners import LEARNERS
from fewlabels.modelfile.archive import FORMAT


def table(rng, n):
    size = rng.normal(size=n).round(3)
    return {"id": [f"c{row}" for row in range(n)], "size": [None, *size[1:]], "stain": ["HE", "PAS"] * (n // 2)}, size


def slides(rng, n):
    size = rng.normal(size=(n, 3)).round(3)
    size[::2, 0] += 4
    return {"bag": np.repeat(range(n), 3).tolist(), "size": size.ravel().tolist()}


def main():
    folder, rng = Path(__file__).with_name(f"format{FORMAT}"), np.random.default_rng(0)
    folder.mkdir()
    (pool, size), new = table(rng, 12), table(rng, 4)[0]
    classes, loops = np.where(size > 0, "large", "small"), {}
    cases = [(name, name, classes) for name in LEARNERS if name != "agile"] + [("svc", SVC(), classes), ("measured", "auto", size)]
    for name, learner, labels in cases:
        loops[name] = ActiveLearner(pool, learner=learner), new
        loops[name][0].tell(pool["id"][:10], labels[:10], rater="A")
    for name in set(BAG_LEARNERS) - {"attention"}:
        loops[f"bag-{name}"] = ActiveLearner(slides(rng, 8), learner=name), slides(rng, 2)
        loops[f"bag-{name}"][0].tell(range(8), ["ill", "well"] * 4, level="bag")
    expected = {}
    for name, (loop, items) in sorted(loops.items()):
        loop.model().save(folder / f"{name}.fewlabels")
        expected[name] = {"items": items, "belief": loop.predictions(items).belief.tolist()}
    for name in ("auto", "bag-auto"):
        loops[name][0].save(folder / f"{name}.loop")
        expected[name]["labels"] = len(loops[name][0].ratings)
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
