"""Writes a small file of each kind in the present format, with its predictions: python tests/modelfile/kept/make.py

Run it once for each new format number. The files of earlier formats are never written again.
"""

import json
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import numpy as np
import tifffile
from PIL import Image
from sklearn.svm import SVC

from fewlabels import ActiveLearner, read_items
from fewlabels.bags.registry import BAG_LEARNERS
from fewlabels.learners import LEARNERS
from fewlabels.modelfile.archive import FORMAT
from fewlabels.sources import write_features
from fewlabels.sources.images import ImageSource


def table(rng, n):
    size = rng.normal(size=n).round(3)
    return {"id": [f"c{row}" for row in range(n)], "size": [None, *size[1:]], "stain": ["HE", "PAS"] * (n // 2)}, size


def slides(rng, n):
    size = rng.normal(size=(n, 3)).round(3)
    size[::2, 0] += 4
    return {"bag": np.repeat(range(n), 3).tolist(), "size": size.ravel().tolist()}


def pictures(rng, folder):
    """A slide whose right half is dark, and an image of two markers with 16 cells."""
    (folder / "slides").mkdir(), (folder / "cells").mkdir(), (folder / "masks").mkdir()
    slide = rng.integers(100, 140, (32, 64, 3), np.uint8) + np.uint8([60, 0, 50])
    slide[:, 32:] -= 70
    Image.fromarray(slide).save(folder / "slides" / "a.png")
    mask = np.kron(np.arange(1, 17).reshape(4, 4), np.pad(np.ones((6, 6), int), 1)).astype(np.uint16)
    planes = rng.poisson([1 + 20 * (mask % 2), 1 + 20 * (mask % 3 == 1)]).astype(np.uint16)
    names = {"axes": "CYX", "Channel": {"Name": ["CD3", "DNA"]}}
    tifffile.imwrite(folder / "cells" / "a.ome.tif", planes, metadata=names, compression="zlib")
    Image.fromarray(mask).save(folder / "masks" / "a.png")


def of_two_levels(rng):
    pool = slides(rng, 8)
    loop = ActiveLearner({**pool, "id": [f"t{row}" for row in range(24)]})
    loop.tell(range(8), ["ill", "well"] * 4, level="bag")
    loop.tell([f"t{row}" for row in range(12)], np.where(np.array(pool["size"][:12]) > 2.5, "ill", "well"))
    return loop, {"items": slides(rng, 2)}


def write_further(folder, rng):
    """Models and loops of two levels, of images and of AGILE, with a network and a features file."""
    from fewlabels.fewshot import AGILE

    pictures(rng, folder)
    with chdir(folder):
        cells, kinds = read_items("cells", masks="masks"), ["T", "other"] * 8
        AGILE(steps=2).meta_fit(cells, kinds).save("network.safetensors")
        tiles = read_items("slides", tile=16)
        loops = {"levels": of_two_levels(rng), "tiles": (ActiveLearner(tiles, learner="logistic"), {"items": "slides"})}
        loops["tiles"][0].tell(tiles.ids[:4], ["light", "light", "dark", "dark"])
        for name, learner in (("cells", "logistic"), ("agile", "network.safetensors")):
            loops[name] = ActiveLearner(cells, learner=learner), {"items": "cells", "masks": "masks"}
            loops[name][0].tell(cells.ids[:6], kinds[:6])
        expected = {}
        for name, (loop, new) in loops.items():
            model = loop.model()
            model.save(f"{name}.fewlabels")
            items = read_items(new["items"], recipe=model.recipe, masks=new.get("masks"))
            expected[name] = {**new, "belief": model.predictions(items).belief.tolist(), "labels": len(loop.ratings)}
        loops["levels"][0].save("levels.loop")
        for level in ("item", "bag"):
            expected["levels"][level] = (
                loops["levels"][0].predictions(expected["levels"]["items"], level).belief.tolist()
            )
        # These name their images by a full path, which must not be one of the maker's.
        with patch.object(ImageSource, "to_plain", _with_relative_paths(ImageSource.to_plain)):
            loops["tiles"][0].save("tiles.loop")
            loops["agile"][0].save("agile.loop")
            write_features("slides", "tiles.parquet", tile=16)
    return expected


def _with_relative_paths(to_plain):
    return lambda source, folder=None: to_plain(source, Path.cwd())


def main():
    folder, rng = Path(__file__).with_name(f"format{FORMAT}"), np.random.default_rng(0)
    folder.mkdir()
    (pool, size), new = table(rng, 12), table(rng, 4)[0]
    classes, loops = np.where(size > 0, "large", "small"), {}
    cases = [(name, name, classes) for name in LEARNERS if name != "agile"] + [
        ("svc", SVC(), classes),
        ("measured", "auto", size),
    ]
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
    expected |= write_further(folder, np.random.default_rng(1))
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
