import numpy as np
import pytest

from fewlabels import InputError
from fewlabels.fewshot import AGILE, talk_method
from fewlabels.fewshot.tasks import draw_tasks

MEMBERS = list(np.arange(700).reshape(7, 100))


def drawn(agile, members=MEMBERS):
    rng = np.random.default_rng(0)
    return [task for _ in range(60) for task in draw_tasks(members, 5, agile._settings(), rng)]


def types_of(task):
    return [set(rows // 100) for rows in np.hstack([task.support, task.query])]


def test_plain_maml_has_no_augmentation():
    for task in drawn(talk_method("maml")):
        rest, one = types_of(task)
        assert len(one) == 1 < len(rest)
        assert not one & rest
        assert task.support.shape == task.query.shape == (2, 8)
        assert (task.view.order.tolist(), task.view.gains.tolist(), task.view.turns) == ([0, 1, 2, 3, 4], [1] * 5, 0)


def test_the_talk_flips_shuffles_turns_and_varies_the_support():
    tasks = drawn(talk_method("agile"))
    assert np.mean([len(types_of(task)[0]) == 1 for task in tasks]) == pytest.approx(0.5, abs=0.1)
    assert len({tuple(task.view.order) for task in tasks}) > 90
    assert {task.view.turns for task in tasks} == {0, 1, 2, 3}
    assert {task.support.shape[1] for task in tasks} == set(range(1, 9))


def test_n_way_tasks_have_one_type_in_each_class():
    for task in drawn(AGILE(ways=6, support=5)):
        assert task.support.shape == (6, 5)
        assert sorted(map(len, types_of(task))) == [1] * 6
        assert len(set.union(*types_of(task))) == 6


@pytest.mark.parametrize("members", [MEMBERS, [np.arange(2), np.arange(100, 103), np.arange(200, 300)]])
def test_no_cell_is_both_support_and_query_even_of_a_tiny_type(members):
    for task in drawn(AGILE(), members):
        rows = np.hstack([task.support, task.query])
        assert task.support.size
        assert task.query.size
        assert len(np.unique(rows)) == rows.size


@pytest.mark.parametrize(
    "wrong",
    [
        *({"network": "resnet"}, {"network": dict}, {"inner": "third-order"}, {"ways": 1}, {"ways": "all"}),
        *({"support": (4, 2)}, {"support": (1, 2, 3)}, {"steps": 0}, {"dropout": 1}, {"side": 8}, {"flip": "yes"}),
    ],
    ids=str,
)
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(InputError):
        AGILE(**wrong)._settings()
