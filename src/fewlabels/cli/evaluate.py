"""`fewlabels evaluate`."""

from pathlib import Path

from fewlabels.cli.options import ITEM_DEFAULTS, LABEL_DEFAULTS, ItemOptions, LabelFiles, Smooth


def evaluate(
    model: Path,
    items: Path,
    /,
    *,
    out: Path,
    smooth: Smooth = 0,
    files: LabelFiles = LABEL_DEFAULTS,
    reading: ItemOptions = ITEM_DEFAULTS,
) -> None:
    """Test a trained model on an outside test set.

    Parameters
    ----------
    model
        The model.fewlabels that train wrote.
    items
        The test items: a table, or a folder of images or HDF5 files. Any that the model trained on are left out.
    out
        The folder for predictions.csv, metrics.json and report.html.
    """
    from fewlabels.assessment.outside import assess_outside
    from fewlabels.cli.inputs import label_paths, open_answers, open_items, open_model, protect, tell_news
    from fewlabels.cli.terminal import tell
    from fewlabels.core.errors import InputError
    from fewlabels.core.outputs import whole_folder
    from fewlabels.modelfile.instance_scores import check_smoothing
    from fewlabels.report.map_files import COUNTS, SCORES, earlier_maps
    from fewlabels.report.maps import write_maps
    from fewlabels.report.model import write_assessment
    from fewlabels.sources import describe
    from fewlabels.tables import write_table

    trained, stale = open_model(model), earlier_maps(out)
    outputs = [out / "predictions.csv", *stale, out / SCORES, out / COUNTS]
    protect(outputs, items, reading.meta, files.gold, *label_paths(files))
    if (out / "model.fewlabels").exists():
        raise InputError(f"{out} holds a model, whose own report would be lost. Give another --out.")
    read = open_items(items, reading, trained.recipe)
    check_smoothing(smooth, read)
    test, answers = trained.test_set(read, open_answers(files, read, reading.meta))
    tell_news(read, test)
    made = trained.predictions(test)
    assessment = assess_outside(test, answers, made, trained.seen)
    with whole_folder(out, stale) as draft:
        unusual = ["yes" if odd else "no" for odd in trained.unusual(test)]
        write_table(draft / "predictions.csv", {**trained.columns(test, made), "unusual": unusual})
        instances = write_maps(draft, trained, test, made, smooth=smooth)
        facts = {"Model": f"{model.name}: {trained.scale}", f"{test.noun.title()}s": describe(test)}
        write_assessment(draft, assessment, test, trained.goal, facts, instances=instances)
    tell(assessment.estimate)
    tell(f"Wrote predictions.csv, metrics.json and report.html in {out}.")
    for line in instances.said:
        tell(line)
