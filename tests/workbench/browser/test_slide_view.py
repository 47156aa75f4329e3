"""The slide, and multiplex cells."""

from io import BytesIO

import numpy as np
import pytest
import tifffile
from PIL import Image
from playwright.sync_api import expect

WIDTH, HEIGHT = 320, 160


def on_screen(tab, x, y):
    """Where a pixel of the slide is, while its width fills the stage."""
    box = tab.stage.bounding_box()
    scale = box["width"] / WIDTH
    return box["x"] + x * scale, box["y"] + box["height"] / 2 + (y - HEIGHT / 2) * scale


def draw(tab, *points):
    first, *others = (on_screen(tab, *point) for point in points)
    tab.page.mouse.move(*first)
    tab.page.mouse.down()
    for point in others:
        tab.page.mouse.move(*point, steps=2)
    tab.page.mouse.up()


def test_regions_the_map_and_the_whole_slide(serve, visit, tmp_path):
    halves = np.repeat([[150, 40, 90], [60, 40, 150]], WIDTH // 2, 0)
    pixels = np.random.default_rng(0).integers(0, 60, (HEIGHT, WIDTH, 3)) + halves
    Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / "s.png")
    site = serve(tmp_path / "s.png", reading={"tile": 16, "slide_mpp": 0.5})
    tab = visit(site.link())
    page = tab.page
    expect(page.get_by_alt_text("Its surroundings")).to_be_visible()
    tab.go("Slide")
    tab.ready()
    bar = page.locator(".scale")
    expect(bar).to_have_text("20 µm")
    assert bar.bounding_box()["width"] == pytest.approx(on_screen(tab, 40, 0)[0] - on_screen(tab, 0, 0)[0], abs=1)

    page.keyboard.press("1")
    draw(tab, (16, 16), (64, 48))
    page.keyboard.press("2")
    draw(tab, (300, 100))
    draw(tab, (190, 14), (230, 14), (190, 54), (190, 20))
    tab.settle()
    box = {f"s.png:{x}:{y}": "a" for x in (16, 32, 48) for y in (16, 32)}
    lasso = dict.fromkeys(["s.png:192:16", "s.png:208:16", "s.png:192:32"], "b")
    assert site.said() == box | {"s.png:288:96": "b"} | lasso

    site.bench.train()
    page.keyboard.press("m")
    expect(page.get_by_role("list", name="Legend")).to_contain_text("%")
    page.get_by_label("Opacity").fill("1")
    painted = """([x, y]) => {
        const canvas = document.querySelector(".zoom canvas"), box = canvas.getBoundingClientRect();
        const [, green, blue] = canvas.getContext("2d").getImageData(x - box.x, y - box.y, 1, 1).data;
        return green > 100 && blue > 140;
    }"""
    page.wait_for_function(painted, arg=on_screen(tab, 40, 24))  # class a's blue, which the image has nowhere

    page.get_by_label("Label of the whole slide").select_option("b")
    tab.settle()
    assert site.bench.owner.call("scene", file="s.png")["mine"] == "b"
    tab.click("Undo")
    tab.click("Undo")
    tab.settle()
    expect(page.get_by_label("Label of the whole slide")).to_have_value("No label")
    assert site.said() == box | {"s.png:288:96": "b"}

    tab.go("Label")
    page.get_by_role("link", name="Show in slide").click()
    expect(page.get_by_role("button", name="Show", exact=True)).to_have_attribute("aria-pressed", "false")


def test_a_cell_has_channels_contrast_and_an_outline(serve, visit, tmp_path):
    mask = np.kron(np.arange(1, 17).reshape(4, 4), np.pad(np.ones((8, 8)), 4)).astype(np.uint16)
    levels = np.random.default_rng(0).integers(900, 1000, (2, 64, 64))
    names = {"axes": "CYX", "Channel": {"Name": ["DAPI", "CD3"]}}
    tifffile.imwrite(tmp_path / "core.ome.tif", (levels * (mask > 0)).astype(np.uint16), metadata=names)
    tifffile.imwrite(tmp_path / "core_mask.tif", mask)
    tab = visit(serve(tmp_path / "core.ome.tif", reading={"masks": tmp_path / "core_mask.tif"}).link())
    item = tab.ready()

    def after(act):
        """The cell's picture, once a control has changed it."""
        old = tab.page.get_by_alt_text(item).element_handle()
        act()
        old.wait_for_element_state("hidden")
        return np.asarray(Image.open(BytesIO(tab.page.locator(".around").screenshot())).convert("RGB"))

    def centre(picture):
        return picture[len(picture) // 2, len(picture) // 2]

    def white(picture):
        return (picture.min(axis=2) > 200).sum()

    green = after(lambda: tab.click("DAPI"))
    assert centre(green)[1] > 200 > 40 > centre(green)[2]
    assert white(after(lambda: tab.page.keyboard.press("x"))) < white(green)
    assert centre(after(lambda: tab.page.get_by_label("Black level of CD3").fill("1"))).max() < 40
