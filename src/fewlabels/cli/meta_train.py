"""`fewlabels meta-train`."""

from pathlib import Path
from typing import Literal

from fewlabels.cli.options import ITEM_DEFAULTS, LABEL_DEFAULTS, ItemOptions, LabelFiles


def meta_train(
    items: Path,
    /,
    *,
    out: Path,
    method: Literal["default", "agile", "maml", "transfer"] = "default",
    inner: Literal["closed-form", "head", "first-order", "second-order"] | None = None,
    inner_steps: int | None = None,
    ways: int | None = None,
    steps: int | None = None,
    side: int | None = None,
    seed: int = 0,
    files: LabelFiles = LABEL_DEFAULTS,
    reading: ItemOptions = ITEM_DEFAULTS,
) -> None:
    """Train a network on cells of known types, so that it learns a new type from a few labels.

    If it is stopped, the same command carries on where it was. It needs the torch extra.

    Parameters
    ----------
    items
        Multiplex images with --masks, an .npz file of crops, or a folder of images.
    out
        The network, such as cells.safetensors. Give it to other commands as --learner.
    method
        The default, or one from Yuan's talk: agile is its exact form, and maml and transfer are its baselines.
    inner
        How a task is learnt, in place of the method's own way.
    inner_steps
        How many steps a task takes.
    ways
        Train only on tasks of this many types. By default, there are also tasks of one type against the rest.
    steps
        How many meta-steps. By default, 600.
    side
        Crops are resized to this many pixels a side. By default, 16.
    seed
        On a CPU, the same seed gives the same network.
    """
    import numpy as np

    from fewlabels.cli.inputs import label_paths, open_answers, open_items, protect
    from fewlabels.cli.terminal import tell
    from fewlabels.core.answers import Level
    from fewlabels.core.errors import InputError, count, listing
    from fewlabels.core.ratings import Ratings
    from fewlabels.fewshot import AGILE, talk_method
    from fewlabels.fewshot.crops import channels_of
    from fewlabels.raters import fit_evidence

    given = {"inner": inner, "inner_steps": inner_steps, "ways": ways, "steps": steps, "side": side}
    settings: dict = {name: value for name, value in given.items() if value is not None} | {"random_state": seed}
    agile = AGILE(**settings) if method == "default" else talk_method(method, **settings)
    agile.check()
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give the name of a file, such as cells.safetensors.")
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    protect([out], items, reading.meta, files.gold, *label_paths(files))

    cells = open_items(items, reading)
    channels_of(cells)
    answers = open_answers(files, cells, reading.meta)
    if (answers.level == Level.BAG).any():
        raise InputError("These labels are for whole bags, and meta-training needs the type of each cell. Give those.")
    ratings = Ratings.from_answers(answers, cells, kind="categorical")
    if not len(ratings):
        raise InputError(f"There are no labels for {items}. Give the cells' types with --labels.")
    tell(f"Read {ratings}.")
    evidence, types = fit_evidence(ratings), np.full(len(cells), None)
    clear = evidence.belief.max(axis=1) > 0.5
    types[evidence.rows[clear]] = np.array(ratings.scale.classes, object)[evidence.belief[clear].argmax(axis=1)]
    if not clear.all():
        tell(f"Left out {count(int((~clear).sum()), 'cell')} on whose type the raters are split.")

    agile.meta_fit(cells, types, checkpoint=checkpoint).save(out)
    checkpoint.unlink(missing_ok=True)
    learnt = agile.meta_
    if rare := [name for name in ratings.scale.classes if name not in learnt["types"]]:
        tell(f"Left out, with fewer than 2 cells: {listing(rare)}.")
    tell(f"Trained on {count(len(learnt['types']), 'type')} and {count(len(learnt['channels']), 'channel')}.")
    tell(f"Wrote {out}. Give it to suggest, train, compare or new as: --learner {out}")
