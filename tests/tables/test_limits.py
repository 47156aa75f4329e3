"""Input past a limit is refused by a process that has little memory and little time."""

import struct
import subprocess
import sys
import zipfile

import openpyxl
import pytest

CAPPED = """
import resource, sys
from fewlabels.core.errors import InputError
from fewlabels.sources import read_ratings
from fewlabels.tables import workbook

resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        print(read_ratings(path))
    except InputError as error:
        print(error)
"""
RELATED = (
    '<Relationships><Relationship Id="r1" Target="{1}" '
    'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{0}"/></Relationships>'
)


def book(path, far=None, value="oops", edit=None):
    made = openpyxl.Workbook()
    for row in [["id", "label"], ["a", "x"], ["b", "y"]]:
        made.active.append(row)
    if far:
        made.active[far].value, made.active[far].font = value, openpyxl.styles.Font(bold=True)
    made.save(path)
    if edit:
        with zipfile.ZipFile(path) as whole:
            parts = {name: whole.read(name) for name in whole.namelist()}
        with zipfile.ZipFile(path, "w") as whole:
            for name, part in parts.items():
                whole.writestr(name, part.replace(*edit))
    return path


def ods(path, rows):
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    body = "".join(f"<table:table-row>{text(a)}{text(b)}</table:table-row>" for a, b in [["id", "label"], "ax", "by"])
    body += f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell/></table:table-row>'
    body += f'<table:table-row><table:table-cell table:number-columns-repeated="16000"/>{text("x")}</table:table-row>'
    with zipfile.ZipFile(path, "w") as whole:
        whole.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        whole.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        whole.writestr("content.xml", f'<table:table table:name="a">{body}</table:table>')
    return path


def xlsb(path, last_column, last_row):
    def record(kind, body=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(body)]) + body

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    cells = record(148, bytes(16)) + record(145)
    for row, values in [(0, ["id", "label"]), (1, "ax"), (2, "by"), (last_row, "c")]:
        cells += record(0, struct.pack("<I", row) + bytes(13))
        for column, value in enumerate(values, last_column * (row == last_row)):
            cells += record(6, struct.pack("<II", column, 0) + text(value))
    sheets = record(156, bytes(8) + text("r1") + text("a")) + record(144) + record(132)
    with zipfile.ZipFile(path, "w") as whole:
        whole.writestr("_rels/.rels", RELATED.format("officeDocument", "xl/workbook.bin"))
        whole.writestr("xl/workbook.bin", record(131) + sheets + bytes(8))
        whole.writestr("xl/_rels/workbook.bin.rels", RELATED.format("worksheet", "worksheets/sheet1.bin"))
        whole.writestr("xl/worksheets/sheet1.bin", record(129) + cells + record(146) + record(130))
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are those of Linux")
def test_what_is_past_a_limit_is_refused_within_the_caps(tmp_path):
    with zipfile.ZipFile(vast := book(tmp_path / "vast.xlsx"), "a") as whole:
        whole.writestr("xl/worksheets/sheet2.xml", "")
        whole.filelist[-1].file_size = 3 * 10**9  # as the index of such a workbook has it
    (classes := tmp_path / "classes.csv").write_text("id,label\n" + "".join(f"{i},c{i}\n" for i in range(20_000)))
    expected = {
        book(tmp_path / "far.xlsx", "XFD1048576"): "column 16,384 and row 1,048,576",
        book(tmp_path / "undeclared.xlsx", "ZZ900000", edit=(b"A1:ZZ900000", b"A1")): "column 702 and row 900,000",
        book(tmp_path / "understated.xlsx", edit=(b'r="B2"', b'r="ZZ900000"')): "column 702 and row 900,000",
        book(tmp_path / "impossible.xlsx", edit=(b'r="A1"', b'r="nanA1"')): "is damaged",
        book(tmp_path / "formatted.xlsx", "XFD1048576", None): "2 labels",
        ods(tmp_path / "far.ods", 1_000_000): "limit of 20,000,000 cells",
        ods(tmp_path / "nearer.ods", 5000): "limit of 20,000,000 cells",
        xlsb(tmp_path / "near.xlsb", 0, 3): "2 labels",
        xlsb(tmp_path / "far.xlsb", 9000, 800_000): "column 9,001 and row 800,001",
        vast: "limit of 2 GB",
        classes: "the limit is 1,000",
    }
    done = subprocess.run([sys.executable, "-c", CAPPED, *expected], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    for line, message in zip(done.stdout.splitlines(), expected.values(), strict=True):
        assert message in line
