"""Numbers as people type them: decimal commas, thousands separators, percentages and words for a gap."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from weakref import ref

import polars as pl

from fewlabels.core.errors import InputError
from fewlabels.tables.blocks import whole_of
from fewlabels.tables.table import Table, coded

GAPS = ["na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "?"]
"""What stands for an empty cell in any column, in lower case."""

_NUMBER_GAPS = [
    *GAPS,
    *["-", "--", "–", "—", ".", "none", "nd", "n.d.", "missing", "unknown", "#div/0!", "#value!", "#num!"],
]
_ONLY_COMMA = r"^[+-]?(\d*,(\d{1,2}|\d{4,})|(0|\d{4,}),\d+|\d{1,3}(\.\d{3})+,\d+|\d{1,3}(\.\d{3}){2,})$"
_ONLY_POINT = r"^[+-]?(\d*\.(\d{1,2}|\d{4,})|(0|\d{4,})\.\d+|\d{1,3}(,\d{3})+\.\d+|\d{1,3}(,\d{3}){2,})$"
_GROUPS_BY_POINT = r"\.\d{3}[.,]|\.\d\d0$|^-?\d{3}$"
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


def parse_numbers(table: Table, name: str, unit: str = "", mark: str = "") -> tuple[pl.Series, pl.Series]:
    """A column's numbers, null where there is none, and in lower case the words that are not a gap.

    A `unit` may follow each number. `mark` is the decimal mark, should the table itself not show it.

    >>> from fewlabels.tables import read_table
    >>> numbers, words = parse_numbers(read_table({"size": ["1.234,5", "0,5", "n/a", "Big"]}), "size")
    >>> numbers.to_list(), words.to_list()
    ([1234.5, 0.5, None, None], [None, None, None, 'big'])
    """
    text = _without_unit(table.text(name), unit)
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count() and not text.str.contains(_EITHER).any():
        return numbers, pl.Series(dtype=pl.String)
    text, codes = coded(text)
    numbers = text.cast(pl.Float64, strict=False)
    if text.str.contains(r"\d").any():
        bare, whole = _bare(text), whole_of(table)

        def column() -> Iterator[tuple[Table, pl.Series, pl.Series]]:
            for piece in whole.pieces(name):
                cells, places = (text, codes) if piece is table else coded(_without_unit(piece.text(name), unit))
                yield piece, bare if piece is table else _bare(cells), places

        thousands = whole.settled(("thousands", name, unit, mark), lambda: _thousands_mark(table, name, column, mark))
        grouped = bare.str.contains(rf"^[+-]?[1-9]\d{{0,2}}({thousands}\d{{2,3}})*{thousands}\d{{3}}(\D\d*)?$")
        bare = bare.str.replace_all(thousands, "").zip_with(grouped, bare)
        numbers = bare.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        numbers = (numbers / 100).zip_with(text.str.ends_with("%"), numbers)
    words = text.str.to_lowercase()
    words = words.set(numbers.is_not_null() | words.is_in(_NUMBER_GAPS), None)
    return numbers.gather(codes), words.gather(codes)


def shared_unit(text: pl.Series) -> str:
    """The unit that follows most cells' numbers, if there is only one.

    >>> shared_unit(pl.Series(["1.3 mm", "2.6 mm", "4mm", "n/a"])), shared_unit(pl.Series(["1a", "2a", "3a"]))
    ('mm', '')
    """
    distinct = text.drop_nulls().unique()
    units = distinct.str.extract(r"^[<>≤≥]?\s*[+\-−]?[\d.,]*\d(\s*[\p{L}°/][^\s]*)$").drop_nulls()
    names = units.str.strip_chars().unique()
    # A few values such as 1a and 2a are the names of stages.
    enough = len(units) > (2 if units.str.contains(r"^\s").any() else 9)
    return names[0] if len(names) == 1 and enough and 2 * len(units) > len(distinct) else ""


def decimal_mark(table: Table, name: str) -> str:
    """The decimal mark that a column shows, or else its table. Empty if neither does."""
    column = table.columns[name]
    marks = (_marks(_bare(column.head(1000))) if column.dtype == pl.String else 0) or _table_marks(ref(table))
    return "" if not marks else "," if marks > 0 else "."


def _without_unit(text: pl.Series, unit: str) -> pl.Series:
    return text.str.replace(rf"(\d)\s*{pl.escape_regex(unit)}$", "${1}") if unit else text


def _bare(text: pl.Series) -> pl.Series:
    """Without currency, a per cent sign or a detection limit's "<", and with a plain minus sign."""
    text = text.str.normalize("NFKC").str.replace_all(r"^'|^[<>≤≥]=?\s*|\s*[$€£¥]\s*|\s*%$", "")
    text = text.str.replace(r"^[−–](.+)|^\(([\d.,\s]+)\)$|^([\d.,]*[.,]\d+)-$", "-${1}${2}${3}")
    return text.str.replace_all(r"[\s'’](\d{3})\b", "${1}")


def _marks(bare: pl.Series, codes: pl.Series | None = None) -> int:
    """How many more cells can only have a decimal comma than can only have a decimal point."""
    signs = bare.str.contains(_ONLY_COMMA).cast(pl.Int8) - bare.str.contains(_ONLY_POINT).cast(pl.Int8)
    return int((signs if codes is None else signs.gather(codes)).sum())


@lru_cache(maxsize=1)
def _table_marks(reference: "ref[Table]") -> int:
    table = reference()
    assert table is not None
    head = whole_of(table).take(0, 1000).frame
    marks = sum(_marks(_bare(column)) for column in head.select(pl.col(pl.String)).get_columns()[:200])
    if marks or not any((c != c.floor()).any() for c in head if c.dtype.is_float()):
        return marks
    return 1 if table.separator == ";" else -1  # the mark with which those columns were read


def _thousands_mark(
    table: Table, name: str, column: Callable[[], Iterator[tuple[Table, pl.Series, pl.Series]]], mark: str
) -> str:
    """1,234 is settled by the rest of its column, then of its table, then by `mark`, then by the separator.

    `column` gives each block of the table with its distinct bare cells, and each row's place among those.
    """

    def first(pattern: str) -> tuple[str, str] | None:
        for piece, bare, codes in column():
            if len(found := bare.str.contains(pattern).arg_true()):
                return piece.where((codes == found[0]).arg_true()[0]), bare[found[0]]
        return None

    marks = sum(_marks(bare, codes) for _, bare, codes in column())
    marks = marks or (_table_marks(ref(table)) if first(_EITHER) else -1)
    doubt = None if marks or mark or table.separator == "," else first(_EITHER.replace("[.,]", ","))
    if marks > 0 or (not marks and (mark == "," or (doubt and table.separator == ";"))):
        # In a workbook or a dataframe, 1.234 beside 0,5 is a cell that holds a true number.
        return r"\." if table.separator or first(_GROUPS_BY_POINT) else "_"
    if not (marks or mark) and table.separator == ";" and first(r"^-?\d{3}$"):
        doubt = first(_EITHER)  # 980 beside 1.250 reads best as thousands, but no decimal comma bears that out
    if doubt:
        raise InputError(
            f"{doubt[0]}: the mark in {doubt[1]!r} in column {name!r} may be for decimals or for thousands. Save the "
            "column without thousands separators and with a decimal point, or leave it out (--ignore)."
        )
    return ","
