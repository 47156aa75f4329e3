"""`fewlabels demo`."""

from pathlib import Path

from fewlabels.cli.serve import SERVING_DEFAULTS, Serving, run


def demo(*, out: Path = Path("fewlabels-demo"), serve: bool = False, serving: Serving = SERVING_DEFAULTS) -> None:
    """See it work, offline, on measurements of breast cancer nuclei.

    Parameters
    ----------
    out
        The folder for the report, the model and the data.
    serve
        Label a stained section of colon in the browser instead, and watch the model learn.
    """
    if serve:
        from fewlabels.project.demo import demo_project

        with demo_project(out) as project:
            run(project, serving)
    else:
        _simulate(out)


def _simulate(out: Path) -> None:
    from fewlabels.cli.terminal import tell
    from fewlabels.core.errors import InputError
    from fewlabels.core.outputs import whole_folder
    from fewlabels.report.model_plots import learning_curves
    from fewlabels.report.training import write_training
    from fewlabels.studies.demo import RUNS, run_demo
    from fewlabels.tables import write_table

    if (out / "model.fewlabels").exists() and not (out / "nuclei.csv").exists():
        raise InputError(f"{out} holds a model of yours, which would be lost. Give another --out.")
    with whole_folder(out) as draft:
        tell(f"Benign or malignant? Labelling a pool of breast masses, {RUNS} times over, with the labels hidden.")
        played = run_demo()
        write_table(draft / "nuclei.csv", {column.name: column for column in played.table})
        page = {"saving": played.saving, "comparison": learning_curves(played.curves), "runs": RUNS}
        assessment, _ = write_training(draft, played.loop, smooth=0, template="demo.html", **page)
    tell(played.saving)
    tell(f"The first run's own estimate: {assessment.estimate}")
    tell(f"On the masses that were kept out of its pool, it scored {played.test_accuracy:.1%}.")
    tell(f"Open {out / 'report.html'} in a browser.")
