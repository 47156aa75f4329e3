"""What a `Child` runs: training, reporting, taking in new files, or exporting."""

import shutil
import sys
import time
from pathlib import Path
from pkgutil import resolve_name

from fewlabels.project import Project, export_project, take_in
from fewlabels.workbench.children import become_child, explain, give_way
from fewlabels.workbench.fits import State

_POLL = 0.1
_FOLLOWERS = {
    "train": ("fewlabels.workbench.trainer:Trainer", 5, 0),
    "report": ("fewlabels.workbench.reporting:Reporter", 8, 20),
}
"""The jobs that follow the log: each one's class, its niceness, and the most seconds that it rests after work."""


def main(job: str, folder: str, out: str = "") -> None:
    """Do one job for the project in a folder."""
    publish = become_child()
    try:
        with Project(folder) as project:
            if job == "intake":
                publish(State("done", take_in(project)))
            elif job == "export":
                export_project(project, results := Path(out, "results"))
                publish(State("done", shutil.make_archive(str(results), "zip", results)))
            else:
                name, niceness, rest = _FOLLOWERS[job]
                give_way(niceness)
                follower = resolve_name(name)(project, publish)
                while True:
                    start = time.monotonic()
                    time.sleep(min(rest, time.monotonic() - start) if follower.step() else _POLL)
    except Exception as error:
        publish(State("failed", explain(error)))


if __name__ == "__main__":
    main(*sys.argv[1:])
