"""The consensus methods, beside crowd-kit's."""

from fewlabels.raters import METHODS, Consensus
from sweep import inputs
from sweep.case import Case, Family, call

SIZES = 400, 30_000
KINDS = {"mean": "continuous", "continuous": "continuous", "ordinal": "ordinal"}


def rated(n):
    return (inputs.ratings(n),)


def method(name):
    return call(lambda frame: Consensus(name, kind=KINDS.get(name)).fit(frame), rated)


def crowd_kit(name, **settings):
    def work(frame):
        from crowdkit import aggregation

        frame = frame.rename(columns={"id": "task", "rater": "worker"})
        return getattr(aggregation, name)(**settings).fit_predict(frame)

    return f"crowd-kit {name}", call(work, rated)


def with_features(frame, features):
    return Consensus().fit(frame, features)


def assessed(frame):
    return Consensus().fit(frame).raters_


PEERS = {
    "auto": crowd_kit("DawidSkene"),
    "majority": crowd_kit("MajorityVote"),
    "hard-majority": crowd_kit("MajorityVote"),
    "mean": ("pandas", call(lambda frame: frame.groupby("id")["label"].agg(["mean", "sem"]), rated)),
    "raykar": crowd_kit("DawidSkene"),
    "dawid-skene": crowd_kit("DawidSkene"),
    "pooled": crowd_kit("DawidSkene"),
    "equal": crowd_kit("OneCoinDawidSkene"),
    "difficulty": crowd_kit("GLAD", n_iter=2),
}

FAMILY = Family(
    "Consensus",
    "From a dataframe of so many ratings, four to an item, by 40 raters with 4 classes, to the labels. Each side stops "
    "by its own rule, and GLAD after 2 of its 100 iterations.",
    [
        *(Case(name, SIZES, method(name), *PEERS.get(name, ())) for name in METHODS),
        Case("auto, with features", (400, 2000), call(with_features, lambda n: (*rated(n), inputs.rows(n // 4)[0]))),
        Case("auto, with raters' quality", (400, 4000), call(assessed, rated)),
    ],
)
