"""`fewlabels suggest`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from fewlabels.cli.options import (
    ITEM_DEFAULTS,
    LABEL_DEFAULTS,
    MODEL_DEFAULTS,
    USUAL_QUESTIONS,
    ItemOptions,
    LabelFiles,
    ModelOptions,
)


def suggest(
    items: Path,
    /,
    *,
    out: Path,
    n: Annotated[int | None, Parameter(name=["-n", "--number"])] = None,
    raters: str | None = None,
    budget: float | None = None,
    available: Path | None = None,
    each: int | None = None,
    strategy: str = "auto",
    find: str | None = None,
    audit: float = 0.2,
    files: LabelFiles = LABEL_DEFAULTS,
    model: ModelOptions = MODEL_DEFAULTS,
    reading: ItemOptions = ITEM_DEFAULTS,
) -> None:
    """Choose the items to label next, and write them as a sheet to fill in.

    Parameters
    ----------
    items
        A table, a folder of images or of HDF5 files, slides with --tile, or multiplex images with --masks.
    out
        The sheet, such as round1.xlsx or round1.csv. One with answers in it is never overwritten. With
        --raters, each gets a sheet of their own, such as round1-Ann.xlsx.
    n
        How many questions: by default 20, or as many as --budget buys.
    raters
        A team with its costs, as Ann=10,Bo=1, or a table of rater and cost. Ann:bag=10,Ann:item=2 gives a cost for
        each level. Each question then goes to whoever adds most for the cost, and may be a second opinion.
    budget
        The most that the team's questions may cost.
    available
        A table of id and rater, with the only questions that may be asked.
    each
        The most questions for any one rater.
    strategy
        How to choose, such as margin, pal, coa or random. A wrong name lists them all.
    find
        Hunt for members of this class, in place of the strategy.
    audit
        The share of the items that is drawn at random, to measure accuracy.
    """
    from fewlabels.active.strategies import STRATEGIES
    from fewlabels.cli.inputs import label_paths, open_loop, protect
    from fewlabels.cli.terminal import tell
    from fewlabels.core.answers import Selected
    from fewlabels.core.errors import InputError, count, listing
    from fewlabels.sources import check_sheet_is_free, write_sheet

    team = raters is not None or available is not None
    if not team and (budget is not None or each is not None):
        raise InputError("--budget and --each are for a team. Name it, as in --raters Ann=10,Bo=1.")
    if n is not None and n < 1:
        raise InputError(f"-n is {n}. Ask for at least 1 item.")
    if find is not None and strategy not in ("auto", "hunt"):
        raise InputError("--find is a strategy of its own. Leave out --strategy or --find.")
    request = None
    if team:
        from fewlabels.cli.team_request import TeamRequest

        request = TeamRequest(out, raters, available, n, budget, each)
    paths = request.paths if request else [out]
    for path in paths:
        check_sheet_is_free(path)
    protect(paths, items, reading.meta, *label_paths(files))
    chooser = STRATEGIES.checked(strategy) if find is None else STRATEGIES["hunt"](wanted=find)
    loop = open_loop(items, reading, files, model, strategy=chooser, audit=audit)
    if request:
        request.write(loop, strict=model.classes is not None)
        return
    asked = loop.questions(USUAL_QUESTIONS if n is None else n)
    classes = loop.ratings.scale.classes
    write_sheet(out, loop.items, asked.rows, asked.selected, asked.weights, classes, strict=model.classes is not None)
    if not len(asked.rows):
        tell(f"Every {loop.items.noun} is labelled or skipped, so {out} is empty. Next: fewlabels train.")
        return
    if find is not None and classes and find not in loop.ratings.scale:
        tell(f"No label so far is {find!r}, only {listing(classes)}. Until one is, the hunt asks about unusual items.")
    for name, value in asked.notes.items():
        tell(f"{name.replace('_', ' ').capitalize()}: {value:,.6g}")
    audits = int((asked.selected == Selected.AUDIT).sum())
    wrote = count(len(asked.rows), loop.items.noun)
    tell(f"Wrote {wrote} to {out}, {audits:,} of them drawn at random to measure accuracy.")
    tell("Fill in the label column, with ? where you cannot tell. Then give every sheet so far to --labels.")
