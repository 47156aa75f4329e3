"""The default bag learner."""

from dataclasses import replace

import numpy as np

from fewlabels.bags.base import BagLearner
from fewlabels.bags.default.blend import fit_blend, fit_link, linked
from fewlabels.bags.default.instance_map import corrected, fit_map, map_scores
from fewlabels.bags.default.matched_filter import fit_filters, soft_maximum
from fewlabels.bags.default.ridge import as_filter, fit_ridge, predict_ridge
from fewlabels.bags.default.views import describe_bags, describe_instances, fit_views, instance_views
from fewlabels.bags.training import Training
from fewlabels.core.arrays import Floats, chunks
from fewlabels.core.bags import Bags
from fewlabels.learners.logistic import softmax

_FOLDS = 5
_CENTRES = 800
_SHRINKAGE = {"straight": 0.05, "curved": 1.0}


class BagClassifier(BagLearner):
    """Combines several methods, each weighted by how well it predicts training bags that it has not seen.

    Some members describe a whole bag: by statistics, by dissimilarities to other bags, by its nearest instances
    to prototypes as in MILES, or by a set kernel. Others look for the few instances that mark a class, and
    these give the instance scores. The probabilities are calibrated on the same held-out predictions.

    Parameters
    ----------
    random_state : int, optional

    Attributes
    ----------
    weights_ : dict
        The weight of each member.

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[0.0], [1.0]]] * 3
    >>> model = BagClassifier().fit(bags, ["tumour", "normal"] * 3)
    >>> model.predict([[[1.0], [0.0], [5.0]]]).tolist()
    ['tumour']
    >>> int(model.score_instances([[[1.0], [0.0], [5.0]]])[0].argmax())
    2
    """

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def _with_marks(self, training: Training) -> Training:
        return training

    def _described(self, bags: Bags, instances: dict[str, Floats]) -> dict[str, Floats]:
        return describe_bags(self.views_, bags, instances)

    def _learn(self, training: Training) -> None:
        bags, targets = training.bags, training.targets
        rng = np.random.default_rng(self.random_state or 0)
        self.views_ = fit_views(bags, rng)
        instances, marked = (describe_instances(self.views_, some) for some in (bags.instances, training.marked))
        held_out, pooled, self.ridges_, self.filters_, self.links_ = {}, {}, {}, {}, {}
        centres = rng.permutation(len(bags))[:_CENTRES]
        for name, features in self._described(bags, instances).items():
            self.ridges_[name], held_out[name] = fit_ridge(
                features, targets, training.units, centres, linear=name == "mean", standardise=name == "mean-min"
            )
        fold = np.empty(len(bags), int)
        for number, (_, test) in enumerate(training.folds(_FOLDS, self.random_state or 0)):
            fold[test] = number
        for name, shrinkage in _SHRINKAGE.items():
            seen = replace(training, bags=replace(bags, instances=instances[name]), marked=marked[name])
            weights, offsets, pooled[name] = fit_filters(seen, fold, shrinkage)
            self.filters_[name] = {"weights": weights, "offsets": offsets}
            self.links_[name] = fit_link(pooled[name], targets)
            held_out[name] = linked(self.links_[name], pooled[name])
        members = np.dstack(list(held_out.values()))
        weights, self.intercept_ = fit_blend(members, targets)
        self.held_out = softmax(members @ weights + self.intercept_), targets
        self.weights_ = dict(zip(held_out, weights.tolist(), strict=True))
        filters = {**self.filters_, "mean": as_filter(self.ridges_["mean"], bags.instances)}
        found = fit_map(filters, {**pooled, "mean": held_out["mean"]}, targets)
        self.map_ = corrected(found, instances, marked, training.marked_targets)

    def _proba(self, bags: Bags) -> Floats:
        instances = describe_instances(self.views_, bags.instances)
        shares = {
            name: predict_ridge(self.ridges_[name], features)
            for name, features in self._described(bags, instances).items()
        }
        for name, found in self.filters_.items():
            pooled = soft_maximum(replace(bags, instances=instances[name]), found["weights"]) - found["offsets"]
            shares[name] = linked(self.links_[name], pooled)
        return softmax(sum((weight * shares[name] for name, weight in self.weights_.items()), self.intercept_))

    def _instance_scores(self, bags: Bags) -> Floats:
        (n, d), curved = bags.instances.shape, self.map_["weights"]["curved"].any()
        parts = chunks(n, max(d, 256))
        described = (describe_instances(self.views_, bags.instances[part], curved) for part in parts)
        return np.vstack([map_scores(self.map_, block) for block in described])


class CauseFinder(BagClassifier):
    """Only the members that score instances."""

    def _described(self, bags: Bags, instances: dict[str, Floats]) -> dict[str, Floats]:
        return {"mean": bags.mean(bags.instances)}

    def _learn(self, training: Training) -> None:
        super()._learn(training)
        self.views_ = instance_views(self.views_)
