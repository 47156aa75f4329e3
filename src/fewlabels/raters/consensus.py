"""The best guess at the truth from raters who disagree."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from fewlabels.core.answers import NO_ANSWERS, Answers
from fewlabels.core.arrays import Floats, Ints, as_values, narrowed
from fewlabels.core.cause import named_cause
from fewlabels.core.decision import Goal
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.items import Items
from fewlabels.core.learner import Learner
from fewlabels.core.ratings import Ratings, rater_key
from fewlabels.core.scale import Kind
from fewlabels.raters.evidence import fit_evidence
from fewlabels.raters.judging import Judging
from fewlabels.raters.methods import checked_method
from fewlabels.raters.prior_table import stated_priors, with_positive_last
from fewlabels.raters.priors import Priors
from fewlabels.raters.vote import leaders
from fewlabels.sources import read_answers, read_items
from fewlabels.sources.answers import read_labels
from fewlabels.sources.labels_file import Reading
from fewlabels.sources.leaks import without_label_copies
from fewlabels.sources.levels import at_one_level, with_levels
from fewlabels.tables import table_like


class Consensus(Judging):
    """Estimates the truth, each rater's quality and, given features, a classifier.

    Parameters
    ----------
    method : str
        "auto" chooses and averages models from the ratings alone. The others are "majority", "hard-majority",
        "mean", "dawid-skene", "raykar", "bwa", "equal", "pooled", "difficulty", "subtypes", "correlated", "ordinal"
        and "continuous". Models joined by "+" are averaged.
    max_iter, tol : int, float
        EM stops once no probability moves by `tol`. With `tol=0` it runs `max_iter` times.
    kind : {"categorical", "ordinal", "continuous"}, optional
        By default decimals are measurements, grades such as 4a are ordinal, and the rest is categorical.
    classes : list, optional
        The classes, from lowest to highest if they are ordinal.
    positive : class, optional
        With two classes, the one to which sensitivity refers. By default it is the one opposite "normal" or the like,
        and else the last.
    learner : str or estimator, optional
        Used where there are features. By default "logistic" for the method "raykar", and otherwise "auto".
    priors : dict, table or "none", optional
        For a rater's name, a Beta's (a, b) for the chance of a right answer; or a dict with such a pair for
        "sensitivity" or "specificity"; or a Dirichlet's parameters with a row for each true class. For measurements,
        a Gamma's (shape, rate) for the precision. "none" leaves out the method's own weak priors. A table has
        a `rater`, then `accuracy`, `sensitivity`, `specificity` or `sd`, and how many ratings that is `worth`.
    random_state : int

    Attributes
    ----------
    ids_ : array
        The rated items, in order of first label.
    labels_ : array
        The likeliest class of each, or its measurement. A tie goes to the class that is commoner overall.
    proba_ : array of shape (len(ids_), len(classes_))
        With no columns for measurements.
    classes_ : array
    std_ : array
        For measurements only: the standard error of each of `labels_`.
    ties_ : array of bool
        Whether two or more classes are equally likely.
    unrated_ : array
        The items that got no label.
    kind_, method_ : str
        What the labels were taken as, and the models that were used.
    log_likelihood_ : float or None
    evidence_ : Evidence
    ratings_ : Ratings
    items_ : Items or None

    Examples
    --------
    >>> table = {"id": ["a", "b", "c"], "Ann": ["x", "y", "x"], "Bo": ["x", "y", "y"], "Cy": ["y", "y", None]}
    >>> consensus = Consensus().fit(table)
    >>> consensus.labels_[:2].tolist(), consensus.ties_.tolist()
    (['x', 'y'], [False, False, True])
    """

    def __init__(
        self,
        method: str = "auto",
        max_iter: int = 100,
        tol: float = 1e-4,
        *,
        kind: Kind | None = None,
        classes: Sequence[Any] | None = None,
        positive: Any = None,
        learner: Any = None,
        priors: Any = None,
        random_state: int = 0,
    ) -> None:
        self.method, self.max_iter, self.tol = method, max_iter, tol
        self.kind, self.classes, self.learner = kind, classes, learner
        self.positive, self.priors, self.random_state = positive, priors, random_state

    def __repr__(self) -> str:
        if not hasattr(self, "evidence_"):
            return f"Consensus(method={self.method!r})"
        return f"Consensus({count(len(self.ids_), 'item')} by {self.method_!r}; {self.ratings_})"

    def fit(self, ratings: Any, items: Any = None, gold: Any = None) -> Self:
        """Fit to ratings.

        Parameters
        ----------
        ratings : path, dataframe, rows of (id, rater, label), Answers or Ratings
            A table is long, with the columns id, rater and label, or wide, with an id and a column for each rater.
        items : path, dataframe, array or Items, optional
            Features, which then take part in the estimate. A column that copies the labels, or one rater's, is left
            out, and `items_.notes` says so.
        gold : path, dataframe, rows of (id, label) or a dict from id to label, optional
            Labels that are known to be right.
        """
        pool = None if items is None else read_items(items)
        priors = stated_priors(self.priors)
        coded, self._answers, pool = self._coded(ratings, pool, gold, priors)
        pool = pool if pool is None else pool.grouped_by(self._answers)
        goal = Goal(positive=self.positive)
        self._positive = named_cause(coded.scale, goal) if self.positive is None else goal.positive_in(coded.scale)
        self._priors = with_positive_last(priors) if self._positive == 0 else priors
        method = checked_method(self.method, coded.scale.kind)
        learner = self._learner(method, coded.scale.kind, pool) if pool is not None and pool.features.shape[1] else None
        settings = {"priors": self._priors, "max_iter": self.max_iter, "tol": self.tol, "seed": self.random_state}
        evidence = fit_evidence(coded, pool, learner, method=method, **settings)  # type: ignore[arg-type]

        for name in ("quality_", "raters_", "std_", "_out_of_fold"):
            vars(self).pop(name, None)
        self._like = table_like(ratings[0] if isinstance(ratings, list) else ratings, {})
        self.evidence_, self.ratings_, self.items_ = evidence, coded, pool
        self.kind_, self.method_, self.log_likelihood_ = coded.scale.kind, evidence.method, evidence.log_likelihood
        self.ids_, self.unrated_ = coded.ids[evidence.rows], np.delete(coded.ids, evidence.rows)
        self.classes_ = coded.scale.values
        if self.kind_ == "continuous":
            self.labels_, self.std_ = evidence.belief[:, 0], evidence.belief[:, 1] ** -0.5
            self.proba_, self.ties_ = evidence.belief[:, :0], np.zeros(len(self.ids_), bool)
        else:
            self.proba_, self.ties_ = evidence.belief, leaders(evidence.belief).sum(axis=1) > 1
            self.labels_ = self.classes_[_likeliest(evidence.belief)]
        return self

    def predict_proba(self, items: Any) -> Floats:
        """The chance of each of `classes_` for new items, from their features alone."""
        if self.kind_ == "continuous":
            raise InputError("Measurements have no probabilities. Call `predict`.")
        return self._predicted(items)

    def predict(self, items: Any) -> Any:
        """The likeliest class of new items, or their measurement, from their features alone."""
        predicted = self._predicted(items)
        return predicted[:, 0] if self.kind_ == "continuous" else self.classes_[predicted.argmax(axis=1)]

    def _predicted(self, items: Any) -> Floats:
        if self.evidence_.learner is None or self.items_ is None:
            raise InputError("There were no features to learn from. Give `items` to `fit`.")
        return self.evidence_.learner.proba(read_items(items, recipe=self.items_.recipe))

    def _coded(
        self, ratings: Any, items: Items | None, gold: Any, priors: Priors
    ) -> tuple[Ratings, Answers, Items | None]:
        answers = NO_ANSWERS
        if not isinstance(ratings, Ratings):
            read = ratings if isinstance(ratings, Reading) else read_labels(ratings, items=items)
            answers = read.answers if gold is None else Answers.joined([read.answers, _gold_answers(gold, items)])
            if items is not None:
                answers = with_levels(items, answers)
                items = without_label_copies(items, answers, read.label_columns)
            items, answers = at_one_level(items, answers)
            ratings = Ratings.from_answers(answers, items, classes=self.classes, kind=self.kind)
        elif gold is not None or self.classes is not None or self.kind not in (None, ratings.scale.kind):
            raise InputError("These ratings are coded already. Give the gold, classes and kind to `read_ratings`.")
        elif items is not None and not np.array_equal(ratings.ids, items.ids):
            raise InputError("These ratings were coded without these items. Give the items to `read_ratings` too.")
        if not len(ratings):
            raise InputError("There are no labels: all are blank or skipped. Fill some in.")
        _check_gold(ratings)
        answers = answers[answers.group != None]  # noqa: E711  # only the groups are of further use
        return _with_raters(ratings, list(priors) if isinstance(priors, dict) else []), answers, items

    def _learner(self, method: str, kind: Kind, items: Items) -> Learner:
        from fewlabels.bags.choosing import learner_for

        linear = "logistic" if items.instances is None else "noisy-or"
        default = linear if method == "raykar" and kind != "continuous" else "auto"
        return learner_for(items, kind, default if self.learner is None else self.learner, self.random_state)


def _likeliest(belief: Floats) -> Ints:
    commonness = belief.mean(axis=0).round(9)
    return np.where(leaders(belief), commonness, -1).argmax(axis=1)


def _gold_answers(gold: Any, items: Items | None) -> Answers:
    if hasattr(gold, "items") and not hasattr(gold, "columns"):  # a dict or a pandas series
        pairs = list(gold.items())
        if all(np.ndim(label) == 0 for _, label in pairs):
            return Answers.of([key for key, _ in pairs], [label for _, label in pairs], gold=True)
    return read_answers(gold, items=items, gold=True)


def _check_gold(ratings: Ratings) -> None:
    target, label = ratings.target[ratings.gold], ratings.label[ratings.gold]
    one = np.empty(target.max(initial=0) + 1, label.dtype)
    one[target] = label
    if not ratings.level.any() and len(torn := np.unique(target[one[target] != label])):
        raise InputError(f"The gold labels disagree with each other for {listing(ratings.ids[torn])}. Keep one each.")


def _with_raters(ratings: Ratings, names: list[Any]) -> Ratings:
    """With these raters listed, even those who have rated nothing."""
    known = set(map(rater_key, ratings.raters.tolist()))
    new = [name for name in names if rater_key(name) not in known]
    return replace(ratings, raters=narrowed(as_values([*ratings.raters.tolist(), *new]))) if new else ratings
