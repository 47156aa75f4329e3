"""`fewlabels compare`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from fewlabels.cli.options import ITEM_DEFAULTS, LABEL_DEFAULTS, ItemOptions, LabelFiles


@Parameter(name="*", group=Group("The protocol", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class ProtocolOptions:
    """How methods are tried.

    Parameters
    ----------
    budget
        How many labels each run asks for, starting from none.
    batch
        How many labels it asks for in each round.
    folds
        The data is cut into this many parts, and each is the test in turn.
    repeats
        How many times the data is cut afresh.
    pool
        The most items that a run may choose from.
    audit
        The share of the labels that is drawn at random. It is 0 here, where suggest has 0.2.
    objective
        balanced makes each class count alike, however rare.
    seed
        Decides the folds, and all other chance.
    """

    budget: int = 100
    batch: int = 10
    folds: int = 5
    repeats: int = 4
    pool: int = 3000
    audit: float = 0.0
    objective: Literal["accuracy", "balanced"] = "accuracy"
    seed: int = 0


_PROTOCOL_DEFAULTS = ProtocolOptions()


def compare(
    data: Annotated[list[Path], Parameter(required=True)],
    /,
    *,
    out: Path,
    strategies: str = "auto,uncertainty,pal,coa",
    learners: str = "auto,logistic",
    kind: Literal["categorical", "ordinal"] | None = None,
    jobs: Annotated[int, Parameter(show_default=False)] = -1,
    fresh: bool = False,
    files: LabelFiles = LABEL_DEFAULTS,
    protocol: ProtocolOptions = _PROTOCOL_DEFAULTS,
    reading: ItemOptions = ITEM_DEFAULTS,
) -> None:
    """Find which strategy and learner suit your data, by replaying the labelling of items whose labels you have.

    If it is stopped, the same command carries on where it was.

    Parameters
    ----------
    data
        Tables with a label column; or one table or folder of images, with --labels.
    out
        The folder for curves.csv, wins.csv and report.html.
    strategies
        The strategies to try, as A,B. random is added, as the baseline.
    learners
        The learners to try, as A,B. One may be a file that meta-train wrote.
    kind
        For classes whose names are decimals.
    jobs
        The most processes to use. By default, one a core. The results do not depend on it.
    fresh
        Neither reuse the runs of earlier comparisons, nor keep these.
    """
    from fewlabels.cli.inputs import label_paths, names, open_answers, open_items, protect, tell_news
    from fewlabels.cli.terminal import tell
    from fewlabels.core.errors import InputError, count
    from fewlabels.report import comparison
    from fewlabels.studies.datasets import DataSet, name_of
    from fewlabels.studies.design import Design, methods_of

    # Measuring a folder of images takes a while, so wrong options fail before it.
    methods_of(names(strategies), names(learners))
    Design(**vars(protocol))
    if len(data) > 1 and (files.labels or files.gold):
        raise InputError("--labels and --gold go with one table or folder. Give each table its own label column.")
    comparison.check_out(out)
    protect([out / "curves.csv", out / "wins.csv"], *data, reading.meta, files.gold, *label_paths(files))

    sets, columns = [], [files.labels_column] if files.labels_column else []
    for path in data:
        items = open_items(path, reading)
        sets.append(DataSet.of(name_of(path), items, open_answers(files, items, reading.meta), kind, columns))
        tell_news(items, sets[-1].items)
        for note in sets[-1].notes:
            tell(note)
    settings = dict(vars(protocol))
    seed = settings.pop("seed")
    found = comparison.compare(
        sets, names(strategies), names(learners), **settings, random_state=seed, jobs=jobs, reuse=not fresh, out=out
    )
    for validation in found.validations:
        for note in validation.notes:
            tell(f"{validation.data.name}: {note}")
    if found.reused:
        tell(f"Reused {count(found.reused, 'run')} from an earlier comparison.")
    tell(found.verdict)
    tell(f"Wrote curves.csv, wins.csv and report.html in {out}.")
