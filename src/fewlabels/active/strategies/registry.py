"""The strategies by name."""

from fewlabels.active.strategies.base import Strategy
from fewlabels.core.errors import InputError
from fewlabels.core.registry import Registry

STRATEGIES = Registry(
    "strategy",
    {
        "auto": "fewlabels.active.strategies.auto:AutoStrategy",
        "coverage": "fewlabels.active.strategies.coverage:Coverage",
        "random": "fewlabels.active.strategies.random:Random",
        "uncertainty": "fewlabels.active.strategies.uncertainty:Uncertainty",
        "margin": "fewlabels.active.strategies.uncertainty:Uncertainty",
        "confidence": "fewlabels.active.strategies.uncertainty:Confidence",
        "entropy": "fewlabels.active.strategies.uncertainty:Entropy",
        "mc-dropout": "fewlabels.active.strategies.dropout:MonteCarloDropout",
        "semi-random": "fewlabels.active.strategies.semi_random:SemiRandom",
        "pal": "fewlabels.active.strategies.pal:PAL",
        "pal-kernel": "fewlabels.active.strategies.pal:KernelPAL",
        "opal": "fewlabels.active.strategies.opal:OPAL",
        "coa": "fewlabels.active.strategies.coa:ConsensusOfAmbiguity",
        "committee": "fewlabels.active.strategies.committee:Committee",
        "bayes": "fewlabels.active.strategies.bayes:Bayes",
        "svm": "fewlabels.active.strategies.svm:SVMDistance",
        "hunt": "fewlabels.active.strategies.hunt:Hunt",
    },
)


def make_strategy(strategy: str | Strategy) -> Strategy:
    """A strategy from its name, or the object itself."""
    if isinstance(strategy, str):
        return STRATEGIES[strategy]()
    if not isinstance(strategy, Strategy):
        raise InputError(f"{strategy!r} is not a strategy. Give a name, or an object of a `Strategy` subclass.")
    return strategy
