"""`fewlabels consensus`."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from fewlabels.cli.options import ITEM_DEFAULTS, ItemOptions

if TYPE_CHECKING:
    from fewlabels.core.items import Items
    from fewlabels.raters import Consensus
    from fewlabels.sources.labels_file import Reading

Paths = Annotated[list[Path], Parameter(consume_multiple=True, show_default=False)]


@Parameter(name="*", group=Group("Reading the labels", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class RatingOptions:
    """How to read the labels.

    Parameters
    ----------
    gold
        Files of labels that are known to be right, such as biopsies or a filled-in disputed.csv.
    kind
        By default, labels with decimals are measurements and all others are classes.
    classes
        The classes in order, as A,B. Any other label is then an error.
    positive
        With two classes, the one that you are looking for. By default, the one opposite normal or the like, and
        else the last.
    layout
        long has a row for each label; wide has a column for each rater. By default, whichever fits.
    labels_id_column
        The labels' column of ids, if it is not called id.
    labels_column
        The column of labels, if it is not called label.
    rater_column
        The column of raters, if it is not called rater.
    labels_sheet
        The worksheet that holds the labels.
    """

    gold: Paths = field(default_factory=list)
    kind: Literal["categorical", "ordinal", "continuous"] | None = None
    classes: str | None = None
    positive: str | None = None
    layout: Literal["long", "wide"] | None = None
    labels_id_column: str | None = None
    labels_column: str | None = None
    rater_column: str | None = None
    labels_sheet: str | None = None


_RATING_DEFAULTS = RatingOptions()


def consensus(
    labels: list[Path],
    /,
    *,
    out: Path,
    items: Path | None = None,
    scores: Path | None = None,
    threshold: float | None = None,
    compare: list[str] | None = None,
    method: str = "auto",
    learner: str | None = None,
    priors: Path | None = None,
    seed: int = 0,
    rated: RatingOptions = _RATING_DEFAULTS,
    reading: ItemOptions = ITEM_DEFAULTS,
) -> None:
    """Combine the labels of several raters, and say how good each rater is.

    Parameters
    ----------
    labels
        Tables with the columns id, rater and label, or an id and a column for each rater; and perhaps a group.
    out
        The folder for consensus.csv, raters.csv, disputed.csv and report.html.
    items
        Features: a table or a folder of images. They sharpen the consensus, and give a classifier with its ROC curve.
    scores
        A classifier or a new reader to test, with no need of gold: a table of id and score, p_CLASS or label.
    threshold
        A score above this calls the positive class. By default, 0.5 for probabilities.
    compare
        Two raters to compare, as A,B. The name model stands for --scores, or else the classifier. May be repeated.
    method
        How the labels are combined: auto, majority, dawid-skene, raykar, bwa and more.
    learner
        The name of the learner, with --items.
    priors
        A table of rater; accuracy, or sensitivity and specificity, or sd; and how many ratings that is worth.
    seed
        Decides the folds and the resampling.
    """
    import numpy as np

    from fewlabels.cli.inputs import names, open_items, protect, tell_news
    from fewlabels.cli.terminal import tell
    from fewlabels.core.errors import InputError, count
    from fewlabels.core.outputs import whole_folder
    from fewlabels.raters import Consensus
    from fewlabels.report.rater_study import free_sheet, write_consensus
    from fewlabels.sources import read_items

    pairs = [names(text) or [] for text in compare or ()]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError("--compare takes two names with a comma between them, such as Ann,Bo or Ann,model.")
    if items is None and (learner is not None or (threshold is not None and scores is None)):
        raise InputError(
            "--learner needs --items, and --threshold needs --items or --scores. Add one, or leave it out."
        )
    if (out / "metrics.json").exists():
        raise InputError(f"{out} holds a model's report, which would be lost. Give another --out.")
    protect([out / "consensus.csv", out / "raters.csv"], *labels, *rated.gold, items, scores, priors, reading.meta)

    pool = None if items is None else open_items(items, reading)
    others = [path for path in (*rated.gold, scores, priors, reading.meta) if path is not None]
    read = _read(labels, rated, None if items or reading.meta else reading.group_column, pool, others)
    if pool is None and reading.meta is not None:
        ids = {"id": list(dict.fromkeys(read.answers.id.tolist()))}
        pool = read_items(ids, meta=reading.meta, group_column=reading.group_column)
    settings: dict[str, Any] = {"kind": rated.kind, "classes": names(rated.classes), "positive": rated.positive}
    found = Consensus(method, **settings, learner=learner, priors=priors, random_state=seed).fit(read, pool)
    if pool is not None and found.items_ is not None:
        tell_news(pool, found.items_)
    tell("\n".join(_opening(found)))

    quality, tested = found.quality_, {}
    if found.evidence_.learner is not None and len(found.classes_) > 1:
        if np.isnan(found.out_of_fold()).all():
            tell("The classifier cannot be tested: holding out a group leaves nothing to train on.")
        else:
            tested["Classifier"] = found.scores(None, None if scores else threshold)
    if scores is not None:
        tested[f"Scores in {scores.name}"] = found.scores(scores, threshold)
    model = next(reversed(tested.values()), None)
    comparisons = [quality.compare(first, second, model) for first, second in pairs]
    tests = {name: quality.evaluate(each) for name, each in tested.items()}
    sheet = free_sheet(out)
    earlier_model = [out / "model.fewlabels"] * (out / "consensus.csv").exists()
    with whole_folder(out, earlier_model) as draft:
        disputed = write_consensus(draft, found, tests, comparisons, sheet)
        if found.evidence_.learner is not None:
            _save_model(draft / "model.fewlabels", found, None if scores else threshold)
        written = ", ".join(sorted(path.name for path in draft.iterdir()))
    for line in (
        found.agreement_,
        *_warnings(found),
        *(f"{name}. {test}" for name, test in tests.items()),
        *comparisons,
    ):
        tell(line)
    if disputed:
        tell(f"To adjudicate: {count(disputed, 'item')}, ranked in {sheet}. Fill in its labels, and give it to --gold.")
    tell(f"Wrote {written} in {out}.")


def _read(
    labels: list[Path], rated: RatingOptions, group_column: str | None, pool: "Items | None", others: list[Path]
) -> "Reading":
    from fewlabels.cli.inputs import label_paths
    from fewlabels.cli.options import LabelFiles
    from fewlabels.cli.terminal import tell
    from fewlabels.core.answers import Answers
    from fewlabels.sources.answers import read_answers, read_labels
    from fewlabels.tables import read_table

    sources: list[Any] = labels
    if group_column is not None:
        tables = [read_table(path, sheet=rated.labels_sheet) for path in label_paths(LabelFiles(labels=labels))]
        sources = [table.frame.rename({table.require(group_column, "--group-column"): "group"}) for table in tables]
    columns: dict[str, Any] = {
        "id_column": rated.labels_id_column,
        "label_column": rated.labels_column,
        "sheet": rated.labels_sheet,
    }
    columns |= {"rater_column": rated.rater_column, "layout": rated.layout}
    read = read_labels(sources, items=pool, besides=others, **columns)
    for note in read.notes:
        tell(note)
    return replace(read, answers=Answers.joined([read.answers, read_answers(rated.gold, items=pool, gold=True)]))


def _opening(found: "Consensus") -> list[str]:
    """What was read, and how it was taken."""
    from fewlabels.core.errors import count, listing

    lines = [f"Read {found.ratings_}. Kind: {found.kind_}. Method: {found.method_}."]
    quality, study = found.quality_, found.quality_.study
    if quality.positive is not None and found.positive is None:
        positive = listing([found.classes_[quality.positive]])
        lines.append(f"The positive class is {positive}. For the other, use --positive.")
    if gold := int(study.has_gold.sum()):
        lines.append(f"Gold: {count(gold, 'item')}, {(study.opinions[study.has_gold] > 0).sum():,} of them rated too.")
    if idle := [quality.names[j] for j in study.stated if not quality.given[j]]:
        lines.append(f"With a prior but no ratings: {listing(idle)}.")
    if len(found.unrated_):
        lines.append(
            f"Unrated, and left with no label: {count(len(found.unrated_), 'item')} ({listing(found.unrated_, 3)})."
        )
    if found.ties_.any():
        lines.append(f"Tied between classes: {count(int(found.ties_.sum()), 'item')}, marked in the column tie.")
    return lines


def _warnings(found: "Consensus") -> list[str]:
    """What stands out among the raters."""
    from fewlabels.core.errors import listing

    quality, lines = found.quality_, []
    if not quality.study.checked()[2]:
        lines.append(quality.assumes)
    for verdict, text in {"opposite": "Answering the opposite", "guessing": "No better than guessing"}.items():
        if not quality.measured and len(named := quality.columns["rater"][quality.columns["verdict"] == verdict]):
            lines.append(f"{text}: {listing(named)}.")
    return lines


def _save_model(path: Path, found: "Consensus", threshold: float | None) -> None:
    from fewlabels.assessment.outside import Seen
    from fewlabels.core.decision import Goal
    from fewlabels.modelfile.familiarity import Familiarity
    from fewlabels.modelfile.model import Model

    items, evidence, scale, positive = found.items_, found.evidence_, found.ratings_.scale, found.quality_.positive
    assert items is not None
    assert evidence.learner is not None
    goal = Goal(positive=None if positive is None else scale.classes[positive], threshold=threshold)
    weights, familiarity = (
        goal.weights(scale, lambda: evidence.belief.mean(axis=0)),
        Familiarity.of(items, found.random_state),
    )
    Model(items.recipe, scale, evidence.learner, goal, weights, familiarity, Seen.of(items, evidence.rows)).save(path)
