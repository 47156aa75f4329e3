"""`fewlabels compare`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from fewlabels.cli.options import ITEM_DEFAULTS, LABEL_DEFAULTS, WORKER_DEFAULTS, ItemOptions, LabelFiles, WorkerOptions


@Parameter(name="*", group=Group("The protocol", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class ProtocolOptions:
    """How methods are tried.

    Parameters
    ----------
    budget
        How many labels each run asks for, starting from none: by default 100. For a team it is a cost, by default
        that of 300 of the cheapest labels.
    batch
        How many labels it asks for in each round: by default 10, and for a team a tenth of the budget.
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

    budget: int | None = None
    batch: int | None = None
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
    strategies: str | None = None,
    learners: str | None = None,
    raters: str | None = None,
    accuracies: str | None = None,
    replay: bool = False,
    kind: Literal["categorical", "ordinal"] | None = None,
    fresh: bool = False,
    files: LabelFiles = LABEL_DEFAULTS,
    protocol: ProtocolOptions = _PROTOCOL_DEFAULTS,
    reading: ItemOptions = ITEM_DEFAULTS,
    sharing: WorkerOptions = WORKER_DEFAULTS,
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
        The strategies to try, as A,B: by default auto,uncertainty,pal,coa. random is added, as the baseline.
    learners
        The learners to try, as A,B: by default auto,logistic. One may be the file that meta-train wrote.
    raters
        A team with its costs, as Ann=10,Bo=1 or a table of rater and cost. Planning is then compared with the usual
        ways to use the team, by cost.
    accuracies
        How often each of the team is right, as Ann=0.95,Bo=0.75, to simulate them.
    replay
        Use the raters' real ratings in --labels. With no --raters, each costs 1.
    kind
        For classes whose names are decimals.
    fresh
        Neither reuse the runs of earlier comparisons, nor keep these.
    """
    from fewlabels.cli.inputs import label_paths, names, open_answers, open_items, protect, tell_news
    from fewlabels.cli.raters import read_accuracies, read_raters
    from fewlabels.cli.terminal import tell
    from fewlabels.core.errors import InputError, count
    from fewlabels.core.workers import workers
    from fewlabels.report import comparison
    from fewlabels.studies.datasets import DataSet, name_of
    from fewlabels.studies.design import Design, methods_of
    from fewlabels.studies.teams import Raters

    # Measuring a folder of images takes a while, so wrong options fail before it.
    methods_of("auto" if strategies is None else names(strategies), "auto" if learners is None else names(learners))
    team: dict[str, Any] = {"costs": read_raters(raters), "accuracies": read_accuracies(accuracies), "replay": replay}
    Design.of(**vars(protocol), raters=Raters.of(**team))
    if len(data) > 1 and (files.labels or files.gold):
        raise InputError("--labels and --gold go with one table or folder. Give each table its own label column.")
    comparison.check_out(out)
    protect([out / "curves.csv", out / "wins.csv"], *data, reading.meta, files.gold, *label_paths(files))

    sets, columns = [], [files.columns.labels_column] if files.columns.labels_column else []
    settings = vars(protocol) | team
    settings["random_state"] = settings.pop("seed")
    with workers(**vars(sharing)):
        for path in data:
            items = open_items(path, reading)
            sets.append(DataSet.of(name_of(path), items, open_answers(files, items, reading.meta), kind, columns))
            tell(f"Read {sets[-1].ratings}.")
            tell_news(items, sets[-1].items)
            for note in sets[-1].notes:
                tell(note)
        found = comparison.compare(sets, names(strategies), names(learners), **settings, reuse=not fresh, out=out)
    if sharing.scheduler and not found.shared:
        tell("The runs were played on this machine, since they read pixels or large bags on demand.")
    for validation in found.validations:
        for note in validation.notes:
            tell(f"{validation.data.name}: {note}")
    if found.reused:
        tell(f"Reused {count(found.reused, 'run')} from an earlier comparison.")
    tell(found.verdict)
    tell(f"Wrote curves.csv, wins.csv and report.html in {out}.")
