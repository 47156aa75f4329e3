import numpy as np
import pandas as pd
import polars as pl
import pytest

from fewlabels import InputError, Items, read_items
from fewlabels.studies.datasets import read_data_sets
from fewlabels.studies.design import Design
from fewlabels.studies.splits import CrossValidation


def validation(data, **settings):
    usual = {"budget": 20, "batch": 5, "folds": 4, "repeats": 2, "pool": 1000, "audit": 0, "seed": 0}
    (data_set,) = read_data_sets(data)
    return CrossValidation(data_set, Design(**usual | settings, objective="accuracy"))


@pytest.fixture
def table(blobs):
    X, y = blobs(80)
    return pl.DataFrame(X).with_columns(
        id=pl.Series([f"{c}/{i}.png" for i, c in enumerate(y)]), label=pl.Series(list(y))
    )


def test_each_item_is_tested_once_in_each_repeat(table):
    made = validation(table)
    tests = [fold.test for fold in made.folds]
    assert sorted(np.concatenate(tests[:4])) == sorted(np.concatenate(tests[4:])) == list(range(80))
    assert set(tests[0]) not in map(set, tests[4:])
    assert made.overlap == pytest.approx(1 / 3)


@pytest.mark.parametrize("grouped", [False, True])
def test_no_group_and_no_copy_is_on_both_sides(blobs, grouped):
    X, y = blobs(120)
    X[60:90], groups = X[:30], np.arange(120) % 11
    made = validation((X, y, groups) if grouped else (X, y))
    for fold in made.folds:
        assert not set(X[fold.pool, 0]) & set(X[fold.test, 0])
        assert not grouped or not set(groups[fold.pool]) & set(groups[fold.test])


def test_features_are_those_of_a_user_who_has_only_the_pool(table):
    stain = pl.Series(["HE", "IHC", None, "PAS"] * 20)
    table = table.with_columns(stain=stain, age=pl.Series([None, *(20 + n % 50 for n in range(79))]), copy="label")
    made = validation(table)
    for fold in made.folds:
        split, pool = made.split(fold), read_items(table[fold.pool])
        assert split.pool.names == pool.names
        assert not any(name.startswith("copy") for name in pool.names)
        np.testing.assert_array_equal(split.pool.features, pool.features)
        np.testing.assert_array_equal(split.test.features, read_items(table[fold.test], recipe=pool.recipe).features)


def test_a_word_that_only_a_test_row_has_is_no_fault(table):
    table = table.with_columns(
        size=pl.Series(["n.d.", *map(str, range(0, 237, 3))]), grade=pl.Series(["1", "2", "3"] * 26 + ["2a", "2b"])
    )
    made = validation(table, repeats=8)
    assert all(np.isfinite(made.split(fold).test.features).all() for fold in made.folds)


def test_the_pool_holds_nothing_that_gives_a_label_away(table):
    made = validation(table.sort("label"))
    split = made.split(made.folds[0])
    assert (split.pool.labels, split.pool.cells, split.pool.pixels) == (None, None, None)
    assert split.pool.ids.tolist() == list(range(60))
    assert np.count_nonzero(np.diff(split.pool_truth)) > 20


def test_the_order_of_the_rows_changes_nothing(table):
    one, other = (validation(rows, pool=30) for rows in (table, table.reverse()))
    assert len(one.folds[3].pool) == 30
    np.testing.assert_array_equal(one.split(one.folds[3]).pool.features, other.split(other.folds[3]).pool.features)


def test_what_the_data_cannot_give_is_said(blobs):
    X, y = blobs(30)
    made = validation((X, y, np.arange(30) % 3), budget=100, batch=8)
    assert (len(made.folds), made.labels.tolist(), len(made.notes)) == (6, [8, 16], 2)
    with pytest.raises(InputError, match="more groups"):
        validation((X, y, np.zeros(30)))
    with pytest.raises(InputError, match="smaller --batch"):
        validation((X, y), budget=50, batch=50)


def test_every_form_of_data_gives_the_same_truth(blobs):
    X, y = blobs(30)
    frame = pd.DataFrame(X, columns=list("pqrs"), index=np.arange(30)[::-1])
    forms = [(X, y), (X.tolist(), list(y)), (frame, pd.Series(y)), (Items.ready(X), y), frame.assign(label=y)]
    forms.append({**frame.to_dict("list"), "label": list(y)})
    for given in (*forms, forms, dict(enumerate(forms)), (forms[-2], forms[-2])):
        for found in read_data_sets(given):
            assert found.scale.values[found.truth].tolist() == list(y)
    assert [found.name for found in read_data_sets({"one": forms[0], "two": forms[4]})] == ["one", "two"]
    made = validation(forms[3])
    assert made.split(made.folds[0]).pool.features.mean() == pytest.approx(0, abs=1e-6)


def test_gaps_skips_and_ties_are_left_out():
    items = {"id": list("pqrstu"), "size": [1, 3, 4, 8, 9, 12]}
    labels = {"id": list("pqrsstt"), "label": ["x", "?", "y", "x", "y", "Y", "y"]}
    (found,) = read_data_sets(items, labels)
    assert (found.rows.tolist(), found.truth.tolist()) == ([0, 2, 4], [0, 1, 1])
    assert "2 items that nobody labelled" in found.notes[0]
    assert "1 item whose labels are tied" in found.notes[-1]
