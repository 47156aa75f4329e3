"""Key presses and clicks for each label, in bulk and one at a time: python benchmarks/workbench_presses.py DATA

A scripted rater who knows the truth labels all of colon5 in the real pages, with default settings, in a window of
1440 by 900. It gives the first labels one at a time, then takes every grid and check that Bulk offers, and then labels
what is left. The page itself counts every key and button that goes down, those that change the view included.
Moves of the pointer are not counted. The rater is no quicker than the fits, as a person would not be.
"""

import argparse
import csv
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import heading
from workbench_browser import opened, wait_for_fit

from fewlabels.project import Project, create_project
from fewlabels.project.learning import Snapshot

COUNTER = """() => {
    window.presses = 0;
    for (const type of ["keydown", "pointerdown"]) addEventListener(type, () => window.presses++, {capture: true});
}"""
ANSWERABLE = ".stage[data-ready], .stage .message:not(.loading)"
CHECKS = 10


class Rater:
    def __init__(self, page, call, truth):
        self.page, self.call, self.truth = page, call, truth
        self.keys = {each["name"]: str(place + 1) for place, each in enumerate(call("project")["classes"])}
        page.evaluate(COUNTER)

    def tally(self):
        """The labels on disk, and the presses so far."""
        self.page.wait_for_selector("#saved[data-waiting='0']")
        return self.call("status")["mine"], self.page.evaluate("presses")

    def go(self, view):
        self.page.get_by_role("navigation").get_by_role("link", name=view).click()
        self.wait_for(view)

    def wait_for(self, view):
        self.page.wait_for_function("view => document.title.startsWith(view)", arg=view)

    def has_work(self):
        self.page.wait_for_selector(ANSWERABLE)
        return self.page.locator(".stage[data-ready]").count() > 0

    def one_at_a_time(self, n):
        for _ in range(n):
            if not self.has_work():
                return
            self.page.keyboard.press(self.keys[self.truth[self.page.text_content(".caption .name")]])

    def in_bulk(self):
        """Fix each odd one by pointing and pressing its key."""
        model = wait_for_fit(self.call, 0)
        self.go("Bulk")
        while self.has_work() or self.checks():
            guess, tiles = self.page.text_content(".caption .name").removesuffix("?"), self.page.locator(".tile")
            for place, name in enumerate(tiles.evaluate_all("tiles => tiles.map(tile => tile.dataset.id)")):
                if self.truth[name] != guess:
                    tiles.nth(place).hover()
                    self.page.keyboard.press(self.keys[self.truth[name]])
            self.page.keyboard.press("Enter")
            model = wait_for_fit(self.call, model)

    def checks(self):
        """Take the check that Bulk asks for between grids, if it does, and say whether a grid follows."""
        if not self.page.get_by_text("Time for a quick check").count():
            return False
        self.page.keyboard.press("Enter")
        self.wait_for("Check")
        self.one_at_a_time(CHECKS)
        if (back := self.page.get_by_role("link", name="Back to Bulk")).count():
            back.click()
        self.wait_for("Bulk")
        return self.has_work()


def run(images, truth, warm_up):
    """The labels and the presses of each part of the job, and how many labels are right."""
    with TemporaryDirectory() as scratch:
        create_project(folder := Path(scratch, "colon5"), images, sorted(set(truth.values()))).close()
        with opened(folder, viewport={"width": 1440, "height": 900}) as (page, call):
            rater, tallies = Rater(page, call, truth), [(0, 0)]
            rater.one_at_a_time(warm_up)
            tallies.append(rater.tally())
            rater.in_bulk()
            tallies.append(rater.tally())
            rater.go("Label")
            rater.one_at_a_time(len(truth))
            tallies.append(rater.tally())
        with Project(folder) as project:
            answers = Snapshot.of(project).answers
    right = sum(truth[name] == label for name, label in zip(answers.id.tolist(), answers.label.tolist(), strict=True))
    names = "one at a time, first", "in bulk, with its checks", "one at a time, the rest", "all"
    spans = dict(zip(names, [(0, 1), (1, 2), (2, 3), (0, 3)], strict=True))
    return {part: [b - a for a, b in zip(tallies[i], tallies[j], strict=True)] for part, (i, j) in spans.items()}, right


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--warm-up", type=int, default=100, help="the labels given one at a time before the first grid")
    options = parser.parse_args()
    folder = options.data / "images" / "colon5"
    with (folder / "truth.csv").open(newline="", encoding="utf-8") as file:
        truth = {row["id"]: row["label"] for row in csv.DictReader(file)}
    parts, right = run(folder / "images", truth, options.warm_up)
    heading("Part | Labels | Presses and clicks | For each label")
    for part, (labels, presses) in parts.items():
        print(f"| {part.capitalize()} | {labels:,} | {presses:,} | {presses / labels:.3f} |")
    print(f"\n{right:,} of the {len(truth):,} items have the right label.")


if __name__ == "__main__":
    main()
