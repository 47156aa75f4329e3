import shutil
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewlabels.core.errors import InputError
from fewlabels.project import Project, create_project, export_project, import_labels
from fewlabels.project.labels import Batch, Label, Labels
from fewlabels.project.store import FILE, FORMAT, StoreError

KEPT = sorted(Path(__file__).with_name("kept").glob("format*"))


def sql(folder, statement):
    with closing(sqlite3.connect(folder / FILE, isolation_level=None)) as store:
        return store.execute(statement).fetchall()


def flip(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("kept", KEPT, ids=lambda kept: kept.name)
def test_a_project_of_each_format_opens_with_the_same_labels(kept, tmp_path):
    assert len(KEPT) == FORMAT
    with Project(shutil.copytree(kept / "project", tmp_path / "project")) as project:
        export_project(project, tmp_path / "out")
    assert (tmp_path / "out" / "labels.csv").read_text() == (kept / "labels.csv").read_text()
    assert (tmp_path / "out" / "model.fewlabels").exists()


def test_a_write_is_flushed_to_a_write_ahead_log(project):
    with project.log.writing():
        modes = [project.log.store.execute(f"PRAGMA {name}").fetchone()[0] for name in ("journal_mode", "synchronous")]
    assert modes == ["wal", 2]


@pytest.mark.parametrize("statement", ["DELETE FROM labels", "UPDATE labels SET class = 1", "DELETE FROM events"])
def test_the_log_is_only_added_to(project, statement):
    import_labels(project, {"id": ["i000"], "label": ["a"]})
    with pytest.raises(sqlite3.IntegrityError):
        sql(project.folder, statement)


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda path: path.unlink(), "not a project"),
        (lambda path: path.write_bytes(b""), "empty"),
        (lambda path: path.write_text("id,label\n" * 100), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:10_000]), "damaged"),
        (
            lambda path: path.write_bytes(path.read_bytes()[:4096] + b"\xff" * 4096 + path.read_bytes()[8192:]),
            "damaged",
        ),
        (lambda path: sql(path.parent, "PRAGMA application_id = 7"), "not made by fewlabels"),
        (lambda path: sql(path.parent, f"PRAGMA user_version = {FORMAT + 1}"), "Upgrade"),
        (
            lambda path: sql(path.parent, "INSERT INTO events VALUES (NULL, '', 0, 'merge', NULL, '{')"),
            "log cannot be read",
        ),
        (lambda path: sql(path.parent, "DROP TABLE asked"), "tables have been changed"),
        (
            lambda path: sql(path.parent, """INSERT INTO events VALUES (4, '', 0, 'settings', NULL, '{"model": 1}')"""),
            "first settings",
        ),
        (lambda path: sql(path.parent, "INSERT INTO labels VALUES (1, 3, 0, 0, 'i', 7, 0, 1, 0, 0, NULL)"), "label 1"),
        (lambda path: sql(path.parent, "INSERT INTO labels VALUES (1, 3, 0, 0, 'i', 1, 0, 1, 0, 0, NULL)"), "event 3"),
    ],
)
def test_a_damaged_foreign_or_newer_project_is_refused(project, harm, message):
    project.close()
    harm(project.folder / FILE)
    with pytest.raises(InputError, match=message), Project(project.folder) as opened:
        export_project(opened, project.folder.with_name("out"))
    assert not project.folder.with_name("out").exists()


@pytest.mark.parametrize(("harm", "message"), [(Path.unlink, "is missing"), (flip, "is damaged")])
def test_harm_to_the_features_is_refused_and_leaves_the_labels_to_their_owner(project, tmp_path, harm, message):
    import_labels(project, {"id": ["i000", "i001"], "label": ["a", "b"]})
    harm(next(project.folder.glob("items-*")))
    with Project(project.folder) as opened:
        with pytest.raises(StoreError, match=message):
            import_labels(opened, {"id": ["i002"], "label": ["a"]})
        assert message in export_project(opened, tmp_path / "out")[-1]
    assert [path.read_text().count("\ni00") for path in (tmp_path / "out").iterdir()] == [2]


def test_a_full_disk_keeps_nothing_of_a_write_and_the_next_one_works(project):
    labels = {"id": list(project.truth) * 20, "label": list(project.truth.values()) * 20}
    project.log.store.execute("PRAGMA max_page_count = 1")
    with pytest.raises(StoreError, match="full"):
        import_labels(project, labels)
    project.log.store.execute("PRAGMA max_page_count = 100000")
    assert import_labels(project, labels).taken == 2400


def test_commands_at_once_lose_nothing_and_count_nothing_twice(project):
    def command(number):
        with Project(project.folder) as opened:
            import_labels(opened, {"id": ["i000", "i001"], "label": ["a", "b"], "rater": ["Ann", f"R{number}"]})
            return opened.invite("Bo").partition("=")[2]

    with ThreadPoolExecutor(4) as pool:
        tokens = list(pool.map(command, range(8)))
    with project.log.reading():
        assert {project.log.people.holding(token).name for token in tokens} == {"Bo"}
        names = sorted(project.log.people.all[label.rater].name for label in project.log.labels)
    assert names == ["Ann", *(f"R{number}" for number in range(8))]
    assert not [path for path in project.folder.iterdir() if any(t.encode() in path.read_bytes() for t in tokens)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": ["a"]}, "at least two"),
        ({"classes": ["a", "Skip"]}, "cannot tell"),
        ({"classes": ["x", "y"]}, "'a' is not one of"),
        ({"kind": "continuous"}, "measurements"),
        ({"learner": "logistik"}, "logistik"),
        ({"reading": {"id_column": "name"}}, "name"),
    ],
)
def test_a_refused_project_leaves_nothing(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        create_project(tmp_path / "study", {"size": [1, 2, 4], "label": ["a", "b", None]}, **options)
    assert not list(tmp_path.iterdir())


def test_a_project_is_never_made_over_another(project):
    with pytest.raises(InputError, match="exists already"):
        create_project(project.folder, {"size": [1, 2]})


@given(
    st.lists(st.tuples(st.integers(0, 1), st.sampled_from("ab"), st.sampled_from([0, 1, None]), st.booleans())),
    st.data(),
)
def test_undoing_a_batch_is_never_having_sent_it(said, data):
    def replay(events):
        labels = Labels()
        for event in events:
            rater, name, label, imported = said[event]
            labels.add(event, Batch(rater, "", imported, [Label(rater, 0, name, label, 0, event=event, number=event)]))
        return labels

    undone = data.draw(st.lists(st.sampled_from(range(len(said))), unique=True)) if said else []
    whole, without = replay(range(len(said))), replay(event for event in range(len(said)) if event not in undone)
    for event in undone:
        whole.undo(event)
    standing = list(without)
    assert (list(whole), +whole.tally) == (standing, Counter(label.label for label in standing))
    said_of = {target: {label.label for label in standing if label.target == target} for target in without.standing}
    assert set(whole.differing) == {target for target, classes in said_of.items() if len(classes - {None}) > 1}
    for rater in (0, 1):
        own = without.own[rater]
        assert (whole.own[rater], +whole.own_tally[rater]) == (own, Counter(label.label for label in own.values()))
