"""The learners, beside scikit-learn's and river's."""

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from fewlabels import Items
from fewlabels.learners import LEARNERS
from fewlabels.learners.regressor import AutoRegressor
from sweep import inputs
from sweep.case import Case, Family, call

SIZES, PREDICTED = (50, 1000), 20_000


def labelled(n):
    features, codes = inputs.rows(n + PREDICTED)
    return features[:n], codes[:n], features[n:]


def measured(n):
    features, codes, new = labelled(n)
    return features, codes + np.sin(features[:, 1]), new


def classifier(make):
    return call(lambda features, codes, new: make().fit(features, codes).predict_proba(new), labelled)


def regressor(features, values, new):
    targets = np.column_stack([values, np.full(len(values), np.inf)])
    return AutoRegressor().learn(Items.ready(features), np.arange(len(values)), targets).proba(Items.ready(new))


def forest_regressor(features, values, new):
    return RandomForestRegressor(max_features=1 / 3).fit(features, values).predict(new)


def parzen(features, codes, new):
    return rbf_kernel(new, features) @ np.eye(codes.max() + 1)[codes]


def river(features, codes, new):
    from river.tree import HoeffdingTreeClassifier

    tree = HoeffdingTreeClassifier()
    for row, code in zip(features.tolist(), codes.tolist(), strict=True):
        tree.learn_one(dict(enumerate(row)), code)
    return [tree.predict_proba_one(dict(enumerate(row))) for row in new.tolist()]


def agile(images, types):
    network = LEARNERS["agile"](steps=20).meta_fit(images, types)
    return network.fit(images[:16], types[:16]).predict_proba(images)


PEERS = {
    "auto": ("random forest", classifier(RandomForestClassifier)),
    "logistic": ("scikit-learn", classifier(LogisticRegression)),
    "parzen": ("`rbf_kernel`", call(parzen, labelled)),
    "naive-bayes": ("scikit-learn", classifier(GaussianNB)),
    "knn": ("scikit-learn", classifier(lambda: KNeighborsClassifier(3))),
    "hoeffding": ("river", call(river, labelled)),
    "pbt": ("AdaBoost, 300 stumps", classifier(lambda: AdaBoostClassifier(n_estimators=300))),
}


def case(name):
    if name == "agile":
        return Case(name, SIZES, call(agile, inputs.crops))
    return Case(name, SIZES, classifier(lambda: LEARNERS[name]()), *PEERS.get(name, ()))


FAMILY = Family(
    "Learners",
    f"Fit to so many labelled rows of {inputs.FEATURES} features and 4 classes, and predict {PREDICTED:,} others. "
    "`agile` meta-trains for 20 steps on so many crops, learns from 16 and predicts all. The peers have their "
    "defaults, and 300 stumps are what a full `pbt` of two classes holds.",
    [
        *map(case, LEARNERS),
        Case("regressor", SIZES, call(regressor, measured), "random forest", call(forest_regressor, measured)),
    ],
)
