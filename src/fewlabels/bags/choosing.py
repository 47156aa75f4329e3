"""The learner that suits some items: a bag learner where the rows are bags."""

from typing import Any

from fewlabels.bags.registry import BAG_LEARNERS
from fewlabels.core.errors import InputError, listing
from fewlabels.core.items import Items
from fewlabels.core.learner import Learner
from fewlabels.core.registry import method_key
from fewlabels.core.scale import Kind
from fewlabels.learners import LEARNERS, make_learner


def is_for_bags(learner: Any) -> bool:
    """Whether a name or an object can only be a bag learner. A name that is no learner's is an error."""
    if not isinstance(learner, str):
        return hasattr(make_learner(learner), "instance_scores")
    name = method_key(learner)
    if name not in (*LEARNERS, *BAG_LEARNERS):
        raise InputError(
            f"There is no learner {learner!r}. Choose from {listing(LEARNERS, 50)}; or for bags, from "
            f"{listing(BAG_LEARNERS, 50)}."
        )
    return name not in LEARNERS


def sees_instances(learner: Any) -> bool:
    """Whether a bag learner, or its name, can take labels of instances."""
    return bool(getattr(BAG_LEARNERS[learner]() if isinstance(learner, str) else learner, "scores_instances", False))


def linked_learner(items: Items, kind: Kind, learner: Any, seed: int) -> Learner:
    """`learner_for`, where instances in bags have labels. A learner serves its own level, and auto the other."""
    of_bags = items.instances is not None
    own = is_for_bags(learner) == of_bags
    made = learner_for(items, kind, learner if own else "auto", seed)
    if items.across is None or (of_bags and own):
        return made
    from fewlabels.bags.mixed.guided import Guided
    from fewlabels.bags.mixed.pooling import Pooling

    return Pooling(seed) if of_bags else Guided(made, seed)


def learner_for(items: Items, kind: Kind, learner: Any, seed: int) -> Learner:
    """A fresh learner for these items and this kind of label, from a name or an object."""
    if items.instances is None:
        if kind != "continuous":
            return make_learner(learner, seed)
        from fewlabels.learners.regressor import make_regressor

        return make_regressor(learner, seed)
    if kind == "continuous":
        raise InputError(
            "The bags' labels are measurements, and a bag learner needs classes. If they are classes, set the kind "
            "to 'categorical' (--kind)."
        )
    if not (is_for_bags(learner) or (isinstance(learner, str) and learner.strip().lower() in BAG_LEARNERS)):
        raise InputError(
            f"The labels are for bags, and the learner {learner!r} is for single items. Choose from "
            f"{listing(BAG_LEARNERS, 50)}."
        )
    return make_learner(BAG_LEARNERS[learner]() if isinstance(learner, str) else learner, seed)
