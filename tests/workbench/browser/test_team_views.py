"""Two raters, progress, and the owner's pages."""

import re

from playwright.sync_api import expect


def test_a_colleague_is_invited_overruled_and_revoked(pictures, visit):
    owner = visit(pictures.link())
    owner.go("Project")
    owner.page.get_by_label("Colleague's name").fill("trainee")
    owner.click("Invite")
    trainee = visit(owner.page.get_by_label("Link", exact=True).input_value(), faults="401")
    owner.click("Close")

    item = trainee.press("1")
    trainee.settle()
    expect(trainee.page.get_by_role("navigation").get_by_role("link")).to_have_text(["Label", "Bulk", "Progress"])
    assert (pictures.said("trainee"), pictures.said()) == ({item: "blue"}, {})

    pictures.bench.owner.say({item: "red"})
    owner.go("Review")
    expect(owner.page.get_by_role("list", name="Opinions")).to_contain_text("bluetrainee")
    assert owner.press("2") == item
    expect(owner.page.get_by_text("Nothing to review")).to_be_visible()
    owner.settle()
    assert pictures.bench.said("gold")[item]
    owner.page.keyboard.press("z")
    owner.settle()
    assert pictures.bench.owner.ids("review") == [item]

    owner.go("Project")
    owner.click("Cost: trainee")
    owner.page.keyboard.type("0,5\n")
    expect(owner.page.get_by_role("region", name="Team")).to_contain_text("cost 0.5")
    owner.click("Revoke: trainee")
    owner.click("Revoke")
    expect(trainee.page.get_by_text("This link does not work")).to_be_visible()

    owner.click("owner: settings")
    owner.click("Sign out")
    expect(owner.page.get_by_text("Open your link")).to_be_visible()


def test_the_owner_names_the_classes_and_manages_them(serve, visit):
    site = serve({"id": ["p", "q", "r"], "size": [1, 2, 4]}, classes=None)
    rater, owner = visit(site.link("trainee")), visit(site.link(), faults="400")
    expect(rater.page.get_by_text("No classes yet")).to_be_visible()
    owner.page.get_by_label("New classes").fill("tumor, stroma, muscle")
    owner.click("Start labelling")
    first, second = map(owner.press, "13")
    expect(rater.page.get_by_role("button", name="muscle")).to_be_visible()

    owner.go("Project")
    owner.click("Rename tumor")
    owner.page.keyboard.type("stroma\n")
    expect(owner.page.get_by_role("dialog")).to_contain_text("already a class")
    owner.page.get_by_label("Name", exact=True).fill("tumour")
    owner.click("Rename")
    owner.click("Merge muscle")
    owner.page.get_by_label("Into").select_option("stroma")
    owner.click("Merge")
    expect(rater.page.locator(".class")).to_have_text(["1tumour", "2stroma"])
    with owner.page.expect_download() as download:
        owner.click("Labels only")
    saved = download.value.path().read_text(encoding="utf-8")
    assert re.search(f"^{first},.*tumour", saved, re.MULTILINE)
    assert re.search(f"^{second},.*stroma", saved, re.MULTILINE)


def test_new_files_are_taken_in(pictures, visit, paint, tmp_path):
    tab = visit(pictures.link())
    tab.go("Project")
    paint(tmp_path / "images" / "new.png", "red", 99)
    tab.click("Take in new files")
    expect(tab.page.get_by_role("region", name="Items")).to_contain_text("61 items")


def test_progress_follows_the_model_and_a_failed_fit_stops_nobody(serve, visit, blobs, monkeypatch):
    features, truth = blobs(300, "ab", gap=3)
    site = serve(features, dict(zip(map(str, range(300)), truth, strict=True)))
    tab = visit(site.link())
    tab.go("Progress")
    accuracy = tab.page.get_by_role("region", name="Accuracy")
    expect(accuracy).to_contain_text("Not known yet")
    given = site.teach(120)
    figures = site.bench.owner.call("progress")
    shown = [f"{int(100 * figures['estimate'][name] + 0.5)}%" for name in ("accuracy", "low", "high")]
    expect(accuracy).to_contain_text("{}95% interval: {} to {}".format(*shown))
    expect(tab.page.locator(".chart circle")).to_have_count(len(figures["curve"]))
    expect(tab.page.get_by_role("region", name="Advice")).to_contain_text("of the predictions")
    expect(tab.page.get_by_role("row", name=re.compile("^a "))).to_contain_text(str([*given.values()].count("a")))

    tab.page.get_by_role("link", name="Check the accuracy").click()
    checked = tab.press("1")
    tab.settle()
    monkeypatch.setattr("fewlabels.project.learning.Snapshot.loop", lambda _: 1 / 0)
    site.bench.train()
    expect(tab.banner).to_contain_text("The model could not be fitted")
    later = tab.press("2")
    tab.settle()
    assert site.said() == given | {checked: "a", later: "b"}
