"""What a consensus found, as the tests that were asked for and as sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from fewlabels.core.errors import count, listing
from fewlabels.raters import Consensus
from fewlabels.raters.comparison import Comparison
from fewlabels.raters.evaluation import Evaluation

_WARNINGS = {"opposite": "Answering the opposite", "guessing": "No better than guessing"}


def opening(found: Consensus) -> Iterator[str]:
    """What was read, and how it was taken."""
    quality, study = found.quality_, found.quality_.study
    yield f"Read {found.ratings_}. Kind: {found.kind_}. Method: {found.method_}."
    if quality.positive is not None and found.positive is None:
        yield f"The positive class is {listing([found.classes_[quality.positive]])}. For the other, use --positive."
    if gold := int(study.has_gold.sum()):
        yield f"Gold: {count(gold, 'item')}, {(study.opinions[study.has_gold] > 0).sum():,} of them rated too."
    if idle := [quality.names[j] for j in study.stated if not quality.given[j]]:
        yield f"With a prior but no ratings: {listing(idle)}."
    if len(unrated := found.unrated_):
        yield f"Unrated, and left with no label: {count(len(unrated), 'item')} ({listing(unrated, 3)})."
    if found.ties_.any():
        yield f"Tied between classes: {count(int(found.ties_.sum()), 'item')}, marked in the column tie."


@dataclass(frozen=True)
class Findings:
    """A consensus, with the `tests` of its classifier and of any scores, by name, and some paired `comparisons`."""

    consensus: Consensus
    tests: dict[str, Evaluation]
    comparisons: list[Comparison]

    @classmethod
    def of(cls, found: Consensus, scores: Path | None, threshold: float | None, pairs: Sequence[list[str]]) -> Self:
        """The `threshold`, and the name "model" in `pairs`, belong to the scores, or else to the classifier."""
        tested = {}
        if _has_classifier(found) and not np.isnan(found.out_of_fold()).all():
            tested["Classifier"] = found.scores(None, None if scores else threshold)
        if scores is not None:
            tested[f"Scores in {scores.name}"] = found.scores(scores, threshold)
        model = next(reversed(tested.values()), None)
        comparisons = [found.quality_.compare(first, second, model) for first, second in pairs]
        return cls(found, {name: found.quality_.evaluate(each) for name, each in tested.items()}, comparisons)

    def sentences(self) -> Iterator[str]:
        """The agreement, what stands out among the raters, and the results."""
        quality = self.consensus.quality_
        yield str(quality.agreement)
        if not quality.study.checked()[2]:
            yield quality.assumes
        for verdict, text in _WARNINGS.items():
            if not quality.measured and len(named := quality.columns["rater"][quality.columns["verdict"] == verdict]):
                yield f"{text}: {listing(named)}."
        if _has_classifier(self.consensus) and "Classifier" not in self.tests:
            yield "The classifier cannot be tested: holding out a group leaves nothing to train on."
        yield from (f"{name}. {test}" for name, test in self.tests.items())
        yield from map(str, self.comparisons)


def _has_classifier(found: Consensus) -> bool:
    return found.evidence_.learner is not None and len(found.classes_) > 1
