"""The process that works out accuracy and the raters' quality. That takes many fits, which must not delay the next."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fewlabels.active.loop import ActiveLearner
from fewlabels.assessment.estimate import too_few
from fewlabels.assessment.sample import MIN_LABELS
from fewlabels.core.answers import Answers, Level, Selected
from fewlabels.core.ids import id_key
from fewlabels.project import Project
from fewlabels.project.asked import Asked
from fewlabels.project.learning import Snapshot, blanks
from fewlabels.workbench.children import explain
from fewlabels.workbench.fits import Guesses, HeldOut, Report, Suspect, no_report
from fewlabels.workbench.trainer import can_learn


class Reporter:
    """Each `step` hands a `Report` to `publish`, and for a team the guesses for what is labelled."""

    def __init__(self, project: Project, publish: Callable[[Any], None]) -> None:
        self._project, self._publish = project, publish
        self._asked = Asked(project.log)
        self._reported: Any = None

    def step(self) -> bool:
        """Report if the labels have changed, and say whether they had."""
        log = self._project.log
        with log.reading():
            if self._reported == log.evidence:
                return False
            self._reported = log.evidence
            self._asked.catch_up()
            held = [(rater.name, q) for rater in log.people.all for q in self._asked.open(rater.number)]
        try:
            now = Snapshot.of(self._project)
            # Unless it is known to have been drawn, a gap in the audit's order passes for an item that is new.
            drawn = blanks([(name, q) for name, q in held if (q.selected, q.level) == (Selected.AUDIT, Level.ITEM)])
            loop = now.loop(Answers.joined([now.answers, drawn]))
            self._publish(replace(_report(now, loop), evidence=self._reported))
            if can_learn(loop) and len(log.people.all) > 1:
                of_bags = loop.items.instances is not None
                guesses = Guesses.of(loop.predictions(), loop.cross_validated(), now.classes, of_bags)
                self._publish(HeldOut(now.items_file, guesses))
        except Exception as error:
            failed = no_report(f"the test of the model failed. {explain(error)}")
            self._publish(replace(failed, evidence=self._reported))
        return True


def _report(now: Snapshot, loop: ActiveLearner) -> Report:
    """The figures of the leading level. With no model, as for items that are ids alone, only the raters have any."""
    if not can_learn(loop):
        featured = now.items.features.shape[1]
        empty = no_report("a model needs labels of two classes." if featured else "the items have no features.")
        return Report(empty.estimate, empty.advice, raters=_raters(loop))
    found, number = loop.assess(), {name: number for number, name in now.classes.items()}
    estimate = {name: getattr(found.estimate, name) for name in ("accuracy", "low", "high", "labels", "about", "note")}
    estimate["note"] = found.estimate.note.replace(
        too_few("audit", found.estimate.labels).note,
        f"It is measured on items drawn at random, which come among the others as you label. It needs {MIN_LABELS} of "
        f"them, and has {found.estimate.labels}. The button asks for only those.",
    )
    level = Level.ITEM if loop.items.instances is None else Level.BAG
    return Report(
        {**estimate, "text": str(found.estimate)},
        {"stop": bool(found.advice and found.advice.stop), "text": str(found.advice)},
        [{"labels": point.labels, **vars(point.figure)} for point in found.curve],
        _raters(loop),
        [Suspect(level, id_key(s.id), number[s.predicted], s.confidence or 0) for s in found.suspects],
    )


def _raters(loop: ActiveLearner) -> dict[str, dict[str, Any]]:
    ratings = loop.ratings
    if not len(ratings) or np.bincount(ratings.target[~ratings.hinted | ratings.gold], minlength=1).max() < 2:
        return {}
    columns = loop.quality().columns
    figures = zip(*(columns[name].tolist() for name in ("accuracy", "accuracy_low", "accuracy_high")), strict=True)
    return {
        name: {"checked": checked, **dict(zip(("accuracy", "low", "high"), figure, strict=True))}
        for name, checked, figure in zip(columns["rater"].tolist(), columns["checked"].tolist(), figures, strict=True)
        if np.isfinite(figure).all()
    }
