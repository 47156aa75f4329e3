"""`fewlabels consensus`."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from fewlabels.cli.options import COLUMN_DEFAULTS, ITEM_DEFAULTS, ItemOptions, LabelColumns

if TYPE_CHECKING:
    from fewlabels.core.items import Items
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
    """

    gold: Paths = field(default_factory=list)
    kind: Literal["categorical", "ordinal", "continuous"] | None = None
    classes: str | None = None
    positive: str | None = None
    columns: LabelColumns = COLUMN_DEFAULTS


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
    from fewlabels.cli.inputs import names, open_items, protect, tell_news
    from fewlabels.cli.terminal import tell
    from fewlabels.core.errors import InputError, count
    from fewlabels.core.outputs import whole_folder
    from fewlabels.raters import Consensus
    from fewlabels.report.rater_findings import Findings, opening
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
    tell("\n".join(opening(found)))

    findings = Findings.of(found, scores, threshold, pairs)
    sheet = free_sheet(out)
    earlier_model = [out / "model.fewlabels"] * (out / "consensus.csv").exists()
    with whole_folder(out, earlier_model) as draft:
        disputed = write_consensus(draft, found, findings.tests, findings.comparisons, sheet)
        if found.evidence_.learner is not None:
            from fewlabels.modelfile.from_consensus import consensus_model

            consensus_model(found, None if scores else threshold).save(draft / "model.fewlabels")
        written = ", ".join(sorted(path.name for path in draft.iterdir()))
    tell("\n".join(findings.sentences()))
    if disputed:
        tell(f"To adjudicate: {count(disputed, 'item')}, ranked in {sheet}. Fill in its labels, and give it to --gold.")
    tell(f"Wrote {written} in {out}.")


def _read(
    labels: list[Path], rated: RatingOptions, group_column: str | None, pool: "Items | None", others: list[Path]
) -> "Reading":
    from fewlabels.cli.terminal import tell
    from fewlabels.core.answers import Answers
    from fewlabels.sources.answers import read_answers, read_labels

    read = read_labels(labels, items=pool, besides=others, group_column=group_column, **rated.columns.keywords())
    for note in read.notes:
        tell(note)
    return replace(read, answers=Answers.joined([read.answers, read_answers(rated.gold, items=pool, gold=True)]))
