"""One at a time, and in bulk."""

from playwright.sync_api import expect


def test_keys_label_skip_and_undo(pictures, visit):
    tab = visit(pictures.link())
    first, second, third = map(tab.press, "1s2")
    assert "token" not in tab.page.url
    tab.settle()
    assert pictures.said() == {first: "blue", second: "skip", third: "red"}

    tab.page.keyboard.press("z")
    expect(tab.name).to_have_text(third)
    tab.page.keyboard.press("z")
    expect(tab.name).to_have_text(second)
    tab.settle()
    assert pictures.said() == {first: "blue"}

    tab.page.get_by_role("button", name=f"{first}: blue").click()
    assert tab.press("2") == first
    tab.settle()
    assert pictures.said() == {first: "red"}

    tab.page.reload()
    tab.press("z")
    tab.click("Take back")
    expect(tab.toast).to_contain_text("1 label taken back")
    assert pictures.said() == {first: "blue"}


def test_no_item_is_labelled_unseen(pictures, visit):
    tab = visit(pictures.link())
    held = tab.ready()
    for _ in range(3):
        tab.page.keyboard.down("1")  # all but the first are repeats
        tab.ready()
    tab.page.keyboard.up("1")
    tab.settle()

    tab.page.route("**/api/picture?*", lambda _: None)
    tab.page.reload()
    expect(tab.name).to_contain_text(".png")
    tab.page.keyboard.press("2")
    tab.settle()
    assert pictures.said() == {held: "blue"}


def test_an_image_that_has_gone_can_only_be_skipped(pictures, visit, tmp_path):
    (gone,) = pictures.bench.owner.ids(n=1)
    (tmp_path / "images" / gone).unlink()
    tab = visit(pictures.link(), faults="status of 40[04]")
    expect(tab.page.get_by_text("This image cannot be shown")).to_be_visible()
    expect(tab.page.locator(".panel.idle")).to_be_visible()
    tab.page.keyboard.type("1s")
    assert tab.ready() != gone
    tab.settle()
    assert pictures.said() == {gone: "skip"}


def test_a_table_on_a_tablet_with_many_classes_and_names_that_look_like_markup(serve, visit):
    classes = [*"abcdefghij", "<img src=x onerror=alert(1)>", "last"]
    rows = {"id": ["<b>one</b>", "two", "three"], "age": [61, 47, 30], "site": ["<i>arm</i>", "leg", "leg"]}
    site = serve(rows, classes=classes)
    tab = visit(site.link("<u>rater</u>"), viewport={"width": 768, "height": 1024}, has_touch=True)
    keyboard, given = tab.page.keyboard, {}
    for label, act in [
        (classes[10], lambda: keyboard.press("q")),
        ("last", lambda: keyboard.type("/las\n")),
        ("c", lambda: tab.page.get_by_role("button", name="c", exact=True).tap()),
    ]:
        given[item := tab.ready()] = label
        if item == "<b>one</b>":
            expect(tab.page.locator(".record")).to_have_text("age61site<i>arm</i>")
        expect(tab.page.get_by_role("button", name="Skip")).to_be_in_viewport(ratio=1)
        act()
    expect(tab.page.get_by_text("Nothing left to label")).to_be_visible()
    tab.settle()
    assert site.said("<u>rater</u>") == given
    assert tab.page.locator("b, i, u, img[src=x]").count() == 0
    keyboard.press("?")
    expect(tab.page.get_by_role("dialog")).to_contain_text("Give a class")


def test_a_grid_is_fixed_accepted_and_taken_back(pictures, visit):
    tab = visit(pictures.link())
    tab.ready()
    tab.go("Bulk")
    expect(tab.page.get_by_role("heading", name="No model yet")).to_be_visible()
    before = pictures.teach()
    guess = tab.ready().removesuffix("?")
    other, key = ("red", "2") if guess == "blue" else ("blue", "1")
    tiles, keyboard = tab.page.locator(".tile"), tab.page.keyboard
    ids = tiles.evaluate_all("tiles => tiles.map(tile => tile.dataset.id)")
    assert len(ids) > 5
    assert {pictures.bench.truth[item] for item in ids} == {guess}
    tab.page.set_viewport_size({"width": 900, "height": 400})
    expect(tiles.last).to_be_in_viewport(ratio=1)

    tiles.nth(4).hover()
    keyboard.press("c")
    expect(tab.page.get_by_role("dialog").get_by_role("img", name=ids[4])).to_be_in_viewport(ratio=1)
    keyboard.press("Escape")
    tiles.nth(0).hover()
    for each in (key, "ArrowRight", "s"):
        keyboard.press(each)
    tiles.nth(2).click()
    keyboard.press(key)
    tiles.nth(3).click()  # odd, but given no class
    keyboard.press("Enter")
    tab.settle()
    assert pictures.said() == before | dict.fromkeys(ids[4:], guess) | {ids[0]: other, ids[1]: "skip", ids[2]: other}

    keyboard.press("z")
    expect(tiles.first).to_have_accessible_name(f"{ids[0]}: {other}")
    tab.settle()
    assert pictures.said() == before


def test_a_picture_that_is_late_or_missing_is_not_accepted(pictures, visit):
    before, late = pictures.teach(), []
    tab = visit(pictures.link(), faults="404")
    tab.go("Progress")
    tab.page.route("**/api/picture?*size=192*", lambda route: route.continue_() if late else late.append(route))
    tab.go("Bulk")
    expect(tab.page.locator(".tile[data-state=loading]")).to_have_count(1)
    expect(tab.page.locator(".tile[data-state=shown]").first).to_be_visible()
    tab.page.keyboard.press("Enter")
    tab.settle()
    assert pictures.said() == before

    late[0].fulfill(status=404, json={"error": "It has gone."})
    tab.ready()
    shown = tab.page.locator(".tile:has(img)").evaluate_all("tiles => tiles.map(tile => tile.dataset.id)")
    assert len(shown) == tab.page.locator(".tile").count() - 1
    tab.click(f"Accept {len(shown)}")
    tab.settle()
    assert pictures.said().keys() == {*before, *shown}


def test_a_wide_table_is_read_to_its_end_and_grids_pause_for_a_check(serve, visit, blobs):
    features, truth = blobs(400, "ab", gap=5)
    site = serve(features.repeat(2, axis=1), dict(zip(map(str, range(400)), truth, strict=True)))
    before = site.teach()
    tab = visit(site.link())
    tab.go("Bulk")
    tab.ready()
    accept, last = tab.page.locator(".accept"), tab.page.locator(".tile.head > span").last
    expect(last).not_to_be_in_viewport()
    for grid in range(3):
        while tab.ready() and "More columns" in accept.text_content():
            tab.page.keyboard.press("Enter")
            assert grid or site.said() == before
        expect(last).to_be_in_viewport(ratio=0.9)
        tab.page.keyboard.press("Enter")
        tab.settle()
        expect(tab.page.locator("#saved")).to_contain_text(f"{len(site.said())} labels")
    expect(tab.page.get_by_text("Time for a quick check")).to_be_visible()
    tab.page.keyboard.press("Enter")
    checked = [tab.press("1") for _ in range(10)]
    expect(tab.page.get_by_text("Are these all")).to_be_visible()
    assert {(site.bench.said("hinted")[name], site.bench.said("selected")[name]) for name in checked} == {(False, 2)}
