"""The strategies and `plan`, beside scikit-activeml's."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from fewlabels import ActiveLearner
from fewlabels.active.strategies import STRATEGIES
from sweep import inputs
from sweep.case import Case, Family, call

SIZES, LABELS, BATCH = (500, 50_000), 150, 10


def pool(n):
    return inputs.rows(n, classes=2)


def strategy(name):
    def work(features, codes):
        loop = ActiveLearner(features, strategy=name, audit=0)
        loop.tell(np.arange(LABELS), codes[:LABELS])
        return loop.ask(BATCH)

    return call(work, pool)


def plan(features, codes):
    loop, said = ActiveLearner(features, audit=0), inputs.ratings(4 * LABELS, classes=2)
    loop.tell(np.arange(LABELS), codes[:LABELS], rater="rater 0")
    loop.tell(said["id"][::4], said["label"][::4], rater=np.resize(["rater 1", "rater 2"], LABELS))
    return loop.plan(BATCH, costs={"rater 0": 5, "rater 1": 1, "rater 2": 1})


def activeml(name, model=RandomForestClassifier, **settings):
    def work(features, codes):
        import skactiveml.pool
        from skactiveml.classifier import ParzenWindowClassifier, SklearnClassifier

        told, query = np.where(np.arange(len(codes)) < LABELS, codes, np.nan), getattr(skactiveml.pool, name)
        if model is None:
            return query(**settings).query(features, told, batch_size=BATCH)
        made = (
            ParzenWindowClassifier(classes=[0, 1]) if model == "parzen" else SklearnClassifier(model(), classes=[0, 1])
        )
        # Fitted to the labelled rows alone, or Parzen's kernel would span the whole pool.
        return query(**settings).query(
            features, told, made.fit(features[:LABELS], codes[:LABELS]), False, batch_size=BATCH
        )

    return name, call(work, pool)


MARGIN = activeml("UncertaintySampling", method="margin_sampling")
PEERS = {
    "auto": MARGIN,
    "uncertainty": MARGIN,
    "margin": MARGIN,
    "confidence": activeml("UncertaintySampling"),
    "entropy": activeml("UncertaintySampling", method="entropy"),
    "random": activeml("RandomSampling", None),
    "coverage": activeml("CoreSet", None),
    "pal": activeml("ProbabilisticAL", "parzen"),
    "pal-kernel": activeml("ProbabilisticAL", "parzen"),
    "opal": activeml("ProbabilisticAL", "parzen"),
    "committee": activeml("QueryByCommittee", lambda: RandomForestClassifier(15), method="vote_entropy"),
}

FAMILY = Family(
    "Strategies",
    f"A first round, with nothing kept from an earlier one: read a pool of so many rows, take {LABELS} labels of two "
    f"classes, fit the default learner and ask for {BATCH}. `plan` has three raters. The peers are scikit-activeml's, "
    "with a random forest, or a Parzen window for PAL.",
    [
        *(Case(name, SIZES, strategy(name), *PEERS.get(name, ())) for name in STRATEGIES),
        Case("plan", SIZES, call(plan, pool)),
    ],
)
