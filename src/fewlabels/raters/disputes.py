"""The items on which raters disagree, for somebody to adjudicate."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabels.core.arrays import Ints
from fewlabels.core.ids import IdIndex, id_key
from fewlabels.raters.study import Study, by_name
from fewlabels.raters.vote import as_given

_NAMED = 8
_WIDE = 1.5  # times the usual spread of an item's measurements


@dataclass(frozen=True, eq=False)
class Disputes:
    """Targets with no gold, the most doubtful first, and for each what was said of it, as text."""

    rows: Ints
    answers: list[str]


def disputes(study: Study) -> Disputes:
    """Those that got different classes, by how unsure the consensus is; or far-apart measurements, by their spread."""
    ratings, n = study.ratings[~study.has_gold[study.ratings.target]], len(study.belief)
    rows, item = np.unique(ratings.target, return_inverse=True)
    if not len(rows):
        return Disputes(rows, [])
    vote = as_given(item, ratings.label, ratings.gold, len(rows), len(ratings.scale.classes))
    if ratings.scale.kind == "continuous":
        times = np.bincount(item)
        doubt = split = np.sqrt(np.bincount(item, np.square(ratings.label - vote[item, 0])) / np.maximum(times - 1, 1))
        disputed = split > _WIDE * np.sqrt(np.sum(split**2) / max(np.sum(times > 1), 1)) + 1e-9 * np.abs(vote[:, 0])
    else:
        doubt, split = 1 - study.belief[rows].max(axis=1), 1 - vote.max(axis=1)
        disputed = (split > 0) | (vote.argmax(axis=1) != study.belief[rows].argmax(axis=1))
    rows = rows[disputed]
    rows = rows[np.lexsort((IdIndex(ratings.ids[rows]).lots("disputes"), -split[disputed], -doubt[disputed].round(9)))]

    names, classes = list(map(id_key, ratings.raters.tolist())), list(map(str, ratings.scale.classes))
    ratings = ratings[np.lexsort((ratings.label, np.argsort(by_name(ratings.raters))[ratings.rater], ratings.target))]
    first = np.searchsorted(ratings.target, np.arange(n + 1)).tolist()

    def said(raters: list[int], labels: list[Any]) -> str:
        if not classes:
            return "; ".join(f"{names[j]}: {x:.6g}" for j, x in zip(raters, labels, strict=True))
        by_class: dict[int, list[str]] = {}
        for j, label in zip(raters, labels, strict=True):
            by_class.setdefault(label, []).append(names[j])
        counted = len(raters) > _NAMED or not any(names[j] for j in raters)
        return "; ".join(
            f"{classes[label]} ×{len(who)}" if counted else f"{classes[label]} by {', '.join(who)}"
            for label, who in sorted(by_class.items(), key=lambda pair: (-len(pair[1]), pair[0]))
        )

    spans = (slice(first[row], first[row + 1]) for row in rows.tolist())
    raters, labels = ratings.rater.tolist(), ratings.label.tolist()
    return Disputes(rows, [said(raters[span], labels[span]) for span in spans])
