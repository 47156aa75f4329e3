"""What all the labels together say of each target."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from fewlabels.core.arrays import Bools, Floats, Ints, Values
from fewlabels.core.errors import InputError
from fewlabels.core.items import Items
from fewlabels.core.learner import Learner
from fewlabels.core.ratings import Ratings
from fewlabels.raters.loop import Fit, Loop
from fewlabels.raters.methods import HARD_VOTE, VOTES, checked_method, fit_method, name_of
from fewlabels.raters.models.base import RaterModel
from fewlabels.raters.out_of_fold import OutOfFold
from fewlabels.raters.panel import Panel
from fewlabels.raters.priors import Priors, pseudo_counts
from fewlabels.raters.vote import as_given, contradicted, hardened, reconciled

_FEWEST_CHECKED = 10
FEWEST_TO_PREDICT = 20
_MOST_ROUNDS = 4
_TARGETS_MOVE, _SHARES_MOVE = 0.12, 0.015
_HEDGE = 0.1
_FEWEST_CONTRADICTED, _SHARE_CONTRADICTED = 4, 0.05


@dataclass(frozen=True, eq=False)
class Evidence:
    """The result of `fit_evidence`.

    Attributes
    ----------
    rows : array of int
        The rated targets, in order of first label.
    belief : array of shape (len(rows), classes)
        The chance of each class. For measurements, two columns: a mean and a precision, which is infinite for gold.
    opinion : array like `belief`
        The same from the ratings alone, without what the features say of the item.
    learner : Learner or None
        Fitted to `belief`.
    method : str
        What was used. Models that were averaged are joined by "+". It may be given as a method again.
    models : tuple of RaterModel
        The fitted rater models; none where the labels were taken as given.
    log_likelihood : float or None
        Of the labels, where the method has one. For an average it is that of the best model.
    predicted : array like `belief`, or None
        What the features alone say, out of fold. None if they had no part in the belief.
    """

    rows: Ints
    belief: Floats
    opinion: Floats
    learner: Learner | None
    method: str
    models: tuple[RaterModel, ...] = ()
    log_likelihood: float | None = None
    predicted: Floats | None = None

    @property
    def model(self) -> RaterModel | None:
        """The first of the fitted rater models."""
        return self.models[0] if self.models else None


def fit_evidence(
    ratings: Ratings,
    items: Items | None = None,
    learner: Learner | None = None,
    *,
    method: str = "auto",
    priors: Priors = None,
    max_iter: int = 100,
    tol: float = 1e-4,
    seed: int = 0,
    linked: Floats | None = None,
) -> Evidence:
    """Estimate the truth, the raters and a learner together.

    With one rater, or where no target has two opinions, nothing can show a label wrong. The labels are then taken
    as given, and the learner is fitted once. "auto" does the same if raters never disagree, or hardly ever meet.

    Parameters
    ----------
    ratings : Ratings
        Coded against `items`, where there are any.
    items : Items, optional
    learner : Learner, optional
        It is fitted in place. With none, all that is known of a target beforehand is the share of each class.
    method, priors, max_iter, tol
        As for `Consensus`.
    seed : int
        Decides the folds.
    linked : array of shape (len(ratings.ids), classes), optional
        The log-likelihood of each class from the labels at the other level, as `weigh_levels` gives it. It checks
        the raters as a second opinion does.

    Examples
    --------
    >>> from fewlabels.sources import read_ratings
    >>> ratings = read_ratings([("a", "Ann", "x"), ("a", "Bo", "y"), ("b", "Bo", "y")])
    >>> fit_evidence(ratings, method="majority").belief.tolist()
    [[0.5, 0.5], [0.0, 1.0]]
    """
    if ratings.level.any():
        raise InputError("These labels are for whole bags. Use train, or ActiveLearner, which learn from those.")
    scale, loop = ratings.scale, Loop(max_iter, tol)
    method = checked_method(method, scale.kind)
    rows, target = _in_order_of_first(ratings.target)
    n, k = len(rows), len(scale.classes)
    if items is None or not items.features.shape[1] or not n:
        learner = None
    checked = _checked_targets(ratings, target, n, method, stated=bool(pseudo_counts(priors, ratings)))
    if linked is not None:
        linked = linked[rows]
        checked = max(checked, 0 if method in VOTES else _checked_by_link(ratings, target, linked))
    guided = learner is not None and n >= FEWEST_TO_PREDICT and (method == "raykar" or checked >= _FEWEST_CHECKED)

    fits: list[Fit[RaterModel]] = []
    predicted = None
    if (checked or guided) and not ratings.gold.all() and np.ptp(ratings.label):
        panel = Panel.of(ratings, target, n, priors, linked)
        fits = fit_method(method, panel, scale.kind, loop)
        opinion = belief = _together([fit.belief for fit in fits], panel, k)
        if guided and learner is not None and items is not None:
            guide, used = OutOfFold(learner, items, rows, belief if k else None, seed), panel.classes if k else [0, 1]
            # With a lone rating on the easy items, further rounds only hand the learner's own guesses back to it.
            for _ in range(1 if panel.selective and method == "auto" else _MOST_ROUNDS):
                predicted = guide.predict(belief)
                fits = fit_method(method, panel, scale.kind, loop, belief[:, used], predicted[:, used])
                before, belief = belief, _together([fit.belief for fit in fits], panel, k)
                if method != "raykar" and (not k or _settled(before, belief)):
                    break
            opinion = _together([fit.opinion for fit in fits], panel, k)
    else:
        belief = as_given(target, ratings.label, ratings.gold, n, k)
        belief = belief if linked is None else reconciled(belief, linked, target[ratings.gold])
        opinion = belief = hardened(belief) if method == HARD_VOTE else belief
    if learner is not None and items is not None:
        learner = learner.learn(items, rows, belief)
    models, total = tuple(fit.model for fit in fits), [fit.log_likelihood for fit in fits if fit.model.generative]
    name = name_of(method, scale.kind, models)
    return Evidence(rows, belief, opinion, learner, name, models, max(total, default=None), predicted)


def _in_order_of_first(targets: Ints) -> tuple[Ints, Ints]:
    """The distinct targets in order of first appearance, and each rating's position among them."""
    places = np.arange(len(targets), dtype=np.int32)
    first = np.full(targets.max(initial=-1) + 1, len(targets), np.int32)
    np.minimum.at(first, targets, places)
    rows = targets[first[targets] == places].astype(np.intp)
    first[rows] = places[: len(rows)]
    return rows, first[targets]


def _checked_targets(ratings: Ratings, target: Ints, n_targets: int, method: str, stated: bool) -> int:
    """How many targets have a second opinion by which to judge raters; 0 if the labels are to be taken as given."""
    if method in VOTES or n_targets == len(target):
        return 0
    raters = ratings.rater[~ratings.gold]
    if not len(raters) or not np.ptp(raters):
        return 0
    checked = _varies(np.where(ratings.gold, -1, ratings.rater), target, n_targets)
    n_checked = int(checked.sum())
    if method != "auto" or stated:
        return n_checked
    # A handful of second opinions must not cast doubt on all the other labels.
    enough = n_checked >= min(_FEWEST_CHECKED, n_targets / 2)
    return n_checked if enough and (checked & _varies(ratings.label, target, n_targets)).any() else 0


def _checked_by_link(ratings: Ratings, target: Ints, linked: Floats) -> int:
    """How many targets the other level can check; 0 if it finds so few labels wrong that they may be slips."""
    blind = ~ratings.gold & ~ratings.hinted
    said = np.eye(linked.shape[1])[ratings.label[blind].astype(np.intp)]
    wrong, checked = contradicted(said, linked[target[blind]]).sum(), int((np.ptp(linked, axis=1) > 1).sum())
    return checked if wrong >= max(_FEWEST_CONTRADICTED, _SHARE_CONTRADICTED * checked) else 0


def _varies(values: Values, target: Ints, n_targets: int) -> Bools:
    one, varies = np.empty(n_targets, values.dtype), np.zeros(n_targets, bool)
    one[target] = values
    varies[target[one[target] != values]] = True
    return varies


def _together(beliefs: list[Floats], panel: Panel, n_classes: int) -> Floats:
    """The average of the models' beliefs, with a column of zeros for each class that nobody has used."""
    belief = beliefs[0]
    if len(beliefs) > 1:
        # Models are averaged where raters depend on each other in ways that none fully describes. All are then too
        # sure of themselves on targets that split the raters, so the soft vote gets a small say.
        belief = (1 - _HEDGE) / len(beliefs) * reduce(np.add, beliefs) + _HEDGE * panel.vote
    if n_classes == panel.n_classes:
        return belief
    wide = np.zeros((len(belief), n_classes))
    wide[:, panel.classes] = belief
    return wide


def _settled(before: Floats, after: Floats) -> bool:
    """Whether the learner would now be taught much the same. Rounds beyond that only feed it its own echo."""
    change = after - before
    return np.abs(change).sum(axis=1).mean() / 2 < _TARGETS_MOVE and np.abs(change.mean(axis=0)).max() < _SHARES_MOVE
