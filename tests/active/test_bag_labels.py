import numpy as np
import polars as pl
import pytest

from fewlabels import ActiveLearner, InputError, load, read_bags, save
from fewlabels.bags import BAG_LEARNERS, BagClassifier, BagStatistics, NoisyOr
from fewlabels.raters import Consensus


def table(n=20, seed=0):
    """Bags of five, in which every second has one telling instance. Ids and bags are both whole numbers."""
    features = np.random.default_rng(seed).normal(size=(5 * n, 2))
    features[5::10, 0] += 9
    return pl.DataFrame({"bag": np.arange(5 * n) // 5, "a": features[:, 0], "b": features[:, 1]})


def arrays(frame):
    return [part.drop("bag").to_numpy().astype(np.float32) for part in frame.partition_by("bag")]


def told(n=20, **settings):
    loop = ActiveLearner(table(), **settings)
    loop.tell(np.arange(n), np.arange(n) % 2, level="bag")
    return loop


def test_the_loop_is_the_bag_classifier_on_unscaled_instances():
    loop, new = told(), table(6, seed=1)
    direct = BagClassifier(random_state=0).fit(arrays(table()), np.arange(20) % 2)
    np.testing.assert_allclose(loop.predict_proba(new), direct.predict_proba(arrays(new)), atol=1e-6)
    assert loop.predict(new).tolist() == loop.model().predict(arrays(new)).tolist() == [0, 1] * 3


def test_a_named_bag_learner_takes_item_labels_as_known_instances():
    loop, new = told(learner="noisy-or"), table(6, seed=1)
    loop.tell([5, 6, 16], [1, 0, 0])
    known = [None, {0: 1, 1: 0}, None, {1: 0}] + [None] * 16
    direct = NoisyOr().fit(arrays(table()), np.arange(20) % 2, known)
    np.testing.assert_allclose(loop.predict_proba(new), direct.predict_proba(arrays(new)), atol=1e-4)


def test_an_unknown_instance_is_named():
    with pytest.raises(InputError, match="'500'"):
        told(10).tell([500], [1])


@pytest.mark.parametrize("name", list(BAG_LEARNERS))
def test_every_bag_learner_saves(name, tmp_path):
    if name == "attention":
        pytest.importorskip("torch")
    model, new = told(8, learner=name).model(), table(4, seed=1)
    model.save(tmp_path / "model.fewlabels")
    opened = load(tmp_path / "model.fewlabels")
    np.testing.assert_array_equal(opened.predict_proba(new), model.predict_proba(new))
    if model.learner.scores_instances:
        assert opened.score_instances(new).equals(model.score_instances(new))


@pytest.mark.parametrize("kind", ["table", "arrays", "slides"])
def test_a_saved_loop_carries_on(kind, slides, tmp_path):
    loop = ActiveLearner({"table": table(), "arrays": arrays(table()), "slides": slides()}[kind], learner="miles")
    for _ in range(2):
        asked = loop.ask(4)
        loop.tell(asked, [int(str(name).lstrip("s")) % 2 for name in asked])
    loop.save(tmp_path / "loop.fewlabels")
    opened = load(tmp_path / "loop.fewlabels")
    assert (len(opened.ratings), len(opened.items)) == (8, 20)
    assert opened.ask(5).tolist() == loop.ask(5).tolist()
    np.testing.assert_allclose(opened.predict_proba(), loop.predict_proba())


def test_each_slide_is_tested_once_and_no_patient_is_split():
    trained, tested = [], []

    class Watched(BagStatistics):
        def learn(self, items, rows, targets):
            self.rows_ = rows
            return super().learn(items, rows, targets)

        def proba(self, items, rows=None):
            trained.append(set(self.rows_ // 2))
            tested.append(rows)
            return super().proba(items, rows)

    loop = ActiveLearner(table(), learner=Watched(learner="logistic"))
    loop.add({"bag": np.arange(20), "group": np.arange(20) // 2, "label": np.arange(20) % 2})
    assert not np.isnan(loop.cross_validated()).any()
    assert sorted(np.concatenate(tested)) == list(range(20))
    assert not any(patients & set(rows // 2) for patients, rows in zip(trained, tested, strict=True))


@pytest.mark.parametrize("key", ["patient", "group"])
def test_numbered_patients_are_not_taken_for_slides_or_items(key):
    loop = ActiveLearner(table().with_columns(group=pl.col("bag") // 2))
    loop.add({key: np.arange(10)[::-1], "label": [0] * 5 + [1] * 5})
    assert [len(bag) for bag in loop.items.instances] == [10] * 10
    assert loop.items.ids[loop.ratings.target[loop.ratings.label == 1]].tolist() == [4, 3, 2, 1, 0]


def test_several_raters_on_bags():
    truth, bags = np.arange(20) % 2, np.arange(20)
    ratings = {"bag": bags, "Ann": truth, "Bo": truth ^ (bags < 3), "Cy": truth ^ (bags > 15)}
    loop = ActiveLearner(table(), learner="miles")
    loop.add(ratings)
    assert loop.predict().tolist() == truth.tolist()
    assert Consensus().fit(ratings).labels_.tolist() == truth.tolist()
    assert Consensus(learner="miles").fit(ratings, table()).labels_.tolist() == truth.tolist()


def test_what_does_not_suit_bags_is_refused():
    with pytest.raises(InputError, match=r"for single items.*'miles'"):
        told(learner="logistic").predict()
    with pytest.raises(InputError, match="no bags"):
        ActiveLearner(table().drop("bag"), learner="miles")
    with pytest.raises(InputError, match="cannot score"):
        told(learner="citation-knn").model().score_instances(table())


def test_the_cause_is_sought_in_the_positive_class():
    loop = ActiveLearner(table(), learner="noisy-or", positive="cancer")
    loop.tell(np.arange(20), ["healthy", "cancer"] * 10, level="bag")
    assert loop.model().score_instances(table(2, seed=1))["score"].arg_max() == 5


def test_a_row_for_each_slide_is_a_plain_table():
    slides = {"slide_id": list("abcd"), "size": [1, 2, 8, 9], "label": list("xxyy")}
    loop = ActiveLearner(slides, learner="logistic")
    loop.add(loop.items.labels)
    assert loop.model().predictions(slides).columns()["id"].tolist() == list("abcd")
    assert loop.model().evaluate({"slide_id": ["e", "f"], "size": [1.5, 7], "label": ["x", "y"]}).estimate.accuracy == 1


def level_of(items, labels=None):
    loop = ActiveLearner(items)
    loop.add(loop.items.labels if labels is None else labels)
    return loop.items.noun, loop.items.ids[loop.ratings.target].tolist()


def test_numbered_tiles_are_not_taken_for_numbered_slides():
    tiles, labels = list(range(12)), ["x", "y"] * 6
    assert level_of(table().with_columns(label=pl.Series(labels + [None] * 88))) == ("item", tiles)
    assert level_of(table(), {"item": tiles, "label": labels}) == ("item", tiles)
    assert level_of(table(), {"id": tiles, "bag": np.arange(12) // 5, "label": labels}) == ("item", tiles)
    for ids in (tiles, [3, 9, 12, 19]):
        with pytest.raises(InputError, match="'item' or to 'bag'"):
            level_of(table(), {"id": ids, "label": labels[: len(ids)]})


def test_a_running_number_beside_the_slides_names_no_tiles():
    assert level_of(table(), {"id": [1, 2, 3], "slide": [7, 8, 9], "label": list("xyx")}) == ("bag", [7, 8, 9])
    assert level_of(arrays(table()), {"id": [1, 2, 3], "slide": [7, 8, 9], "label": list("xyx")})[1] == [7, 8, 9]
    with pytest.raises(InputError, match="start again in each bag"):
        level_of(table(), {"id": [0, 1, 0, 1], "slide": [7, 7, 8, 8], "label": list("xyxy")})


def test_one_marked_tile_in_each_slide_is_no_label_of_the_slide():
    loop = told()
    loop.add({"bag": [1, 3], "row": [0, 2], "label": [1, 0]})
    assert len(loop.ratings) == 20
    assert loop.at("item").ratings.target.tolist() == [5, 17]
    for place in ({"row": [1, 2], "column": [1, 1]}, {"x": [10.5, 20], "y": [3, 3]}):
        assert level_of(table(), {"bag": [1, 3], **place, "label": [1, 0]}) == ("bag", [1, 3])


def test_the_first_labels_may_all_be_of_one_class():
    loop = ActiveLearner([*arrays(table(4)), np.empty((0, 2))])
    loop.tell([0, 2], ["well", "well"], level="bag")
    loop.tell(["0:1"], ["well"])
    assert sorted(loop.ask(5).tolist()) == [1, 3]  # and never the empty bag


def test_a_code_for_the_bags_label_is_no_feature():
    tiles = table().with_columns(code=pl.col("bag") % 2)
    labels = {"bag": range(20), "label": ["well", "ill"] * 10}
    loop = ActiveLearner(tiles)
    loop.add(labels)
    assert loop.items.names == ("a", "b")
    assert read_bags(tiles, labels).bags[0].shape == (5, 2)


@pytest.mark.parametrize("learner", ["auto", "noisy-or", "miles"])
@pytest.mark.parametrize("classes", [("normal", "cancer"), ("b", "a"), ("a", "b")])
def test_scores_point_to_the_cause_however_the_classes_sort(learner, classes, tmp_path):
    loop = ActiveLearner(table(), learner=learner)
    loop.tell(np.arange(20), classes * 10, level="bag")
    loop.model().save(tmp_path / "model")
    assert load(tmp_path / "model").score_instances(table(2, seed=1))["score"].arg_max() == 5


@pytest.mark.parametrize("settings", [{"learner": "noisy-or", "positive": "a"}, {"learner": NoisyOr(positive="a")}])
def test_a_named_positive_class_overrules_the_data(settings):
    loop = ActiveLearner(table(), **settings)
    loop.tell(np.arange(20), ["a", "b"] * 10, level="bag")
    assert loop.model().learner.side_ == loop.model().score_columns["score"] == 0


def test_a_model_file_does_not_name_an_empty_bag(tmp_path):
    tiles = pl.concat([table(), pl.DataFrame({"bag": [20]})], how="diagonal")
    loop = ActiveLearner(tiles.with_columns(bag=pl.format("secret{}", "bag")))
    loop.tell([f"secret{bag}" for bag in range(21)], np.arange(21) % 2, level="bag")
    loop.model().save(tmp_path / "model")
    assert b"secret" not in (tmp_path / "model").read_bytes()


def test_a_fitted_estimator_saves(tmp_path):
    bags, labels = arrays(table()), ["well", "ill"] * 10
    with pytest.raises(InputError, match="fit"):
        save(BagClassifier(), tmp_path / "model")
    fitted = BagClassifier().fit(bags, labels)
    save(fitted, tmp_path / "model")
    np.testing.assert_allclose(load(tmp_path / "model").predict_proba(bags), fitted.predict_proba(bags))
    assert load(tmp_path / "model").predict(bags).tolist() == labels
