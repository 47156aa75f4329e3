"""All that the routes share, and the rules on who has seen what."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from fewlabels.core.answers import Level
from fewlabels.core.arrays import Bools, Ints
from fewlabels.project import Project
from fewlabels.project.asked import SCENE, Asked, Shown
from fewlabels.project.labels import Target
from fewlabels.sources.places import Layout
from fewlabels.workbench.background import Background
from fewlabels.workbench.board import Board
from fewlabels.workbench.fits import Model


class Desk:
    """A project that is being served. Its state is used inside `reading` or `writing`, one request at a time."""

    def __init__(self, project: Project) -> None:
        self.project, self.log = project, project.log
        self.background = Background(project.folder)
        self.asked, self.shown = Asked(self.log), Shown(self.log)
        self.grids: dict[int, tuple[float, list[Target]]] = {}
        """The time and the items of each rater's latest grid."""
        with self.log.reading():
            self.board = Board(project)
            self.catch_up()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Hold the state still, up to date."""
        with self.log.reading():
            self.catch_up()
            yield

    @contextmanager
    def writing(self, *, flush: bool = True) -> Iterator[None]:
        """The same, and keep all of the block's writes or none."""
        with self.log.writing(flush=flush):
            self.catch_up()
            yield

    def catch_up(self) -> None:
        """Follow the log."""
        if self.board.file != self.log.settings["items"]["file"]:
            self.board = Board(self.project)
        self.board.catch_up()
        self.asked.catch_up()

    @property
    def model(self) -> Model | None:
        """The latest guesses, if they are of today's items."""
        model = self.background.model
        return model if model and model.items_file == self.board.file else None

    def withheld(self, rater: int) -> Bools:
        """The rows for which no map shows this rater a guess: the audit's reserve, and their own audit questions."""
        return self.board.kept | self.board.marked(self.asked.drawn[rater])

    def own_classes(self, rater: int, rows: Ints) -> Ints:
        """The class that a rater has given each of some rows, or -1."""
        own, classes = self.log.labels.own[rater], np.full(len(rows), -1)
        for place in np.flatnonzero(self.board.labelled[rows]).tolist():
            if (mine := own.get((Level.ITEM, self.board.ids[rows[place]]))) and mine.label is not None:
                classes[place] = self.log.classes.now[mine.label]
        return classes

    def on_trial(self, rater: int, layout: Layout) -> bool:
        """Whether a whole slide waits for this rater's answer as an audit question, so that it has no map."""
        bag = int(Level.BAG), self.board.bag_of(layout) or ""
        return bag in self.asked.drawn[rater] and bag not in self.log.labels.own[rater]

    def hinted(self, rater: int, target: Target) -> bool:
        """Whether the rater has ever been shown a guess for a target, or another's label of it."""
        shown, row = self.shown.to[rater], self.board.row(target)
        if target in shown:
            return True
        if row is not None and (self.board.kept[row] or target in self.asked.drawn[rater]):
            return False
        return bool(shown) and any((SCENE, file) in shown for file in self.board.files(target))
