"""Testing a model where several raters gave the labels, so that their mistakes do not count against it."""

from dataclasses import replace
from typing import Any

import numpy as np

from fewlabels.assessment.sample import MIN_LABELS
from fewlabels.assessment.trial import Training, Trial
from fewlabels.core.errors import listing
from fewlabels.core.ids import id_key
from fewlabels.core.ratings import Ratings

_LEAST_OVERLAP = 0.2
_FEWEST_CHECKS, _LEAST_CHECKED = 8, 0.5


def allowing_for_raters(trial: Trial, ratings: Ratings, training: Training | None = None) -> Trial:
    """The trial with plausible truths in place of its labels, if gold or second opinions show how the raters err.

    The raters are judged on all the `training` rows, since a small audit says little of them. No label in `ratings`
    may have followed a hint.
    """
    tested = ratings[np.isin(ratings.target, trial.rows)]
    fallible = tested.rater[~np.isin(tested.target, tested.target[tested.gold])]
    if not len(fallible):
        return trial
    as_given = replace(trial, assumes=_agreement(ratings.raters[np.unique(fallible)].tolist()))
    alone = not (ratings.gold.any() or np.ptp(ratings.rater))
    if trial.scale.kind == "continuous" or alone or not np.ptp(tested.label):
        return as_given
    from fewlabels.raters.evaluation import assumption
    from fewlabels.raters.study import Scores, Study

    rated = training or trial
    belief, units = np.zeros((len(ratings.ids), trial.truth.shape[1])), np.zeros(len(ratings.ids), np.intp)
    belief[rated.rows], units[rated.rows] = rated.truth, training.items.units[rated.rows] if training else trial.units
    study = Study(ratings[np.isin(ratings.target, rated.rows)], belief, units, seed=training.seed if training else 0)
    # A rater whom gold or a second opinion has never checked is taken at their word.
    checked = study.blind[((study.opinions > 1) | study.has_gold)[study.blind.target]]
    checks = np.bincount(checked.rater, minlength=len(ratings.raters))
    crowd = np.count_nonzero(study.opinions[trial.rows] > 1) >= max(MIN_LABELS, _LEAST_OVERLAP * len(trial.rows))
    if not crowd and np.mean(checks[fallible] >= _FEWEST_CHECKS) < _LEAST_CHECKED:
        return as_given
    truths = study.given(Scores(trial.rows, trial.proba, trial.predicted, taught=trial.truth))
    return replace(trial, truths=truths, assumes=assumption(truths)) if crowd or truths.identified else as_given


def _agreement(raters: list[Any]) -> str:
    """What a figure means when nothing checks the labels."""
    if len(raters) > 1:
        return (
            f"It is agreement with the raters {listing(raters, 4)}. Their labels are taken as right, so their mistakes "
            "count against the model: second opinions or gold on the tested items would allow for them."
        )
    whose = "as given" if not id_key(raters[0]) else f"of {listing(raters)}"
    return f"It is agreement with the labels {whose}, which nothing checks."
