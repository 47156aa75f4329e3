"""The learner's side of AGILE: from the meta-trained weights to one task."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np

from fewlabels.core.arrays import Floats, Ints, chunks
from fewlabels.core.errors import InputError
from fewlabels.core.estimator import Classifier
from fewlabels.core.items import Items
from fewlabels.core.threads import serial_blas
from fewlabels.fewshot.crops import Levels, picked
from fewlabels.fewshot.embedding import Embedder, channels_to_read, embedder_for
from fewlabels.fewshot.extra import needing_torch
from fewlabels.fewshot.head import Head, evened, fit_head, prior_of
from fewlabels.fewshot.known import trust_from
from fewlabels.fewshot.ranks import Knots, knots_of, ranked
from fewlabels.fewshot.settings import Settings
from fewlabels.learners.logistic import softmax
from fewlabels.learners.settings import check_count

_POOL_CELLS = 2000


class Adapting(Classifier):
    """`learn` and `proba` over `Items.pixels`. The subclass has the settings, and sets `meta_` by meta-training."""

    reads_pixels = True
    meta_: dict[str, Any]

    def check(self, items: Items | None = None) -> None:
        """Refuse wrong settings, a missing extra or items that the network cannot read, before any work is done."""
        settings, meta = self._settings(), self._meta()
        with needing_torch():
            import torch  # noqa: F401
        if items is not None:
            picked(items, channels_to_read(items, settings, meta))

    def example(self) -> Items:
        """A blank cell that the fitted learner can take."""
        blank, means = np.zeros((1, 1, len(self.channels_))), np.zeros((1, len(self.knots_)))
        return Items(np.arange(1), means, tuple(self.knots_), pixels=lambda _: blank, channels=self.channels_)

    def _settings(self) -> Settings:
        return Settings.of(self.get_params(deep=False))

    def _made_as(self) -> list[Any]:
        """The settings that meta-trained weights cannot do without."""
        settings = self._settings()
        return [settings.network if isinstance(settings.network, str) else "own", int(settings.side)]

    def _meta(self) -> dict[str, Any] | None:
        if hasattr(self, "meta_") and self.meta_["made_as"] != self._made_as():
            raise InputError("`network` or `side` has changed since meta-training. Put it back, or call `meta_fit`.")
        return getattr(self, "meta_", None)

    def _trust_for(self, channels: tuple[str, ...]) -> float:
        """How far the network can do without a picture's features: only if it learnt from such pictures."""
        meta = self._meta()
        return trust_from(len(meta["types"])) if meta and tuple(meta["channels"]) == channels else 0.0

    @serial_blas
    def learn(self, items: Items, rows: Ints, targets: Floats) -> Self:
        """Fit to soft targets of shape (len(rows), classes), starting again from the meta-trained weights."""
        settings, seen = self._settings(), np.flatnonzero(targets.sum(axis=0) > 0)
        embedder = embedder_for(items, settings, self._meta(), max(2, len(seen)))
        classes, lots = targets.shape[1], items.derived("agile lots", lambda: items.index.lots("agile"))
        order = np.argsort(lots[rows])
        order = order[targets.sum(axis=1)[order] > 0]
        # Only meta-training with no flips gives the head's columns a meaning. Else the first cells set their order.
        seen = seen[np.argsort(targets[order][:, seen].argmax(axis=0))] if settings.flip and len(order) else seen
        rows, targets = rows[order], targets[order][:, seen].astype(np.float64)
        knots: Knots = {}
        if len(seen) < 2:
            head = None
        elif settings.inner == "closed-form":
            sample = items.shuffled("agile pool")[:_POOL_CELLS]
            wanted = embedder.channels, 1 - self._trust_for(embedder.channels)
            knots = items.derived(("knots", wanted), lambda: knots_of(items, sample, *wanted))
            both = np.r_[rows, sample[~np.isin(sample, rows)]]
            embedded = np.hstack([embedder.kept(items, both), ranked(items, both, knots)])
            head = fit_head(embedded[: len(rows)], targets, embedded[len(rows) :])
        else:
            embedder, head = _by_gradient(embedder, settings, items, rows, targets)
        self.n_classes_, self.seen_, self.knots_ = classes, seen, knots
        self.head_ = None if head is None else vars(head)
        self.channels_, self.levels_ = embedder.channels, vars(embedder.levels)
        self.weights_, self.made_for_ = embedder.weights, embedder.made_for
        return self

    def proba(self, items: Items, rows: Ints | None = None) -> Floats:
        """A probability for each column of the targets. A cell's does not depend on the others."""
        return self._proba(items, rows, even=False)

    def even_proba(self, items: Items, rows: Ints | None = None) -> Floats:
        """The probabilities if every class were as common. Doubt by these is the better guide to what to ask."""
        return self._proba(items, rows, even=True)

    def dropout_proba(self, items: Items, rows: Ints | None = None, passes: int = 20, seed: int = 0) -> Floats:
        """The mean of `even_proba` over passes with Monte Carlo dropout (Gal and Ghahramani 2016).

        Dropout comes just before the head, so the layers below it run once. Each pass drops the same units for all
        cells, and so is one classifier from the posterior.
        """
        check_count("passes", passes, most=10_000)
        return self._proba(items, rows, even=True, passes=passes, seed=seed)

    @serial_blas
    def _proba(self, items: Items, rows: Ints | None, even: bool, passes: int = 0, seed: int = 0) -> Floats:
        self._check_fitted("seen_")
        rows = np.arange(len(items)) if rows is None else np.asarray(rows)
        proba = np.zeros((len(rows), self.n_classes_))
        if self.head_ is None:
            proba[:, self.seen_ if len(self.seen_) else slice(None)] = 1
            return proba / proba.sum(axis=1, keepdims=True)
        head, dropout = Head(**self.head_), self._settings().dropout if passes else 0
        kept = (np.random.default_rng(seed).random((len(head.coef), passes or 1, 1)) >= dropout) / (1 - dropout)
        coef, offset = kept * head.coef[:, None], head.intercept + (0 if even else np.log(head.prior))
        for part, embedded in self._embedded(items, rows, coef[0].size):
            scores = np.tensordot(embedded - head.centre, coef, 1) + offset
            proba[part, self.seen_] = softmax(scores.reshape(-1, len(offset))).reshape(scores.shape).mean(axis=1)
        return proba

    def _embedded(self, items: Items, rows: Ints, width: int) -> Iterator[tuple[slice, Floats]]:
        settings = self._settings()
        embedder = Embedder(
            settings.network, self.made_for_, settings.side, self.weights_, self.channels_, Levels(**self.levels_)
        )
        embedded = embedder.fresh(items, rows) if settings.adapts_body else embedder.store(items, rows)
        places = np.arange(len(rows)) if settings.adapts_body else rows
        for part in chunks(len(rows), max(width, embedded.shape[1])):
            yield part, np.hstack([embedded[places[part]], ranked(items, rows[part], self.knots_)])


def _by_gradient(
    embedder: Embedder, settings: Settings, items: Items, rows: Ints, targets: Floats
) -> tuple[Embedder, Head]:
    from fewlabels.fewshot.maml import HEAD, Learning

    inputs = embedder.crops if settings.adapts_body else embedder.kept
    learning = Learning(embedder.network(), settings, np.random.default_rng(settings.seed))
    weights = learning.fitted(embedder.weights, lambda positions: inputs(items, rows[positions]), evened(targets))
    if not all(np.isfinite(values).all() for values in weights.values()):
        raise InputError(f"Adapting to {items.source} diverged. Lower `inner_rate`.")
    coef, intercept = (weights[name].astype(np.float64) for name in HEAD)
    return replace(embedder, weights=weights), Head(np.zeros(len(coef)), coef, intercept, prior_of(targets))
