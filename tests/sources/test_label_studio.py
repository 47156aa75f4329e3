import json

import numpy as np
import pytest
from PIL import Image

from fewlabels.core.errors import InputError
from fewlabels.sources import read_items
from fewlabels.sources.answers import read_answers

IMAGES = read_items({"id": ["a.png", "ward 2/b c.png", "x/d.png", "y/d.png"], "tone": [1, 2, 4, 8]})


def choice(*classes, name="choice"):
    return {"from_name": name, "to_name": "image", "type": "choices", "value": {"choices": list(classes)}}


def task(image, *results, **annotation):
    return {"id": 9, "data": {"image": image}, "annotations": [{"completed_by": 1, "result": results, **annotation}]}


@pytest.fixture
def read(tmp_path):
    def answers(tasks, items=IMAGES, **options):
        (tmp_path / "export.json").write_text(json.dumps(tasks))
        return read_answers(tmp_path / "export.json", items=items, **options)

    return answers


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("a.png", "a.png"),
        ("/data/upload/3/0a1b2c3d-a.png", "a.png"),
        ("/data/upload/3/0a1b2c3d-b_c.png", "ward 2/b c.png"),
        ("/data/local-files/?d=scans/ward%202/b%20c.png", "ward 2/b c.png"),
        ("s3://bucket/y/d.png", "y/d.png"),
        ("https://example.org/x/d.png?signature=a/b", "x/d.png"),
    ],
)
def test_an_address_leads_to_its_image(read, address, expected):
    assert read([task(address, choice("cat"))]).id.tolist() == [expected]


def test_an_upload_that_fits_two_images_is_refused(read):
    with pytest.raises(InputError, match="any of the images"):
        read([task("/data/upload/3/0a1b2c3d-d.png", choice("cat"))])


def test_raters_skips_gold_and_hints_come_through_and_predictions_do_not(read):
    answers = read(
        [
            task("a.png", choice("cat"), completed_by={"id": 4, "email": "ann@example.org"}),
            task("a.png", was_cancelled=True),
            task("x/d.png", choice("dog"), ground_truth=True),
            task("y/d.png", {**choice("dog"), "origin": "prediction"}),
            {"data": {"image": "a.png"}, "annotations": [], "predictions": [{"result": [choice("dog")]}]},
        ]
    )
    assert answers.label.tolist() == ["cat", "skip", "dog", "dog"]
    assert answers.rater.tolist() == ["ann@example.org", *["annotator 1"] * 3]
    assert (answers.gold.nonzero()[0].tolist(), answers.hinted.nonzero()[0].tolist()) == ([2], [3])


def test_a_row_joins_by_the_id_in_its_data_and_never_by_the_number_of_its_task(read):
    rows = read_items({"size": [1, 2, 4]})
    assert read([{**task("", choice("x")), "id": 1, "data": {"age": 0, "id": 2}}], rows).id.tolist() == ["2"]
    with pytest.raises(InputError, match="--labels-id-column"):
        read([{"id": 1, "age": 0, "choice": "x", "annotation_id": 1}], rows)


def test_the_short_export_is_read(read):
    short = [{"image": "/data/upload/1/0a1b2c3d-a.png", "id": 1, "grade": "G3", "annotator": 2, "annotation_id": 5}]
    with pytest.raises(InputError, match=r"--labels-column.*'grade'"):
        read(short)
    answers = read(short, label_column="grade")
    assert (answers.id[0], answers.label[0], answers.rater[0]) == ("a.png", "G3", "annotator 2")


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ([task("a.png", choice("cat", "dog"))], "task 1 has several classes"),
        ([task("a.png", choice("cat"), choice("blurred", name="focus"))], "'choice', 'focus'"),
        ([task("a.png", 7)], "damaged"),
        ([{"data": {"image": "a.png"}, "annotations": []}], "no annotations"),
        ([task("a.png", {"from_name": "r", "value": {"x": 1, "y": 1, "keypointlabels": ["a"]}})], "--tile"),
    ],
)
def test_what_cannot_be_one_label_is_refused(read, tasks, message):
    with pytest.raises(InputError, match=message):
        read(tasks)


def test_regions_label_tiles_and_a_choice_labels_the_slide(read, tmp_path):
    Image.fromarray(np.random.default_rng(0).integers(60, 160, (32, 64, 3), np.uint8)).save(tmp_path / "s.png")
    tiles = read_items(tmp_path / "s.png", tile=16)
    values = [
        {"x": 0, "y": 0, "width": 50, "height": 50, "rotation": 0, "rectanglelabels": ["gland"]},
        {"points": [[75, 0], [100, 0], [100, 100], [75, 100]], "polygonlabels": ["fat"]},
        {"x": 10, "y": 90, "width": 0.3, "keypointlabels": ["nerve"]},
    ]
    answers = read([task("/data/upload/1/0a1b2c3d-s.png", *({"from_name": "r", "value": v} for v in values))], tiles)
    expected = {"0:0": "gland", "16:0": "gland", "48:0": "fat", "48:16": "fat", "0:16": "nerve"}
    assert dict(zip(answers.id, answers.label, strict=True)) == {f"s.png:{at}": name for at, name in expected.items()}
    assert read([task("s.png", choice("cancer"))], tiles).level.tolist() == [1]
