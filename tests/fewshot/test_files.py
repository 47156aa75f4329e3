import numpy as np
import pytest

from fewlabels import InputError
from fewlabels.core.progress import showing
from fewlabels.fewshot import AGILE, files

torch = pytest.importorskip("torch")
safetensors = pytest.importorskip("safetensors.numpy")


def stopping_after(last):
    def display(steps, description, total):
        for step in steps:
            yield step
            if description.startswith("Meta") and step == last:
                raise KeyboardInterrupt

    return showing(display)


@pytest.mark.parametrize("inner", ["closed-form", "second-order", "fine-tune"])
def test_a_run_that_was_stopped_twice_writes_the_same_file(inner, cells, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr("fewlabels.fewshot.training.CHECKPOINT_SECONDS", 0)
    agile, checkpoint, taken = AGILE(inner=inner, steps=6, tasks=1), tmp_path / "checkpoint", []
    agile.meta_fit(*cells(24)).save(tmp_path / "unbroken")
    for last in (1, 3):
        with pytest.raises(KeyboardInterrupt), stopping_after(last):
            agile.meta_fit(*cells(24), checkpoint=checkpoint)
    with pytest.raises(InputError, match="other cells, labels or settings"):
        agile.meta_fit(*cells(24, seed=1), checkpoint=checkpoint)
    with pytest.raises(InputError, match="is a checkpoint, not a network"):
        AGILE.load(checkpoint)
    with showing(lambda steps, *_: taken.append(steps) or steps):
        agile.meta_fit(*cells(24), checkpoint=checkpoint).save(tmp_path / "resumed")
    assert taken[-1] == range(4, 6)
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "unbroken").read_bytes()


@pytest.fixture
def saved(cells, tmp_path):
    AGILE(steps=1, support=(2, 3), random_state=np.int64(4)).meta_fit(*cells(16)).save(tmp_path / "net")
    return tmp_path / "net"


def test_the_file_is_plain_safetensors_and_keeps_the_settings(saved):
    assert safetensors.load_file(saved)["weights.radius"].shape == (4,)
    assert AGILE.load(saved).get_params() == AGILE(steps=1, support=(2, 3), random_state=4).get_params()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda whole: whole[:-9],
        lambda whole: b"",
        lambda whole: b"id,label\n1,a\n",
        lambda whole: whole[:-1] + bytes([whole[-1] ^ 1]),
        lambda whole: whole.replace(b"channel2", b"channel7"),
    ],
    ids=["cut off", "empty", "a table", "one bit", "a name"],
)
def test_a_damaged_file_is_refused(saved, spoil):
    saved.write_bytes(spoil(saved.read_bytes()))
    with pytest.raises(InputError, match="net is damaged, or is not a network"):
        AGILE.load(saved)


def test_files_that_are_later_foreign_or_absent(saved, monkeypatch):
    monkeypatch.setattr(files, "FORMAT", 0)
    with pytest.raises(InputError, match=r"has format 1.*Upgrade"):
        AGILE.load(saved)
    safetensors.save_file({"weight": np.zeros(3)}, saved)
    with pytest.raises(InputError, match="another program"):
        AGILE.load(saved)
    with pytest.raises(InputError, match="There is no file"):
        AGILE.load(saved.with_name("other"))
