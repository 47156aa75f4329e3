"""The scores to be tested: a classifier's from a table or an array, or a new reader's labels."""

from typing import Any

import numpy as np
import polars as pl

from fewlabels.core.arrays import Floats, Ints, Values
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.ids import IdIndex
from fewlabels.core.ratings import Ratings
from fewlabels.core.scale import Scale, code_labels
from fewlabels.raters.study import Scores
from fewlabels.tables import Table, read_table
from fewlabels.tables.frames import to_polars
from fewlabels.tables.headers import is_index
from fewlabels.tables.numbers import parse_numbers


def read_scores(source: Any, ratings: Ratings, rated: Ints, positive: int | None, threshold: float | None) -> Scores:
    """The scores of those items that are among the `rated` targets.

    A table has an id and then `p_CLASS` for each class, or one `score` for the positive or the higher classes, or a
    `label`. An array has a score, or a row of them, for each of `rated`. An empty row is passed over.
    """
    table = read_table(_as_table(source, ratings.ids[rated], ratings.scale))
    key = table.find("id") or next((name for name in table.columns if not is_index(name)), "")
    if len(table.columns) < 2:
        raise InputError(f"{table.source} needs two columns: id, and score or label. It has {listing(table.columns)}.")
    ids = table.values(key)
    if repeated := [name for name in IdIndex(ids).repeated() if name]:
        raise InputError(f"{table.source} scores these ids more than once: {listing(repeated)}. Keep one row for each.")
    proba, called, single = _columns(table, key, ratings, positive, threshold)
    place = IdIndex(ratings.ids[rated]).find(ids)
    kept = (place >= 0) & np.isfinite(proba).all(axis=1)
    if (origin := table.find("from")) and (
        table.text(origin).is_in(["label", "raters"]).fill_null(False).to_numpy() & kept
    ).any():
        raise InputError(
            f"{table.source} holds the labels that the model was trained on, which cannot test it. Give scores from a "
            "model that did not see these labels, or give the features (--items) to get such scores."
        )
    if not kept.any():
        raise InputError(
            f"{table.source} has a score for none of the {count(len(rated), 'rated item')}, whose ids look like "
            f"{listing(ratings.ids[rated[:3]])}. Its own look like {listing(ids[:3])}. Give scores for the rated items."
        )
    return Scores(rated[place[kept]], proba[kept], called[kept], None if single is None else single[kept])


def _as_table(source: Any, ids: Values, scale: Scale) -> Any:
    if hasattr(source, "items") and not hasattr(source, "columns"):  # a dict or a pandas series, from id to score
        pairs = list(source.items())
        if all(np.ndim(score) == 0 for _, score in pairs):
            return to_polars({"id": [key for key, _ in pairs], "value": [score for _, score in pairs]})
    if not isinstance(source, np.ndarray | list | pl.Series):
        return source
    values = np.asarray(source)
    if values.shape not in ((len(ids),), (len(ids), len(scale.classes))):
        raise InputError(
            f"The scores have the shape {values.shape}, for {count(len(ids), 'rated item')}. Give one for each of "
            "`ids_`, in that order, or a table with an id column."
        )
    names = ["value"] if values.ndim == 1 else [f"p_{name}" for name in scale.classes]
    return to_polars({"id": ids, **dict(zip(names, values.reshape(len(ids), -1).T, strict=True))})


def _columns(
    table: Table, key: str, ratings: Ratings, positive: int | None, threshold: float | None
) -> tuple[Floats, Ints, Floats | None]:
    """A score for each class, NaN in a row that has none; the class called; and any one score for ordered classes."""
    scale, k = ratings.scale, len(ratings.scale.classes)
    others = [name for name in table.columns if name != key and not is_index(name)]
    each = {scale.code(name[2:]): name for name in others if name[:2].lower() == "p_" and name[2:] in scale}
    single, label = each.get(-1 if positive is None else positive) or table.find("score"), table.find("label")
    if len(others) == 1 and not (single or each or label):
        single, label = (None, others[0]) if _holds_labels(table, others[0], scale) else (others[0], None)
    if positive is not None and single:
        score = _numbers(table, single)
        if threshold is None and ((score < 0) | (score > 1)).any():
            threshold = 0.0 if (score < 0).any() else float(np.nanmin(score) + np.nanmax(score)) / 2
        called = np.where(score > (0.5 if threshold is None else threshold), positive, 1 - positive)
        return np.outer(score, np.where(np.arange(2) == positive, 1, -1)), called, None
    if threshold is not None:
        raise InputError(f"A threshold needs two classes and a score, which {table.source} lacks. Leave it out.")
    if len(each) == k:
        proba = np.column_stack([_numbers(table, each[code]) for code in range(k)])
        return proba, proba.argmax(axis=1), None
    if single and scale.kind == "ordinal":
        score, shares = _numbers(table, single), np.bincount(ratings.label.astype(np.intp), minlength=k) / len(ratings)
        edges = np.quantile(
            score[~np.isnan(score)] if np.isfinite(score).any() else [0], shares.cumsum()[:-1].clip(0, 1)
        )
        called = np.searchsorted(edges, score)
        return np.eye(k)[called] + 0 * score[:, None], called, score
    if label is None:
        wanted = "score" if positive is not None else listing(f"p_{name}" for name in scale.classes)
        raise InputError(
            f"{table.source} has the columns {listing(table.columns)}. Give {wanted}, or label. One score will do for "
            "two classes, or for ordered ones (--kind ordinal)."
        )
    coded = code_labels(table.values(label), table.where, scale.classes, scale.kind)
    called = np.zeros(len(table), np.intp)
    called[coded.answered] = coded.values
    return np.where(coded.answered[:, None], np.eye(k)[called], np.nan), called, None


def _holds_labels(table: Table, name: str, scale: Scale) -> bool:
    """Whether no cell is a number that is not a class. A stray word is then named as a wrong label."""
    said = table.text(name).drop_nulls().unique().head(len(scale.classes) + 50)
    return all(text in scale or not any(map(str.isdigit, text)) for text in said)


def _numbers(table: Table, name: str) -> Floats:
    numbers, words = parse_numbers(table, name)
    values = numbers.cast(pl.Float64).to_numpy()
    if len(bad := [*words.is_not_null().arg_true(), *np.flatnonzero(np.isinf(values))]):
        cell = listing([table.text(name)[int(bad[0])]])
        raise InputError(f"{table.where(bad[0])}: {name} is {cell}, which is not a number. Correct it, or empty it.")
    return values
