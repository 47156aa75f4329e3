import json

import numpy as np
import pytest
from tifffile import TiffFile, TiffWriter, imwrite

from fewlabels.core.errors import InputError
from fewlabels.images.cells.panel import Panel
from fewlabels.images.channel_names import channel_names, numbered

STEINBOCK = "channel,name,keep,ilastik\nAr80,,0,\nEr170,CD3,1,1\nIr191,DNA,1,\n"


@pytest.fixture
def panel(tmp_path):
    def read(text, name="panel.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return Panel.read(tmp_path / name)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "DNA\nβ catenin\nCD3\n",
        "\ufeffname\r\nDNA\r\nβ catenin\r\nCD3",
        "DNA,β catenin,CD3\n",
        "channel_number;marker_name\n1;DNA\n2;β catenin\n3;CD3\n",
    ],
)
def test_lists_and_tables(panel, text):
    assert panel(text).channels(numbered(3)) == {"DNA": 0, "β catenin": 1, "CD3": 2}


def test_repeats_are_numbered(panel):
    assert panel("DAPI\nCD3\nDAPI\nDAPI").names == ("DAPI", "CD3", "DAPI (2)", "DAPI (3)")


@pytest.mark.parametrize(
    ("own", "expected"),
    [(numbered(3), (1, 2)), (numbered(2), (0, 1)), (("ir191", "Er170"), (1, 0)), (("dna", "x", "y", "cd3"), (3, 0))],
)
def test_a_panel_fits_images_before_and_after_filtering(panel, own, expected):
    assert panel(STEINBOCK).channels(own) == dict(zip(("CD3", "DNA"), expected, strict=True))


@pytest.mark.parametrize(
    ("own", "said"), [(numbered(4), "4 channels, but .* names 3"), (("DNA", "CD8"), "lacks 'CD3'")]
)
def test_a_panel_never_misnames(panel, own, said):
    with pytest.raises(InputError, match=said):
        panel(STEINBOCK).channels(own)


@pytest.mark.parametrize(
    ("text", "said"),
    [("a,b\nc,d\n", "no column of markers"), ("name,keep\nA,0\n", "keeps no"), ("name,keep\nA,perhaps\n", "row 2")],
)
def test_bad_panels(panel, text, said):
    with pytest.raises(InputError, match=said):
        panel(text)


@pytest.mark.parametrize(
    "tags",
    [
        lambda name: {"description": name},
        lambda name: {"description": json.dumps({"channel.target": name})},
        lambda name: {"description": f"<Page><Name>Cy5</Name><Biomarker>{name}</Biomarker></Page>"},
        lambda name: {"extratags": [(285, "s", 0, name, True)]},
    ],
)
def test_names_of_pages(tmp_path, tags):
    with TiffWriter(tmp_path / "a.tif") as file:
        for name in ("DNA", "CD3"):
            file.write(np.zeros((4, 4), np.uint8), metadata=None, **tags(name))
    with TiffFile(tmp_path / "a.tif") as tiff:
        assert channel_names(tiff, 2) == ("DNA", "CD3")


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["DNA\nmore", "CD3"], ("DNA", "CD3")),
        (["s1_DNA.tif", "s1_CD3.tif"], ("DNA", "CD3")),
        (["c:1/2 - s1.czi", "c:2/2 - s1.czi"], numbered(2)),
    ],
)
def test_imagej_labels(tmp_path, labels, names):
    imwrite(tmp_path / "a.tif", np.zeros((2, 4, 4), np.uint8), imagej=True, metadata={"Labels": labels})
    with TiffFile(tmp_path / "a.tif") as tiff:
        assert channel_names(tiff, 2) == names
