"""The bag learners and embeddings, beside plain numpy and scikit-learn."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from fewlabels.bags import BAG_EMBEDDINGS, BAG_LEARNERS
from sweep import inputs
from sweep.case import Case, Family, call

SIZES, PREDICTED = (20, 100), 50


def labelled(n):
    bags, labels = inputs.bags(n + PREDICTED)
    return bags[:n], labels[:n], bags[n:]


def learner(name):
    return call(lambda bags, labels, new: BAG_LEARNERS[name]().fit(bags, labels).predict_proba(new), labelled)


def embedding(name):
    return call(lambda bags, labels, new: BAG_EMBEDDINGS[name]().fit(bags, labels).transform(bags + new), labelled)


def embedded(embed, make):
    """A script that turns each bag into a row, for a classifier of rows."""

    def work(bags, labels, new):
        rows = embed(bags, bags + new)
        return make().fit(rows[: len(bags)], labels).predict_proba(rows[len(bags) :])

    return call(work, labelled)


def extremes(_, bags):
    return np.array([np.r_[bag.min(axis=0), bag.max(axis=0)] for bag in bags])


def distances(prototypes, bags):
    instances, starts = np.vstack(prototypes), np.cumsum([0, *map(len, prototypes[:-1])])
    return np.array([np.minimum.reduceat(cdist(bag, instances), starts, axis=1).mean(axis=0) for bag in bags])


def words(known, bags):
    clusters = KMeans(64).fit(np.vstack(known))
    return np.array([np.bincount(clusters.predict(bag), minlength=64) / len(bag) for bag in bags])


def naive(bags, labels, new):
    machine = SVC(C=10).fit(np.vstack(bags), np.repeat(labels, list(map(len, bags))))
    return [machine.decision_function(bag).mean() for bag in new]


PEERS = {
    "statistics": ("numpy + forest", embedded(extremes, RandomForestClassifier)),
    "dissimilarity": ("`cdist` + logistic", embedded(distances, LogisticRegression)),
    "words": ("`KMeans` + logistic", embedded(words, LogisticRegression)),
    "naive": ("`SVC`", call(naive, labelled)),
}

FAMILY = Family(
    "Bag learners",
    f"Fit to so many bags of 10 to 30 rows, and predict {PREDICTED} others. Methods that compare every bag or instance "
    "with every other (dissimilarities, MILES, citation kNN, the SVMs) need up to 100 times the time at ten times the "
    "size.",
    [
        *(Case(name, SIZES, learner(name), *PEERS.get(name, ())) for name in BAG_LEARNERS),
        *(Case(f"embedding {name}", SIZES, embedding(name)) for name in BAG_EMBEDDINGS),
    ],
)
