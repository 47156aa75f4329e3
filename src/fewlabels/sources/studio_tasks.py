"""The tasks in a Label Studio export, in its full JSON or in JSON-MIN."""

from dataclasses import dataclass
from typing import Any

_OWN = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}
_USUAL = ("choice", "choices", "label", "labels", "class", "sentiment")


@dataclass(frozen=True)
class Task:
    """One annotation of a task. `results` has, by the name of each control, a list of its values."""

    number: int
    data: dict[str, Any]
    rater: str | None
    results: dict[str, list[dict[str, Any]]]
    skipped: bool = False
    gold: bool = False
    hinted: bool = False


def is_label_studio(contents: Any) -> bool:
    """Whether parsed JSON holds tasks."""
    tasks = contents if isinstance(contents, list) else [contents]
    return any(isinstance(task, dict) and (_is_full(task) or "annotation_id" in task) for task in tasks)


def _is_full(task: dict[str, Any]) -> bool:
    return isinstance(task.get("data"), dict) and ("annotations" in task or "completions" in task)


def annotations_in(contents: Any, control: str | None) -> list[Task]:
    """What people did. A model's predictions and unfinished drafts are left out.

    >>> annotations_in([{"image": "a.png", "choice": "cat", "annotator": 2, "annotation_id": 1}], None)[0].results
    {'choice': [{'choices': ['cat']}]}
    """
    found = []
    for number, task in enumerate(contents if isinstance(contents, list) else [contents], start=1):
        if _is_full(task):
            found += [_full(number, task, each) for each in task.get("annotations") or task.get("completions") or ()]
        elif task.get("annotation_id") is not None:
            found.append(_flat(number, task, control))
    return found


def _full(number: int, task: dict[str, Any], annotation: dict[str, Any]) -> Task:
    results: dict[str, list[dict[str, Any]]] = {}
    for result in annotation.get("result") or ():
        if classes_in(value := result.get("value") or {}):
            results.setdefault(str(result.get("from_name")), []).append(value)
    origins = [str(result.get("origin")) for result in annotation.get("result") or ()]
    return Task(
        number,
        task["data"],
        _rater(annotation.get("completed_by")),
        results,
        skipped=bool(annotation.get("was_cancelled")),
        gold=bool(annotation.get("ground_truth")),
        hinted=bool(annotation.get("parent_prediction")) or any(origin.startswith("prediction") for origin in origins),
    )


def _flat(number: int, task: dict[str, Any], control: str | None) -> Task:
    """JSON-MIN mixes the data with the answers, so only a field's name can tell them apart."""
    name = control or next((name for name in _USUAL if name in task), None)
    said = task.get(name) if name else None
    values = said if isinstance(said, list) else [said] if isinstance(said, dict) else [{"choices": [said]}]
    values = [value if isinstance(value, dict) else {"choices": [value]} for value in values]
    # Its `id` is the task's own number, and no item's.
    data = {key: value for key, value in task.items() if key not in _OWN and key != name}
    return Task(number, data, _rater(task.get("annotator")), {} if said is None else {str(name): values})


def _rater(who: Any) -> str | None:
    who = who.get("email") or who.get("id") if isinstance(who, dict) else who
    return None if who in (None, "") else f"annotator {who}" if isinstance(who, int) else str(who)


def classes_in(value: dict[str, Any]) -> list[str]:
    """The classes in one value: a choice, the leaf of a taxonomy, a rating, or a region's label."""
    if "rating" in value:
        return [str(value["rating"])]
    if "taxonomy" in value:
        return [str(path[-1]) for path in value["taxonomy"]]
    return [str(name) for key in value if key == "choices" or key.endswith("labels") for name in value[key]]
