"""Writes a small project in the present format, with its labels: python tests/project/kept/make.py

Run it once for each new format number. The projects of earlier formats are never written again.
"""

from pathlib import Path

from fewlabels.project import create_project, import_labels
from fewlabels.project.exporting import write_labels
from fewlabels.project.learning import Snapshot
from fewlabels.project.store import FORMAT
from fewlabels.workbench.desk import Desk
from fewlabels.workbench.queues import next_questions
from fewlabels.workbench.recording import record, undo


def main():
    folder = Path(__file__).with_name(f"format{FORMAT}")
    table = {"id": [f"{n:03}" for n in range(12)], "bag": list("st") * 6, "size": [n * n % 13 for n in range(12)]}
    with create_project(folder / "project", table, ["small", "tumor", "large"]) as project:
        import_labels(project, {"id": ["000", "001"], "label": ["small", "large"], "rater": ["Ann", "Bo"]})
        project.invite("Ann", cost=3)
        project.revoke("Ann")
        desk = Desk(project)
        with desk.reading():
            asked = [question.target for question in next_questions(desk, 0, 5)]
        desk.shown.add(0, asked[:1])
        record(desk, 0, "first", lambda: (dict(zip(asked, [0, 1, 2, None], strict=False)), {}))
        undo(desk, 0, record(desk, 0, None, lambda: ({asked[0]: 2}, {}))["batch"])
        record(desk, 0, None, lambda: ({(0, "001"): 0, (1, "s"): 1}, {}), gold=True)
        project.rename_class("tumor", "tumour")
        project.merge_classes("large", "tumour")
        write_labels(folder / "labels.csv", Snapshot.of(project))


if __name__ == "__main__":
    main()
