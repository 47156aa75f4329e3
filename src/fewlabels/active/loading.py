"""Opening what was saved."""

import os
from typing import Any

from fewlabels.modelfile.archive import open_archive
from fewlabels.modelfile.estimator import LEARNER_METHODS
from fewlabels.modelfile.model import Model


def load(path: str | os.PathLike[str], *, learner: Any = None, strategy: Any = None) -> Any:
    """Open a saved `ActiveLearner`, the `Model` that `train` wrote, or an estimator that `save` wrote.

    No code in the file is run. A loop that used your own class as its learner or strategy needs that object again.

    >>> import pathlib, tempfile
    >>> from fewlabels import ActiveLearner
    >>> loop = ActiveLearner([[1.0], [2.0], [8.0], [9.0]])
    >>> loop.tell([0, 3], ["low", "high"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     loop.save(pathlib.Path(folder, "loop.fewlabels"))
    ...     load(pathlib.Path(folder, "loop.fewlabels")).predict().tolist()
    ['low', 'low', 'high', 'high']
    """
    with open_archive(path) as (holds, contents):
        if holds == "loop":
            from fewlabels.active.loop import ActiveLearner

            return ActiveLearner.from_contents(contents, learner=learner, strategy=strategy)
        if holds == "estimator":
            return LEARNER_METHODS.from_plain(contents["estimator"])
        return Model.from_contents(contents)
