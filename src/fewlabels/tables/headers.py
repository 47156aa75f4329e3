"""Column names: how they are compared, what else people call them, and which row holds them."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from fewlabels.core.errors import InputError

HEAD_ROWS = 60
"""The header is sought among this many rows."""

UNNAMED = "unnamed "
COPY = " (copy "
WHOLE_LINE = re.compile(r"(id|bag),(.*,)?label(,|$)")
"""The header of a labels file, where a spreadsheet program has put each line in one cell."""

_SYNONYMS = {
    "id": "itemid item taskid task cellid objectid tileid instanceid recordid identifier uid uuid sampleid "
    "imageid sample filename file filepath path imagename image name",
    "label": "labels class classlabel classname truelabel trueclass groundtruth annotation target diagnosis",
    "rater": "raterid annotator annotatorid worker workerid reader readerid labeller labeler observer "
    "observerid reviewer reviewerid expert expertid judge coder grader scorer pathologist pathologistid radiologist "
    "radiologistid annotatedby labelledby labeledby ratedby scoredby gradedby readby userid user",
    "group": "groupid patientid patient subjectid subject participantid participant donorid donor caseid "
    "case animalid mouseid ratid individualid volunteerid personid subjid usubjid patid ptid mrn "
    "medicalrecordid mouse rat animal individual volunteer",
    "bag": "bagid slide slideid",
}
SYNONYMS = {role: names.split() for role, names in _SYNONYMS.items()}
"""Other names for each reserved column, the likeliest first."""

_HEADINGS = {"id", "label", "rater", "bag", "item", "task", "itemid", "sampleid", "cellid", "patientid"}
# A cell number is a count, and the names of files, images and classes have their own places among the synonyms.
_NUMBERED = re.compile(r"(?<!^cell)(no|nr|num|number|code|#|(?<=.)(?<!^file)(?<!^image|^class)name)\.?$")
_MERGED = re.compile(r"(?<=.id)[xy]$")  # as pandas and R mark a column that both of two tables had
_STRAY_MARK = re.compile('^(?:\\ufeff|ï»¿)"?(.*?)"?$')  # a byte-order mark that some program kept as text
_SPACING = re.compile(r"[\s_\ufeff\u200b]+|(?<=\w)[-.](?=[^\W\d])")
_INDEX = re.compile(r"unnamed\d+|index|indexlevel0|level0|row|rowid|rownames?|rownumber|#|\.\.\.1")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_REMEMBERED = 2**15


class Header(NamedTuple):
    """How many rows come before the data, the columns' names, and whether the file gave those."""

    skip: int
    cells: list[str]
    named: bool = True


@lru_cache(_REMEMBERED, typed=True)
def name_key(name: object) -> str:
    """What is equal for all the spellings of one column's name.

    >>> name_key(" Slide_ID"), name_key("CD4+") == name_key("CD4-")
    ('slideid', False)
    """
    return _SPACING.sub("", unicodedata.normalize("NFKC", str(name)).casefold())


@lru_cache(_REMEMBERED, typed=True)
def synonym_key(name: object) -> str:
    """A name as `SYNONYMS` would have it: without CellProfiler's prefix, and with "id" for "number" and its kin.

    >>> synonym_key("Metadata_Patient"), synonym_key("Patient No.")
    ('patient', 'patientid')
    """
    return _NUMBERED.sub("id", _MERGED.sub("", name_key(name).removeprefix("metadata")))


def words_in(name: str) -> set[str]:
    """The words of a name, in lower case."""
    return set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def is_index(name: str) -> bool:
    """Whether this is what pandas, R or ImageJ call the row names that they write."""
    return bool(_INDEX.fullmatch(name_key(name).replace(":", "")))


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def distinct_names(header: Sequence[str]) -> list[str]:
    """A name for every column. A repeated one is numbered."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, start=1):
        name = " ".join((stray[1] if (stray := _STRAY_MARK.match(cell)) else cell).split()) or f"{UNNAMED}{position}"
        if name.startswith("^") and name.endswith("$"):
            name = name[1:]  # polars would take it for a pattern
        stem, copy = name, 1
        while name in names:
            copy += 1
            name = f"{stem}{COPY}{copy})"
        names[name] = None
    return list(names)


def position_names(width: int) -> list[str]:
    """What columns are called where they have only positions."""
    return [f"x{j}" for j in range(width)]


def find_header(rows: Sequence[Sequence[str]], source: str) -> Header:
    """Find the header, below any title. A bare grid of numbers has none, and its columns get names.

    >>> find_header([["Study 12"], [], ["id", "size"], ["a", "1"]], "cells.csv")
    Header(skip=3, cells=['id', 'size'], named=True)
    """
    filled = {i: cells for i, row in enumerate(rows) if (cells := list(filter(None, map(str.strip, row))))}
    if not filled:
        raise InputError(f"{source} is empty. Give a table with a header and a row for each entry.")
    top = min(filled)
    if WHOLE_LINE.match(filled[top][0]) or (list(map(name_key, filled[top])) == ["id"] and top + 1 in filled):
        return Header(top + 1, list(rows[top]))  # no title, though the labels beside it have no heading
    widest = max(map(len, filled.values()))
    # The cell above an index column is empty.
    wide = [i for i, cells in filled.items() if 2 * (len(cells) + (not rows[i][0].strip())) > widest]
    at = next((i for i in wide if len(filled[i]) > 1 or widest <= 2), wide[0])
    named = [
        i
        for i, cells in list(filled.items())[:20]
        if _HEADINGS.intersection(map(name_key, cells[:50])) or (len(cells) > len(filled[at]) and _roles_in(cells) > 1)
    ]
    for i in named:
        # A row further down wins only if what stands above it looks like a title.
        has_id, plain = "id" in map(name_key, filled[i]), not any(map(is_number, filled[i]))
        wider, apart = len(filled[i]) > len(filled[at]) + (not rows[at][0].strip()), i - 1 not in filled
        if i > at and (
            _heading_recurs(rows[i], rows[at + 1 :]) or (not wider and _roles_in(filled[at]) > _roles_in(filled[i]))
        ):
            continue
        below_title = (wider and (plain or has_id)) or (plain and (apart or (has_id and i - at <= 3)))
        if i == at or (below_title if i > at else has_id and len(filled[i]) > 1):
            return Header(i + 1, list(rows[i]))
    at += _is_banner(*([cell.strip() for cell in row] for row in [*rows[at : at + 3], [], []][:3]))
    header, below = list(rows[at]), [rows[i] for i in filled if i > at]
    numbers = sum(map(is_number, filled[at]))
    if numbers == len(header) and filled[at] != [str(j) for j in range(len(header))]:
        return Header(at, position_names(len(header)), named=False)
    last = list(enumerate(header))[-50:]
    words = [(j, cell) for j, cell in last if cell.strip() and not is_number(cell)]
    above_numbers = any(is_number(row[j]) for row in below[:1] for j, _ in words if j < len(row))
    recurs = any(cell in row[j : j + 1] for row in below if list(row) != header for j, cell in words)
    if (recurs and not above_numbers) or _numbered_alike([header[0], *(row[0] for row in below[:5])]):
        raise InputError(
            f"{source}, row {at + 1} looks like data, not like a header. Add a first row that names the "
            "columns, such as id and label."
        )
    return Header(at + 1, header)


def _numbered_alike(cells: list[str]) -> bool:
    """Whether these are ids of one series, such as c1, c2 and c3."""
    shapes = {re.sub(r"\d+", "0", cell.strip()) for cell in cells}
    return len(cells) > 2 and len(shapes) == 1 and "0" in shapes.pop() and not is_number(cells[0])


def _is_banner(top: list[str], second: list[str], third: list[str]) -> bool:
    """Whether a row only groups the headings below it, which are words above numbers."""
    words = all(len(cell) > 3 or cell.casefold() not in ("", "na", "n/a", "nan", "-", "?") for cell in second)
    gappy = "" in top[1 : len(second)] and not any(map(is_number, second))
    return gappy and words and len(set(second)) == len(second) and any(map(is_number, third))


def _heading_recurs(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether a cell such as ID is a value, which other rows have in the same column."""
    cells = [(j, cell) for j, cell in enumerate(header[:50]) if name_key(cell) in _HEADINGS]
    return any(cell in row[j : j + 1] for row in rows if row[:5] != header[:5] for j, cell in cells)


def _roles_in(cells: Sequence[str]) -> int:
    keys = set(map(synonym_key, cells[:50]))
    return sum(not keys.isdisjoint([role, *names]) for role, names in SYNONYMS.items())
