import gc
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.stats import entropy
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from fewlabels import ActiveLearner, InputError, load, read_items
from fewlabels.fewshot import AGILE, talk_method
from fewlabels.fewshot.crops import as_crops

torch = pytest.importorskip("torch")

NAMES = ["CD3", "CD8", "CD20", "SMA"]
FORMS = {
    "default": lambda: AGILE(steps=5),
    "head": lambda: AGILE(inner="head", steps=5, inner_steps=20),
    "first-order": lambda: AGILE("conv4", "first-order", steps=1, inner_steps=20, tasks=1),
    "talk": lambda: talk_method("agile", steps=1, inner_steps=20, tasks=1),
    "transfer": lambda: talk_method("transfer", steps=3, inner_steps=20),
}


@pytest.fixture(scope="module")
def trained(cells):
    images, types = cells()
    made = {name: make().meta_fit(images[types < 2], types[types < 2], NAMES) for name, make in FORMS.items()}
    return lambda name="default": clone(made[name])


each = pytest.mark.parametrize("form", FORMS)


@each
def test_learns_several_classes_of_which_two_are_new(form, trained, cells):
    images, types = cells(seed=1)
    names = np.array(list("abcd"))[types]
    accuracy = trained(form).fit(images[:16], names[:16]).score(images[16:], names[16:])
    assert accuracy > (0.9 if form in ("default", "head") else 0.7)


@each
def test_a_cell_has_the_same_probability_alone_and_in_any_batch(form, trained, cells):
    images, types = cells(seed=1)
    agile = trained(form).fit(images[:8], types[:8] == 2)
    together = agile.predict_proba(images)
    np.testing.assert_allclose(agile.predict_proba(images[[70]]), together[[70]], atol=1e-6)
    np.testing.assert_allclose(agile.predict_proba(images[types == 3]), together[types == 3], atol=1e-6)
    np.testing.assert_allclose(*(agile.dropout_proba(as_crops(some))[0] for some in (images, images[:1])), atol=1e-6)


@each
def test_predicting_changes_nothing_and_each_fit_starts_again(form, trained, cells):
    images, types = cells(40, seed=1)
    images.flags.writeable = False
    agile = trained(form).fit(images[:8], types[:8] == 2)
    first = agile.predict_proba(images)
    np.testing.assert_array_equal(agile.predict_proba(images), first)
    assert abs(agile.fit(images[:8], types[:8] == 3).predict_proba(images) - first).max() > 0.05
    np.testing.assert_array_equal(agile.fit(images[:8], types[:8] == 2).predict_proba(images), first)


@pytest.mark.parametrize("form", ["talk", "head"])
def test_fifty_adaptation_steps_hold_no_more_memory_than_five(form, trained, cells, monkeypatch):
    from fewlabels.fewshot import maml

    live, plain = [], maml.cross_entropy

    def watched(scores, targets):
        live.append(sum(type(o) is torch.Tensor for o in gc.get_objects()) if len(live) in (4, 49) else None)
        return plain(scores, targets)

    descend, ends = maml.descend, []
    monkeypatch.setattr(maml, "cross_entropy", watched)
    monkeypatch.setattr(maml, "descend", lambda *arguments: ends.append(descend(*arguments)) or ends[-1])
    trained(form).set_params(inner_steps=50).fit(*cells(4))
    assert len(live) == 50
    assert live[49] <= live[4]
    assert all(weight.grad_fn is None for weight in ends[0].values())


def test_the_seed_decides_the_result_and_no_global_generator_is_touched(cells, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    images, types = cells(24)
    before = torch.get_rng_state()
    one, same, other = (
        AGILE(steps=3, random_state=seed).meta_fit(images, types).fit(images, types).predict_proba(images)
        for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(one, same)
    assert not np.array_equal(one, other)
    assert torch.equal(torch.get_rng_state(), before)


@each
def test_neither_the_order_of_the_rows_nor_the_names_of_the_types_count(form, cells):
    images, types = cells(24)

    def proba(order, names):
        items, labels = replace(as_crops(images[order]), ids=order), np.array(names)[types[order]]
        agile = FORMS[form]().set_params(inner_steps=2).meta_fit(items, labels).fit(items, labels)
        return agile.predict_proba(images)[:, agile.classes_.searchsorted(names)]

    changed = proba(np.random.default_rng(0).permutation(24), list("zwyx"))
    np.testing.assert_allclose(changed, proba(np.arange(24), list("abcd")), atol=1e-3)


def test_meta_training_learns_where_in_a_crop_the_cell_is():
    """The cells are small, and in every channel their neighbours are bright or dark at random."""
    rng, types, axis = np.random.default_rng(0), np.arange(400) % 4, np.linspace(-1, 1, 16)
    own, around = np.eye(4)[types, :, None, None], 3 * rng.random((400, 4, 1, 1))
    images = rng.poisson(np.where(np.hypot(axis[:, None], axis) < 0.25, 0.1 + 3 * own, around))
    known, new = types < 2, np.flatnonzero(types >= 2)
    before, after = (
        agile.fit(images[new[:4]], types[new[:4]]).score(images[new[4:]], types[new[4:]])
        for agile in (AGILE(), AGILE(steps=80, rate=0.01).meta_fit(images[known], types[known]))
    )
    assert after > max(0.9, before + 0.1)


@pytest.mark.parametrize("form", ["default", "talk"])
def test_channels_match_by_name_and_extra_ones_are_passed_over(form, trained, cells):
    images, types = cells(40, seed=1)
    agile = trained(form).fit(images[:8], types[:8], NAMES)
    other = np.hstack([images[:, ::-1], images[:, :1] * 9]), ["sma", "cd20", "cd8", "cd3", "DNA"]
    np.testing.assert_array_equal(agile.predict_proba(*other), agile.predict_proba(images))
    turned = trained(form).fit(other[0][:8, :4], types[:8], other[1][:4])
    np.testing.assert_allclose(turned.predict_proba(images, NAMES), agile.predict_proba(images), atol=1e-3)
    with pytest.raises(InputError, match="lacks 1 marker of the network: 'SMA'"):
        agile.predict(images[:, :3], NAMES[:3])


def test_only_the_default_learns_from_another_panel(trained, cells):
    images, types = cells(types=6, channels=6, seed=1)
    panel = ["CD3", "CD8", "CD20", "CD31", "CD68", "FOXP3"]
    agile = trained().fit(images[:36], types[:36], panel)
    assert agile.channels_ == tuple(panel)
    assert agile.score(images[36:], types[36:]) > 0.9
    with pytest.raises(InputError, match="'SMA'"):
        trained("talk").fit(images, types, panel)


def test_a_pool_from_another_instrument_needs_no_rescaling(trained, cells):
    images, types = cells(seed=1)
    labels = np.where(np.arange(120) < 8, types, None)
    plain, bright = (trained().fit(x, labels).predict_proba(x) for x in (images, 300 + 900.0 * images))
    np.testing.assert_allclose(bright, plain, atol=1e-3)


@pytest.mark.parametrize("offset", [300, -5])
def test_a_few_cells_on_another_baseline_keep_their_own(offset, trained, cells):
    images, types = cells(seed=1)
    moved = images + float(offset)
    plain, on_baseline = (trained().fit(x[:16], types[:16]).score(x, types) for x in (images, moved))
    assert on_baseline > max(0.85, plain - 0.05)


def test_labels_may_be_a_tensor(trained, cells):
    images, types = cells(8)
    assert trained().fit(torch.tensor(images), torch.tensor(types)).classes_.dtype.kind == "i"


def test_pictures_are_learnt_from_their_features_too(trained, tmp_path):
    """The classes differ only in a grain that is too fine to survive the resizing."""
    rng, grainy, folder = np.random.default_rng(0), np.arange(40) % 2, tmp_path / "tiles"
    folder.mkdir()
    for number, grain in enumerate(grainy):
        picture = rng.uniform(100, 200, 3) + 40 * grain * (np.indices((32, 32, 1)).sum(axis=0) % 2 - 0.5)
        Image.fromarray(rng.normal(picture, 3).astype(np.uint8)).save(folder / f"{number:02}.png")
    loop = ActiveLearner(folder, learner=trained())
    loop.tell(loop.items.ids[:8], grainy[:8])
    loop.model().save(tmp_path / "model")
    assert (load(tmp_path / "model").predict(folder) == grainy).mean() > 0.95

    plain, own = (
        agile.fit(loop.items, grainy).knots_
        for agile in (trained(), AGILE(steps=1).meta_fit(loop.items, np.arange(40) % 9))
    )
    for name in plain:
        np.testing.assert_allclose(own[name][1], plain[name][1] / 2)


def test_items_read_apart_are_put_on_the_scale_of_those_it_learnt_from(trained, cells):
    images, types = cells(seed=1)
    pool = read_items(images)
    agile = trained().fit(pool, np.where(np.arange(120) < 8, types, None))
    apart = agile.predict_proba(read_items(images[types == 3]))
    np.testing.assert_allclose(apart, agile.predict_proba(pool)[types == 3], atol=1e-5)


def own_module(norm=None):
    nn = torch.nn
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return nn.Sequential(nn.Conv2d(4, 6, 3), norm or nn.BatchNorm2d(6), nn.ReLU(), nn.Dropout(), nn.AvgPool2d(4))


@pytest.mark.parametrize("inner", ["closed-form", "second-order"])
def test_an_own_module_is_trained_saved_and_left_unchanged(inner, cells, tmp_path):
    images, types = cells()
    module = own_module()
    module[0].bias.requires_grad = False
    before = deepcopy(module.state_dict())
    agile = AGILE(module, inner, steps=2, tasks=1, inner_steps=20, inner_rate=0.1).meta_fit(images, types)
    torch.testing.assert_close(module.state_dict(), before)
    assert module.training
    agile.save(tmp_path / "own.safetensors")
    again = AGILE.load(tmp_path / "own.safetensors", network=module).fit(images[:16], types[:16])
    np.testing.assert_array_equal(again.weights_["module.0.bias"], before["0.bias"])
    assert again.score(images, types) > 0.9
    np.testing.assert_allclose(
        again.predict_proba(images[:1]), agile.fit(images[:16], types[:16]).predict_proba(images)[:1], atol=1e-6
    )
    with pytest.raises(InputError, match="network=module"):
        AGILE.load(tmp_path / "own.safetensors")
    with pytest.raises(InputError, match="do not fit"):
        AGILE.load(tmp_path / "own.safetensors", network=torch.nn.Conv2d(4, 2, 3))


def test_modules_that_cannot_serve(cells):
    with pytest.raises(InputError, match="rest of its batch"):
        AGILE(own_module(torch.nn.BatchNorm2d(6, track_running_stats=False))).meta_fit(*cells(8))
    with pytest.raises(InputError, match=r"cannot take crops of shape \(cells, 4, 16, 16\)"):
        AGILE(torch.nn.Conv2d(3, 2, 3)).meta_fit(*cells(8))


def test_wrong_calls(trained, cells):
    images, types = cells(8)
    for call, message in [
        (lambda: AGILE().meta_fit(images, types[:5]), "8 images but 5 labels"),
        (lambda: AGILE().meta_fit(images, [0] * 7 + [1]), "needs 2 types"),
        (lambda: AGILE(ways=5).meta_fit(images, types), "needs 5 types"),
        (lambda: AGILE().fit(images, [None] * 8), "no labels"),
        (lambda: AGILE().save("nothing.safetensors"), "not meta-trained"),
        (lambda: trained().set_params(side=32).fit(images, types), "has changed"),
        (lambda: trained("talk").set_params(inner_rate=1e30).fit(images, types), "diverged"),
        (lambda: ActiveLearner(np.eye(3), learner="agile"), "learns from images"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    with pytest.raises(NotFittedError):
        trained().predict(images)


def test_dropout_is_the_mean_of_thinned_heads(trained, cells):
    images, types = cells(20, seed=1)
    crops, agile = as_crops(images), trained().fit(images[:6], types[:6] % 3)
    np.testing.assert_allclose(agile.set_params(dropout=0).dropout_proba(crops), agile.even_proba(crops))
    embedded = next(agile._embedded(crops, np.arange(20), 1))[1] - agile.head_["centre"]
    with torch.random.fork_rng():
        torch.manual_seed(0)
        thinned = torch.nn.functional.dropout(torch.tensor(embedded).expand(4000, -1, -1), 0.5)
    expected = (thinned @ torch.tensor(agile.head_["coef"]) + torch.tensor(agile.head_["intercept"])).softmax(2).mean(0)
    np.testing.assert_allclose(
        agile.set_params(dropout=0.5).dropout_proba(crops, passes=4000)[:, agile.seen_], expected, atol=0.02
    )


def test_the_dropout_strategy_asks_for_the_highest_entropy(trained, cells):
    images, types = cells(60, seed=1)
    loop = ActiveLearner(images, learner=trained(), strategy="mc-dropout", audit=0)
    loop.tell(loop.items.ids[:3], types[:3])
    doubt = entropy(loop.model().learner.dropout_proba(loop.items), axis=1)
    assert loop.questions(1).rows.tolist() == [3 + doubt[3:].argmax()]


def test_a_loop_reads_no_crop_again_for_its_refits(trained, cells):
    images, types = cells(seed=1)
    pool, reads = read_items(images), []
    counted = replace(pool, pixels=lambda row: reads.append(row) or pool.pixels(row), channels=tuple(NAMES))
    loop = ActiveLearner(counted, learner=trained())
    for turn in range(4):
        rows = loop.questions(8).rows
        loop.tell(pool.ids[rows], types[rows])
        assert turn == 0 or (loop.predict() == types).mean() > 0.9
        reads.clear() if turn == 1 else None
    loop.assess()
    assert not reads


@pytest.mark.parametrize("form", ["default", "talk"])
def test_a_saved_loop_and_its_model_need_neither_the_network_file_nor_the_array(form, trained, cells, tmp_path):
    images, types = cells(60, seed=1)
    trained(form).save(tmp_path / "net")
    loop = ActiveLearner(images, learner=tmp_path / "net")
    (tmp_path / "net").unlink()
    loop.tell(loop.items.ids[:8], types[:8])
    loop.save(tmp_path / "loop")
    loop.model().save(tmp_path / "model")
    assert load(tmp_path / "loop").ask(5).tolist() == loop.ask(5).tolist()
    np.testing.assert_array_equal(load(tmp_path / "model").predict_proba(images), loop.predict_proba(images))
