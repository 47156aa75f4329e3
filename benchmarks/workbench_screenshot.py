"""Remake the README's picture of the workbench: python benchmarks/workbench_screenshot.py

It shows the project of `fewlabels demo --serve`. The labels come from a rule on each tile's colour, not from a person.
"""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from skimage.data import immunohistochemistry
from workbench_browser import opened, wait_for_fit

from fewlabels.project.demo import demo_project

OUT = Path(__file__).parent.parent / "docs" / "workbench.png"
ROUNDS, BATCH = 4, 10


def by_colour(image, x, y, size, **_):
    tile = image[round(y) : round(y + size), round(x) : round(x + size)]
    red, _, blue = tile.mean(axis=(0, 1))
    return "stained gland" if red - blue > 25 else "background" if tile[..., 0].std() < 9 and blue > 215 else "stroma"


def main():
    image, model = immunohistochemistry(), 0
    with TemporaryDirectory() as scratch:
        demo_project(Path(scratch)).close()
        with opened(Path(scratch, "project"), viewport={"width": 1280, "height": 760}) as (page, call):
            for _ in range(ROUNDS):
                items = call(f"next?n={BATCH}")["items"]
                call("labels", {"labels": [{"id": i["id"], "label": by_colour(image, **i["place"])} for i in items]})
                model = wait_for_fit(call, model)
            page.keyboard.press("Shift+V")
            page.wait_for_selector(".slide[data-ready]")
            page.keyboard.type("m2")
            page.get_by_label("Opacity").fill("0.35")
            page.get_by_label("Opacity").blur()
            page.get_by_text(f"{ROUNDS * BATCH} labels saved").wait_for()
            page.wait_for_timeout(5000)  # for the tiles, which nothing in the page announces
            picture = Image.open(BytesIO(page.screenshot())).convert("RGB")
    picture.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE).save(OUT, optimize=True)
    print(f"Wrote {OUT}: {OUT.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
