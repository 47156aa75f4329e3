"""What a `Child` runs: training, taking in new files, or exporting."""

import shutil
import sys
from pathlib import Path

from fewlabels.workbench.children import become_child, explain, give_way
from fewlabels.workbench.fits import State


def main(job: str, folder: str, out: str = "") -> None:
    """Do one job for the project in a folder."""
    if job == "train":
        give_way()
    publish = become_child()
    from fewlabels.project import Project, export_project, take_in

    try:
        with Project(folder) as project:
            if job == "train":
                from fewlabels.workbench.trainer import Trainer

                Trainer(project, publish).run()
            elif job == "intake":
                publish(State("done", take_in(project)))
            else:
                export_project(project, results := Path(out, "results"))
                publish(State("done", shutil.make_archive(str(results), "zip", results)))
    except Exception as error:
        publish(State("failed", explain(error)))


if __name__ == "__main__":
    main(*sys.argv[1:])
