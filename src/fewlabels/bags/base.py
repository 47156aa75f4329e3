"""What the bag learners share: the core's contract and scikit-learn's, over one implementation."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from fewlabels.bags.ordering import in_order, instance_order
from fewlabels.bags.preparation import (
    as_items,
    fit_scaling,
    frame_columns,
    gather,
    read_bag,
    scale,
    scaled,
    scaled_blocks,
)
from fewlabels.bags.training import Marks, Training, as_marks, is_unknown
from fewlabels.core.arrays import Floats, Ints, Values, as_values, factorize, narrowed
from fewlabels.core.bags import Bags
from fewlabels.core.cause import plain_cause
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.estimator import Classifier, clone
from fewlabels.core.items import Items
from fewlabels.core.progress import track
from fewlabels.core.threads import serial_blas


class BagLearner(Classifier):
    """A subclass writes `_learn`, `_proba` and, if it can, `_instance_scores`.

    Those see `Bags` of scaled float32 instances with no gaps, no constant columns and no empty bags, and only
    the classes that have some weight. A large bag reaches `_learn` and `_proba` as a summary, whose `counts`
    and `shares` say how much each row stands for. It reaches `_instance_scores` whole. `_learn` gets bags and
    instances in an order that follows from their values, and `trained` has those bags' positions in `rows`.

    The model file holds the attributes whose names end in an underscore. They may be arrays, numbers, text,
    lists and dicts of those, and other registered methods.
    """

    classes_: Values

    _two_classes: ClassVar[bool] = False
    """Whether the method knows only a negative and a positive class. More are then taken one against the rest."""

    def _learn(self, training: Training) -> None:
        """Fit to soft targets."""
        raise NotImplementedError

    def _proba(self, bags: Bags) -> Floats:
        """Shape (bags, classes). A bag's result does not depend on the others."""
        raise NotImplementedError

    def _instance_scores(self, bags: Bags) -> Floats:
        """Shape (instances,) and higher for the second of two classes, or (instances, classes) for more."""
        raise NotImplementedError

    def _with_marks(self, training: Training) -> Training:
        """How known instances enter. By default each is a further bag of one, which suits instance methods."""
        if len(training.marked) and not self.scores_instances:
            raise InputError(
                f"{type(self).__name__} sees only whole bags, so it cannot use instance labels. Use BagClassifier."
            )
        return training.marks_as_bags()

    @property
    def scores_instances(self) -> bool:
        """Whether `score_instances` works for this method."""
        return type(self)._instance_scores is not BagLearner._instance_scores

    @serial_blas
    def learn(self, items: Items, rows: Ints, targets: Floats, marks: Marks | None = None) -> Self:
        """Fit to soft targets of shape (len(rows), classes), and to the known instances of those rows."""
        bags, held = gather(items, rows)
        self.empty_ = np.delete(items.ids[rows], held).tolist()
        self.n_features_in_, self.frame_columns_ = bags.instances.shape[1], frame_columns(items).copy()
        weighty = targets[held].sum(axis=1) > 0
        if not weighty.all():
            bags, held = bags[weighty], held[weighty]
        targets, self.trained = np.asarray(targets, float), held
        weights = targets[held].sum(axis=0)
        self.seen_ = np.flatnonzero(weights > 0)
        self.prior_ = weights / weights.sum() if len(self.seen_) else np.ones(len(weights)) / max(len(weights), 1)
        self.parts_: list[Self] = []
        if len(self.seen_) < 2:
            return self
        self.scaling_ = fit_scaling(bags.instances)
        bags = scaled(bags, self.scaling_)
        bags, order = in_order(bags, targets[held].T)
        self.trained = held[order]
        rows, targets = rows[self.trained], targets[self.trained][:, self.seen_]
        known = self._marked(items, rows, marks or items.marks or {})
        training = self._with_marks(Training(bags, targets, factorize(items.units[rows])[0], *known))
        if self._two_classes and len(self.seen_) > 2:
            for k in track(range(len(self.seen_)), "Learning each class", len(self.seen_)):
                self.parts_.append(clone(self))
                self.parts_[k]._learn(training.one_against_rest(k))
        else:
            self._learn(training)
        return self

    def _marked(self, items: Items, rows: Ints, marks: Marks) -> tuple[Floats, Floats, Ints]:
        found = [(np.empty((0, self.n_features_in_)), np.empty((0, len(self.seen_))), np.empty(0, int))]
        for i in np.flatnonzero(np.isin(rows, list(marks))):
            bag, (positions, targets) = read_bag(items, rows[i]), marks[rows[i]]
            if positions.dtype.kind not in "iu" or positions.min() < 0 or positions.max() >= len(bag):
                raise InputError(
                    f"Bag {listing([items.ids[rows[i]]])} has {count(len(bag), 'instance')}, but labels at the "
                    f"positions {listing(positions[::-1])}. Positions are whole numbers that start at 0."
                )
            used = targets[:, self.seen_].sum(axis=1) > 0
            found.append((bag[positions[used]], targets[used][:, self.seen_], np.full(used.sum(), i)))
        instances, targets, owners = map(np.concatenate, zip(*found, strict=True))
        instances = scale(instances, self.scaling_)
        order = instance_order(instances, owners)
        return instances[order], targets[order], owners[order]

    @serial_blas
    def proba(self, items: Items, rows: Ints | None = None) -> Floats:
        """Class probabilities. An empty bag gets the shares of the classes among the training bags."""
        rows = np.arange(len(items)) if rows is None else rows
        proba = np.tile(self.prior_, (len(rows), 1))
        if len(self.seen_) < 2:
            return proba
        for bags, positions in scaled_blocks(items, rows, self.n_features_in_, self.scaling_):
            if self.parts_:
                block = np.column_stack([part._proba(bags)[:, 1] for part in self.parts_]).astype(float) + 1e-12
            else:
                block = self._proba(bags).astype(float)
            proba[np.ix_(positions, self.seen_)] = block / block.sum(axis=1, keepdims=True)
        return proba

    def fit(self, bags: Any, y: Any, instance_labels: Any = None, groups: Any = None) -> Self:
        """Fit to a label for each bag.

        Parameters
        ----------
        bags : sequence of 2-D arrays
            A row for each instance. The sequence may read each bag from disk when it is asked for.
        y : array of shape (bags,)
        instance_labels : sequence, optional
            For each bag: None, a mapping from an instance's position to its label, or a label for each
            instance with None where it is unknown.
        groups : array of shape (bags,), optional
            The patient, say. Inner validation never splits a group.
        """
        items = as_items(bags)
        labels = _one_each(y, "label", items)
        if groups is not None:
            items = replace(items, group=_one_each(groups, "group", items))
        classes, codes = _classes(labels)
        marks = as_marks(instance_labels, classes, items)
        self.learn(items, np.arange(len(items)), np.eye(len(classes))[codes], marks)
        if len(self.seen_) < 2:
            held = f"has the class {listing(classes[self.seen_])} or is empty" if len(self.seen_) else "is empty"
            raise InputError(f"Every bag {held}. Give bags of at least two classes.")
        self.classes_ = classes
        if self.empty_:
            warnings.warn(f"Left out of training, as they are empty: bags {listing(self.empty_)}.", stacklevel=2)
        return self

    def predict_proba(self, bags: Any) -> Floats:
        """A probability for each of `classes_`."""
        self._check_fitted("prior_")
        return self.proba(as_items(bags, self.frame_columns_))

    def predict(self, bags: Any) -> Values:
        """The likeliest class of each bag."""
        likeliest = self.predict_proba(bags).argmax(axis=1)
        return self.classes_[likeliest]

    def score_instances(self, bags: Any, label: Any = None) -> list[Floats]:
        """For each bag, a score for each of its instances.

        With two classes a score is higher for the one opposite "normal", 0 or the like, and else for the second.
        With more, an instance has a score for each class. `label` asks for the scores of one class.
        """
        self._check_fitted("prior_")
        items, column = as_items(bags, self.frame_columns_), None
        classes = getattr(self, "classes_", np.arange(len(self.prior_))).tolist()
        if label is not None:
            if label not in classes:
                raise InputError(f"There is no class {listing([label])}. Choose from {listing(classes)}.")
            column = classes.index(label)
        elif len(self.prior_) == 2:
            column = 0 if plain_cause(classes) == 0 else 1
        rows = track(range(len(items)), "Scoring instances", len(items))
        return [self.instance_scores(items, row)[:, slice(None) if column is None else column] for row in rows]

    @serial_blas
    def instance_scores(self, items: Items, row: int) -> Floats:
        """The scores in one bag, of shape (instances, classes). A class that was never seen scores lowest."""
        if not self.scores_instances:
            raise InputError(
                f"{type(self).__name__} sees only whole bags, so it cannot score instances. Use BagClassifier or MILES."
            )
        bag = read_bag(items, row, self.n_features_in_ or None)
        if len(self.seen_) < 2 or not len(bag):
            return np.zeros((len(bag), len(self.prior_)))
        bags = Bags(scale(bag, self.scaling_), np.array([0, len(bag)]))
        parts: Sequence[BagLearner] = self.parts_ or [self]
        seen = np.column_stack([part._instance_scores(bags) for part in parts])
        seen = np.c_[-seen, seen] if seen.shape[1] == 1 else seen
        scores = np.full((len(bag), len(self.prior_)), seen.min(), float)
        scores[:, self.seen_] = seen
        return scores


def _one_each(given: Any, noun: str, items: Items) -> Values:
    values = as_values(given)
    if len(values) != len(items) or not len(items):
        raise InputError(f"There are {count(len(items), 'bag')} and {count(len(values), noun)}. Give one for each bag.")
    return values


def _classes(labels: Values) -> tuple[Values, Ints]:
    if missing := [i for i, label in enumerate(labels.tolist()) if is_unknown(label)]:
        raise InputError(f"The bags {listing(missing)} have no label. Label them, or leave them out.")
    labels = narrowed(labels)
    if labels.dtype.kind == "f" and (labels % 1 != 0).any():
        raise InputError(f"The labels {listing(labels, 3)} are measurements. A bag learner needs classes.")
    try:
        return np.unique(labels, return_inverse=True)
    except TypeError as error:
        raise InputError("The labels mix text and numbers. Give them all in one type.") from error
