"""The model that a consensus learnt from the items' features."""

from fewlabels.assessment.outside import Seen
from fewlabels.core.decision import Goal
from fewlabels.modelfile.familiarity import Familiarity
from fewlabels.modelfile.model import Model
from fewlabels.raters import Consensus


def consensus_model(found: Consensus, threshold: float | None) -> Model:
    """It calls the positive class above the `threshold`, if there is one."""
    items, evidence, scale, positive = found.items_, found.evidence_, found.ratings_.scale, found.quality_.positive
    assert items is not None
    assert evidence.learner is not None
    goal = Goal(positive=None if positive is None else scale.classes[positive], threshold=threshold)
    weights = goal.weights(scale, lambda: evidence.belief.mean(axis=0))
    familiarity = Familiarity.of(items, found.random_state)
    return Model(items.recipe, scale, evidence.learner, goal, weights, familiarity, Seen.of(items, evidence.rows))
