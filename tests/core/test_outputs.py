import shutil
from itertools import count
from pathlib import Path
from threading import Thread

import pytest

from fewlabels import InputError
from fewlabels.core import outputs
from fewlabels.core.outputs import whole_file, whole_folder


def write_and_fail(folder):
    with whole_folder(folder) as draft:
        (draft / "a.txt").write_text("new")
        raise KeyboardInterrupt


def test_an_interruption_leaves_no_new_folder(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        write_and_fail(tmp_path / "deep" / "out")
    assert not list(tmp_path.iterdir())


def test_an_interruption_leaves_old_files_as_they_were(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_and_fail(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"Cannot write in .*file"), whole_file(tmp_path / "file" / "out.csv"):
        pass


NAMES = ("maps/a.png", "model.fewlabels", "predictions.csv", "report.html")
replace = Path.replace


def write(folder, text, names=NAMES, stale=()):
    with whole_folder(folder, stale) as draft:
        for name in names:
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("fault", [KeyboardInterrupt, PermissionError])
@pytest.mark.parametrize("step", range(18))
def test_a_fault_before_or_after_any_move_puts_every_old_file_back(tmp_path, monkeypatch, fault, step):
    def move(source, target):
        if next(steps) == step:
            raise fault
        replace(source, target)
        if next(steps) == step:
            raise fault

    write(tmp_path, "old", (*NAMES, "stale.csv"))
    before, steps = contents(tmp_path), count()
    monkeypatch.setattr(Path, "replace", move)
    with pytest.raises((KeyboardInterrupt, InputError)):
        write(tmp_path, "new", stale=[tmp_path / "stale.csv"])
    assert contents(tmp_path) == before


def test_a_kill_at_any_move_mixes_nothing_and_stops_no_later_run(tmp_path, monkeypatch):
    def move(source, target):
        replace(source, target)
        left.append(shutil.copytree(tmp_path / "out", tmp_path / str(len(left))))

    write(tmp_path / "out", "old")
    left = []
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", move)
        write(tmp_path / "out", "new")
    assert len(left) == 2 * len(NAMES)
    monkeypatch.setattr(outputs, "_PATIENCE", 0)
    monkeypatch.setattr(outputs, "_ABANDONED_SECONDS", -1)
    for folder in left:
        shown = {name: text for name, text in contents(folder).items() if name in NAMES}
        assert len(set(shown.values())) <= 1
        assert "report.html" not in shown or len(shown) == len(NAMES)
        assert "model.fewlabels" not in shown or "predictions.csv" in shown
        write(folder, "later")
        assert contents(folder) == dict.fromkeys(NAMES, "later")


def test_a_second_command_waits_for_its_turn(tmp_path, monkeypatch):
    def move(source, target):
        replace(source, target)
        if second.ident is None:
            second.start()
            second.join(0.2)

    second = Thread(target=write, args=(tmp_path, "second"))
    monkeypatch.setattr(Path, "replace", move)
    write(tmp_path, "first")
    second.join()
    assert contents(tmp_path) == dict.fromkeys(NAMES, "second")
