import io
import json
import tracemalloc
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from fewlabels import ActiveLearner, InputError, load
from fewlabels.modelfile import archive
from fewlabels.studies.simulation import play


class Homemade(LogisticRegression):
    pass


@pytest.fixture
def table(blobs):
    features, labels = blobs(120, gap=3)
    frame = pd.DataFrame(features, columns=["area", "depth", "hue", "mass"])
    return frame.assign(id=[f"secret-{row:03}" for row in range(120)], stain=["HE", "PAS"] * 60), labels


@pytest.fixture
def model_file(table, tmp_path):
    loop = ActiveLearner(table[0], learner=make_pipeline(PCA(3), LogisticRegression()))
    list(play(loop, table[1], 30, 15))
    loop.model().save(tmp_path / "model.fewlabels")
    return tmp_path / "model.fewlabels"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: change(name, archive.read(name)) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize("learner", ["auto", RandomForestClassifier(8), make_pipeline(PCA(3), LogisticRegression(C=3))])
def test_saving_and_loading_changes_nothing(learner, table, tmp_path):
    frame, labels = table
    loop = ActiveLearner(frame, learner=learner, audit=0.5)
    list(play(loop, labels, 40, 20))
    waiting = loop.questions(10).rows
    loop.save(tmp_path / "loop")
    loop.model().save(tmp_path / "model")
    reopened = load(tmp_path / "loop")
    for saved in (reopened, load(tmp_path / "model")):
        np.testing.assert_array_equal(saved.predict_proba(frame), loop.predict_proba(frame))
    for each in (loop, reopened):
        each.tell(frame.id[waiting], labels[waiting])
    assert reopened.estimate() == loop.estimate()


def test_columns_are_matched_by_name_and_missing_ones_are_named(model_file, table):
    model, frame = load(model_file), table[0]
    muddled = frame[frame.columns[::-1]].rename(columns=str.upper).assign(extra=1.5)
    np.testing.assert_array_equal(model.predict_proba(muddled), model.predict_proba(frame))
    with pytest.raises(InputError, match=r"'depth'.*'stain'"):
        model.predict(frame.drop(columns=["depth", "stain"]))


def test_a_model_holds_no_ids(model_file):
    assert b"secret" not in model_file.read_bytes()


def test_the_callers_own_learner_is_asked_for_again_and_no_label_is_lost(table, tmp_path):
    loop = ActiveLearner(table[0], learner=Homemade())
    list(play(loop, table[1], 20, 10))
    loop.save(tmp_path / "loop")
    with pytest.raises(InputError, match=r"Homemade.*learner="):
        load(tmp_path / "loop")
    np.testing.assert_array_equal(load(tmp_path / "loop", learner=Homemade()).predict(), loop.predict())
    with pytest.raises(InputError, match="holds no code"):
        loop.model().save(tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_a_newer_format_is_refused(model_file):
    def newer(name, content):
        return json.dumps({**json.loads(content), "format": 99}) if name.endswith(".json") else content

    rewrite(model_file, newer)
    rewrite(model_file, lambda name, content: content if name.endswith(".json") else b"arrays of a new kind")
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        load(model_file)


def test_a_pickled_array_is_refused(model_file):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{"a": 1}], object))
    rewrite(model_file, lambda name, content: pickled.getvalue() if name == "0.npy" else content)
    with pytest.raises(InputError, match="damaged"):
        load(model_file)


@pytest.mark.parametrize(
    ("old", "new"), [(b'"PCA"', b'"subprocess.Popen"'), (b'[["steps"', b'[["memory", "cache"], ["steps"')]
)
def test_only_listed_classes_and_harmless_settings_are_built(model_file, old, new):
    assert old in model_file.read_bytes()
    rewrite(model_file, lambda _, content: content.replace(old, new))
    with pytest.raises(InputError, match="damaged"):
        load(model_file)


def test_a_search_cannot_bring_in_a_folder_of_pickles(table, tmp_path):
    def saved(grid):
        loop = ActiveLearner(table[0], learner=GridSearchCV(make_pipeline(LogisticRegression()), grid, cv=2))
        loop.tell(table[0].id[:30], table[1][:30])
        loop.model().save(tmp_path / "model")

    with pytest.raises(InputError, match="holds no code"):
        saved({"memory": [None]})
    saved({"verbose": [False]})
    rewrite(tmp_path / "model", lambda _, content: content.replace(b'"verbose"', b'"memory"'))
    with pytest.raises(InputError, match="settings that fewlabels never writes"):
        load(tmp_path / "model")


def test_a_changed_byte_is_refused_or_changes_nothing(model_file, table):
    whole, rng, proba = model_file.read_bytes(), np.random.default_rng(0), load(model_file).predict_proba(table[0])
    for at in rng.integers(len(whole), size=60):
        model_file.write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
        with suppress(InputError):
            np.testing.assert_array_equal(load(model_file).predict_proba(table[0]), proba)


def test_cut_off_foreign_and_missing_files_are_refused(model_file):
    for content in (model_file.read_bytes()[:-300], b"id,label\n", b""):
        model_file.write_bytes(content)
        with pytest.raises(InputError, match="damaged, or is not a fewlabels model"):
            load(model_file)
    with pytest.raises(InputError, match=r"Cannot read .*absent"):
        load(model_file.with_name("absent"))


@pytest.mark.parametrize("n", [150, 5000])
def test_items_unlike_the_pool_are_flagged_and_typical_ones_are_not(n, blobs):
    features, labels = blobs(n + 1000, gap=14)
    loop = ActiveLearner(features[:n])
    loop.tell(range(30), labels[:30])
    model = loop.model()
    assert model.unusual(features[n:]).mean() < 0.02
    assert model.unusual(features[n:] + np.array([0, 0, 0, 30])).all()
    assert model.unusual([[10, 10, 10, 0]]).all()  # each value is usual, but not together


def test_an_array_whose_header_has_lost_a_digit_is_refused(tmp_path):
    archive.write_archive(path := tmp_path / "m.fewlabels", "model", {"rows": np.ones((5000, 4))})
    path.write_bytes(path.read_bytes().replace(b"(5000, 4)", b"(500 , 4)"))
    with pytest.raises(InputError, match="damaged"), archive.open_archive(path):
        pass


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
@pytest.mark.parametrize("understated", [False, True])
def test_a_file_that_unpacks_to_much_is_refused_in_little_memory(tmp_path, method, understated):
    with zipfile.ZipFile(path := tmp_path / "m.fewlabels", "w", method) as packed:
        packed.writestr("fewlabels.json", '{"format": 1, "written_by": "fewlabels 1"' + " " * 2**22 + "}")
        if understated:
            packed.filelist[0].file_size = 210
            packed.comment = b" " * 300
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="damaged"), archive.open_archive(path):
            pass
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_TEXT_BYTES"])
def test_a_file_past_a_limit_is_neither_opened_nor_written(model_file, monkeypatch, limit):
    model, before = load(model_file), model_file.read_bytes()
    monkeypatch.setattr(archive, limit, 500)
    for use in (load, model.save):
        with pytest.raises(InputError, match="past the limit"):
            use(model_file)
    assert model_file.read_bytes() == before


def test_an_array_that_claims_more_than_memory_is_refused(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**15,)})
    with zipfile.ZipFile(path := tmp_path / "m.fewlabels", "w") as packed:
        packed.writestr("fewlabels.json", '{"format": 1, "written_by": "", "contents": {"array": "0.npy"}}')
        packed.writestr("0.npy", header.getvalue())
    with pytest.raises(InputError, match=r"not enough memory .* damaged"):
        load(path)
