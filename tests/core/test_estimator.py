import numpy as np
import pytest
import sklearn.base
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, StackingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fewlabels import InputError
from fewlabels.core.estimator import Estimator, clone
from fewlabels.learners.logistic import Logistic


class Settings:
    def __init__(self, inner=None, width=1.0):
        self.inner, self.width = inner, width


class Ours(Settings, Estimator): ...


class Theirs(Settings, sklearn.base.BaseEstimator): ...


def test_nested_settings_are_read_and_set_as_scikit_learn_does():
    found = []
    for kind in (Ours, Theirs):
        outer = kind(kind())
        outer.set_params(inner__inner__C=3, inner__inner=SVC(), width=2)
        found.append({name: value for name, value in outer.get_params().items() if not name.endswith("inner")})
    assert found[0] == found[1]
    assert found[0]["inner__inner__C"] == 3


def test_an_unknown_setting_is_named():
    with pytest.raises(InputError, match="no setting 'height'"):
        Ours().set_params(height=1)


@pytest.mark.parametrize("copied", [clone, sklearn.base.clone])
def test_a_clone_shares_nothing_and_is_unfitted(copied):
    outer = Ours([SVC(C=5).fit([[0], [1]], [0, 1])], np.arange(3))
    outer.fitted_ = True
    fresh = copied(outer)
    assert (fresh.inner[0].C, fresh.width.tolist()) == (5, [0, 1, 2])
    assert not any([hasattr(fresh, "fitted_"), hasattr(fresh.inner[0], "classes_"), fresh.width is outer.width])


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "tool",
    [
        GridSearchCV(make_pipeline(StandardScaler(), Logistic()), {"logistic__penalty": [0.1, 1]}, cv=2),
        CalibratedClassifierCV(Logistic(), cv=2),
        StackingClassifier([("ours", Logistic())], cv=2),
        BaggingClassifier(Logistic(), 2, random_state=0),
    ],
    ids=lambda tool: type(tool).__name__,
)
def test_scikit_learn_tools_take_our_classifiers(tool, routing, blobs):
    features, labels = blobs(90)
    with sklearn.config_context(enable_metadata_routing=routing):
        assert sklearn.base.clone(tool).fit(features, labels).score(features, labels) > 0.95
    assert "Logistic" in tool._repr_html_()
