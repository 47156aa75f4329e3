"""Assessing a model on an outside test set, of which it must have seen nothing."""

from dataclasses import replace

import numpy as np

from fewlabels.assessment.audit import History
from fewlabels.assessment.estimate import estimate_from, too_few
from fewlabels.assessment.sample import MIN_LABELS, Sample
from fewlabels.assessment.seen import Seen
from fewlabels.assessment.summary import Assessment
from fewlabels.assessment.suspects import suspects
from fewlabels.assessment.trial import Trial
from fewlabels.assessment.uncertain import allowing_for_raters
from fewlabels.core.answers import Answers
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.items import Items
from fewlabels.core.predictions import Predictions
from fewlabels.core.ratings import Ratings
from fewlabels.core.scale import Scale
from fewlabels.raters import fit_evidence


def assess_outside(items: Items, answers: Answers, predictions: Predictions, seen: Seen) -> Assessment:
    """Score predictions for `items` against the test labels, leaving out what the model has seen."""
    scale, strangers = _widened(predictions.scale, answers)
    ratings = Ratings.from_answers(answers, items, classes=scale.classes or None, kind=scale.kind)
    if not len(ratings):
        raise InputError(f"There are no labels for {items.source}. Give the test set's labels (--labels).")
    history, notes = History.of(answers, ratings), []
    chosen = history.ours & ~history.drawn & ~history.settled.all()
    hinted = history.hinted & ~history.drawn & ~chosen
    rows = np.flatnonzero(history.settled & ~chosen & ~hinted)
    if not history.blind.any():
        raise InputError(
            f"Every label for {items.source} followed a hint, so none can test the model. Label some blind."
        )
    if hinted.any():
        notes.append(f"Left out: {count(int(hinted.sum()), items.noun)} labelled after a hint.")
    if chosen.any():
        notes.append(f"Left out: {count(int(chosen.sum()), items.noun)} that a strategy chose for being hard.")
    trained = seen.has_items(items, rows)
    rows = rows[~trained]
    if not history.blind[rows].any():
        unfair = " that was not chosen for being hard" if chosen.any() else ""
        raise InputError(
            f"The model trained on every labelled {items.noun} of {items.source}{unfair}, so they cannot test it. "
            f"Give other {items.noun}s, or read the estimate that train gave."
        )
    if trained.any():
        notes.append(f"Left out: {count(int(trained.sum()), items.noun)} that the model trained on.")
    about, related = f"{items.noun}s like those of this test set", seen.has_groups(items, rows)
    if related.any() and history.blind[rows[~related]].sum() >= MIN_LABELS:
        notes.append(f"Left out: {count(int(related.sum()), items.noun)} from groups that the model trained on.")
        rows = rows[~related]
    elif related.any():
        about = f"other {items.noun}s of the groups that the model trained on, not on new groups"
    if strangers:
        notes.append(f"The model does not know {listing(strangers)}: those {items.noun}s count as wrong.")

    ratings = ratings[~ratings.hinted]
    evidence = fit_evidence(ratings)
    truth = np.zeros((len(items), evidence.opinion.shape[1]))
    truth[evidence.rows] = evidence.opinion
    weights = np.where(history.drawn & ~history.settled.all(), history.weight, 1.0)
    sample = Sample("test set", rows, weights[rows], history.blind[rows])
    tested = rows[sample.answered]
    proba = np.pad(predictions.belief[tested], ((0, 0), (0, len(strangers))))
    class_weights = np.pad(predictions.class_weights, (0, len(strangers)))
    trial = allowing_for_raters(Trial.of(items, sample, scale, class_weights, truth[tested], proba), ratings)
    # One test label is an honest sample of one, and its interval says so; only an error needs a spread to go on.
    enough = scale.kind != "continuous" or len(tested) >= MIN_LABELS
    estimate = estimate_from(trial, about, " ".join(notes)) if enough else too_few("test set", len(tested))
    return Assessment.of(estimate, scale, trial, suspects=suspects(items, trial))


def _widened(scale: Scale, answers: Answers) -> tuple[Scale, tuple[object, ...]]:
    """The model's scale followed by the test set's other classes, and those classes."""
    if scale.kind == "continuous":
        return scale, ()
    found = Ratings.from_answers(answers, kind="categorical").scale.classes
    strangers = tuple(name for name in found if name not in scale)
    if found and strangers == found:
        raise InputError(
            f"The test labels are {listing(found)}, but the model's classes are {listing(scale.classes)}. "
            "Rename the labels to match."
        )
    return replace(scale, classes=scale.classes + strangers), strangers
