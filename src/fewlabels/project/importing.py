"""Labels from files into a project."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fewlabels.core.answers import Answers
from fewlabels.core.errors import InputError, count
from fewlabels.core.ids import id_key
from fewlabels.core.items import Items
from fewlabels.core.ratings import rater_key
from fewlabels.core.scale import code_labels
from fewlabels.project.classes import SKIP
from fewlabels.project.folder import Project
from fewlabels.project.labels import Label
from fewlabels.project.learning import Snapshot
from fewlabels.project.log import Log
from fewlabels.project.names import checked_name
from fewlabels.project.people import OWNER


@dataclass
class Imported:
    """How many labels were `taken`, how many were `known` already, and how many differ from their rater's own."""

    taken: int = 0
    known: int = 0
    differing: int = 0
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        known = f" The project had {self.known:,} more of them already." * bool(self.known)
        differing = (
            f" {self.differing:,} differ from what the same rater said before: both count, and the owner can settle "
            "them in the review queue."
        ) * bool(self.differing)
        return f"Imported {count(self.taken, 'label')}.{known}{differing}"


def import_labels(project: Project, source: Any, *, rater: str | None = None, **options: Any) -> Imported:
    """Add labels to the log: all of them, or none if one is refused. What the project has had is not taken again.

    Parameters
    ----------
    project : Project
    source, **options
        As for `read_answers`: labels files, QuPath's GeoJSON or Label Studio's JSON.
    rater : str, optional
        Whose the labels with no rater are. By default, the owner's.

    Examples
    --------
    >>> from fewlabels.project import create_project
    >>> with create_project(getfixture("tmp_path") / "study", {"id": ["a", "b"], "size": [1, 2]}) as project:
    ...     [import_labels(project, {"id": ["a", "b"], "label": ["x", "y"]}).taken for _ in range(2)]
    [2, 0]
    """
    from fewlabels.sources.answers import read_labels
    from fewlabels.sources.levels import with_levels

    read = read_labels(source, items=project.items, **options)
    answers, classes = _coded(project, with_levels(project.items, read.answers))
    log = project.log
    with log.writing():
        if classes and log.classes.names:
            raise InputError("The project has been given classes meanwhile. Try again.")
        if classes:
            log.append("classes", names=log.classes.fresh(classes))
        number = {name: at for at, name in enumerate(classes)}
        number |= {name: log.classes.answer(name) for name in set(answers.label.tolist()) - set(number)}
        labels, result = _unknown(log, _labels(answers, number, _raters(log, answers, rater)))
        if labels:
            log.append_labels(log.append("import", files=sorted(map(str, set(answers.file.tolist())))), labels)
    raters, used = set(answers.rater.tolist()), {number[name] for name in answers.label.tolist()} - {None}
    what = f"{count(len(answers), 'answer')} from {count(len(raters), 'rater')}"
    return replace(result, notes=[f"Read {what}, in {count(len(used), 'class', 'classes')}.", *read.notes])


def import_own_labels(project: Project, items: Items) -> None:
    """Add those of the items' own label column."""
    if items.labels is not None:
        import_labels(project, items.labels)


def _coded(project: Project, answers: Answers) -> tuple[Answers, list[str]]:
    """The answers less the blanks, once they are checked, and their classes if the project has none yet."""
    now = Snapshot.of(project)
    today = {label: label for label in set(answers.label.tolist())}
    for label in today:
        with suppress(InputError):  # coding names the row
            today[label] = project.log.classes.name(project.log.classes.number(label))
    spelt = np.fromiter((today.get(label) for label in answers.label.tolist()), object, len(answers))
    coded = code_labels(spelt, answers.where, list(now.classes.values()) or None, now.settings["model"].get("kind"))
    if coded.scale.kind == "continuous" or (len(coded.scale.classes) == 1 and not now.classes):
        raise InputError(f"The labels are {coded.scale}, and a project needs two or more. Give them with --classes.")
    names = [" ".join(id_key(name).split()) for name in coded.scale.classes]
    spelt[coded.answered], spelt[coded.skipped] = np.array(names, object)[coded.values.astype(np.intp)], SKIP
    answers = replace(answers, label=spelt)[coded.answered | coded.skipped]
    now.check(answers)
    return answers, [] if now.classes else names


def _raters(log: Log, answers: Answers, default: str | None) -> list[int]:
    """The number of each answer's rater. New ones join the log."""
    names = [id_key(name) or default or log.people.all[OWNER].name for name in answers.rater.tolist()]
    added: dict[str, int] = {}
    numbers = {}
    for name in dict.fromkeys(names):
        plain = checked_name(name, "rater")
        if (known := log.people.find(plain)) is None and rater_key(plain) not in added:
            added[rater_key(plain)] = len(log.people.all) + len(added)
            log.append("rater", name=plain)
        numbers[name] = known.number if known else added[rater_key(plain)]
    return [numbers[name] for name in names]


def _labels(answers: Answers, classes: dict[str, Any], raters: list[int]) -> list[Label]:
    ids, numbers = map(id_key, answers.id.tolist()), map(classes.get, answers.label.tolist())
    how = (column.tolist() for column in (answers.selected, answers.weight, answers.hinted, answers.gold))
    groups = (id_key(group) or None for group in answers.group.tolist())
    return list(map(Label, raters, answers.level.tolist(), ids, numbers, *how, groups))


def _unknown(log: Log, labels: list[Label]) -> tuple[list[Label], Imported]:
    """Those that the log has not had. One that has since been corrected does not come back."""

    def said(label: Label) -> tuple[Any, ...]:
        now = log.classes.now
        return (
            label.target,
            label.rater,
            bool(label.gold),
            now[label.label] if now and label.label is not None else None,
        )

    had = Counter(said(label) for target in {label.target for label in labels} for label in log.labels.ever(target))
    new, differing = [], 0
    for label in labels:
        had[said(label)] -= 1
        if had[said(label)] < 0:
            new.append(label)
            own = log.labels.own[label.rater].get(label.target)
            differing += bool(
                own and not label.gold and None not in (own.label, label.label) and said(own) != said(label)
            )
    return new, Imported(len(new), len(labels) - len(new), differing)
