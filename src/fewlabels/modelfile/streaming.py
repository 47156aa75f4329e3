"""Predicting a block at a time, here or on a cluster."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from fewlabels.core.answers import Level
from fewlabels.core.arrays import Bools, Floats
from fewlabels.core.items import Items
from fewlabels.core.predictions import Predictions
from fewlabels.core.progress import track
from fewlabels.core.workers import spread
from fewlabels.learners.registry import reads_pixels
from fewlabels.modelfile.either_level import within_their_bags
from fewlabels.sources.streams import Stream
from fewlabels.sources.tabled import broken_rows

if TYPE_CHECKING:
    from fewlabels.modelfile.model import Model


def stream_for(model: "Model", source: Any, whole: bool = False, **options: Any) -> Stream:
    """A source in blocks that part no bag which the model judges. The options are those of `Stream`."""
    of_bags = model.at(Level.BAG)
    together = [] if of_bags is None else list({"bag", of_bags.recipe["bags"]["by"]})
    # The crops behind a features file are found by their row in all of it.
    return Stream(source, model.recipe, together, whole or reads_pixels(model.learner), **options)


def predicted(
    model: "Model", stream: Stream, on_reading: Callable[[Items], None] = lambda items: None
) -> Generator[tuple[Items, Predictions, Bools], None, None]:
    """Each block with its predictions, and which of its items are unusual. `on_reading` sees it first.

    A table is read here, and only its features go to the workers, which so need not see the file.
    """
    waiting: deque[Items] = deque()
    sent = stream.tabular and not reads_pixels(model.learner)

    def jobs() -> Iterator[Items]:
        for items in stream:
            on_reading(items)
            waiting.append(items)
            bags = list(items.instances) if sent and items.instances is not None else None
            yield Items(np.arange(len(items)), items.features, instances=bags) if sent else items

    work, threaded = partial(_judged, model), getattr(model.learner, "thread_safe", False)
    # A learner that uses the cores within a block keeps fewer blocks in memory than processes would.
    results = spread(work, jobs(), len(stream), processes=not threaded, ahead=2) if sent else (work(j) for j in jobs())
    with closing(results):
        for belief, far in track(results, "Predicting", len(stream)):
            items = waiting.popleft()
            made = Predictions(items.ids, belief, model.scale, model.class_weights)
            yield items, within_their_bags(model, made, items), far | broken_rows(items)


def _judged(model: "Model", items: Items) -> tuple[Floats, Bools]:
    return model.proba(items), model.familiarity.unusual(items.features)
