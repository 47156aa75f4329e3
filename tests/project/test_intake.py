import shutil

import numpy as np
import pytest
from PIL import Image

from fewlabels.core.errors import InputError
from fewlabels.project import Project, create_project, import_labels, intake, take_in


@pytest.fixture
def study(tmp_path, write_images):
    """The folder that holds `images`, and a `project` in which a.png has a label."""
    with create_project(tmp_path / "lab/project", write_images(tmp_path / "lab/images", "abc"), ["x", "y"]) as project:
        import_labels(project, {"id": ["a.png"], "label": ["x"]})
    return tmp_path / "lab"


@pytest.mark.parametrize(("moved", "inside"), [("", "project"), ("project", "")], ids=["with its images", "alone"])
def test_a_moved_project_finds_its_images(study, tmp_path, moved, inside):
    (study / moved).rename(tmp_path / "elsewhere")
    with Project(tmp_path / "elsewhere" / inside) as project:
        assert (project.warning, project.items.pixels(0).shape, len(project.log.labels.standing)) == (
            None,
            (16, 16, 3),
            1,
        )


def test_moved_images_are_named_and_can_be_pointed_at(study, tmp_path, write_images):
    (study / "images").rename(tmp_path / "archive")
    with Project(study / "project") as project:
        before = project.items.features
        assert "fewlabels update" in project.warning
        with pytest.raises(InputError, match="none of the project's images"):
            take_in(project, write_images(tmp_path / "others", "pq"))
        take_in(project, tmp_path / "archive")
        assert project.warning is None
        np.testing.assert_array_equal(project.items.features, before)
    assert len(list((study / "project").glob("*.parquet"))) == 1


def test_new_files_come_in_and_a_labelled_one_never_goes(study, write_images):
    shutil.rmtree(study / "images")
    write_images(study / "images", "cd")
    with Project(study / "project") as project:
        assert take_in(project).startswith("Took in 1 new item. Left out 1 item")
        assert project.items.ids.tolist() == ["a.png", "c.png", "d.png"]
        assert project.items.pixels(2).shape == (16, 16, 3)


def test_rows_without_ids_must_keep_their_numbers(tmp_path):
    with create_project(tmp_path / "study", {"size": [1, 2, 4]}) as project:
        with pytest.raises(InputError, match="labels would go to other items"):
            take_in(project, {"size": [8, 1, 2, 4]})
        with pytest.raises(InputError, match="columns"):
            take_in(project, {"weight": [1, 2, 4, 8]})
        take_in(project, {"size": [1, 2, 4, 8]})
        assert len(project.items) == 4


def test_masks_that_moved_with_their_images_are_found(tmp_path):
    for folder, pixels in (("images", np.arange(64, dtype=np.uint8)), ("masks", np.arange(64, dtype=np.uint8) // 22)):
        (tmp_path / "old" / folder).mkdir(parents=True)
        Image.fromarray(pixels.reshape(8, 8)).save(tmp_path / "old" / folder / "a.png")
    create_project(tmp_path / "study", tmp_path / "old/images", reading={"masks": tmp_path / "old/masks"}).close()
    (tmp_path / "old").rename(tmp_path / "new")
    with Project(tmp_path / "study") as project:
        take_in(project, tmp_path / "new/images")
        assert project.items.scenes("a.png").mask(0, 0, 8, 8).max() == 2


def test_further_rows_may_be_spelt_otherwise_but_take_no_items_place_and_lose_no_group(tmp_path):
    rows = {"id": [1, 2], "size": [1.5, 2.5], "hue": [10, 20], "patient": ["p1", "p2"]}
    with create_project(tmp_path / "study", rows) as project:
        with pytest.raises(InputError, match="same id"):
            take_in(project, {**rows, "size": [7.5, 8.5], "hue": [30, 40]})
        with pytest.raises(InputError, match="have a group"):
            take_in(project, {name: rows[name] for name in ("id", "size", "hue")})
        take_in(project, {"ID": [2, 3], "Size": [2.9, 3.5], "HUE": [20, 30], "Patient": ["p2", "p3"]})
        assert (project.items.names, project.items.group.tolist()) == (("size", "hue"), ["p1", "p2", "p3"])


def test_an_update_that_another_overtakes_says_so_and_can_be_repeated(tmp_path, monkeypatch):
    def overtaken(*arguments):
        monkeypatch.undo()
        with Project(tmp_path / "study") as other:
            take_in(other, {"id": ["c"], "size": [3]})
        return intake.write_items(*arguments)

    with create_project(tmp_path / "study", {"id": ["a", "b"], "size": [1, 2]}) as project:
        monkeypatch.setattr(intake, "write_items", overtaken)
        with pytest.raises(InputError, match="Another command"):
            take_in(project, {"id": ["d"], "size": [4]})
        take_in(project, {"id": ["d"], "size": [4]})
        assert project.items.ids.tolist() == list("abcd")
    assert len(list(tmp_path.glob("study/*.parquet"))) == 1
