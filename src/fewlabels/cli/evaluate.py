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
    from fewlabels.core.errors import InputError, count
    from fewlabels.core.outputs import whole_folder
    from fewlabels.modelfile.instance_scores import check_smoothing
    from fewlabels.report.map_files import COUNTS, SCORES
    from fewlabels.report.maps import write_maps
    from fewlabels.report.model import write_assessment
    from fewlabels.report.training import earlier_results, level_folder
    from fewlabels.sources import describe
    from fewlabels.tables.write import write_frames

    trained, stale = open_model(model), earlier_results(out)
    outputs = [out / "predictions.csv", *stale, out / SCORES, out / COUNTS]
    protect(outputs, items, reading.meta, files.gold, *label_paths(files))
    if (out / "model.fewlabels").exists():
        raise InputError(f"{out} holds a model, whose own report would be lost. Give another --out.")
    read = open_items(items, reading, trained.recipe)
    check_smoothing(smooth, read)
    labels, said = open_answers(files, read, reading.meta), []
    with whole_folder(out, stale) as draft:
        for second, tested in enumerate(trained.tested_by(read, labels)):
            test, answers = tested.test_set(read, labels)
            if not second:
                tell_news(read, test)
            made = tested.predictions(test)
            tell(f"Read {count(len(answers), 'label')}. The model has {tested.scale}.")
            assessment = assess_outside(test, answers, made, tested.seen)
            folder, shown = (level_folder(each, tested.level) if second else each for each in (draft, out))
            folder.mkdir(exist_ok=True)
            write_frames(folder / "predictions.csv", [tested.table(test, made, tested.unusual(test))])
            instances = write_maps(folder, tested, test, made, smooth=smooth * (test.instances is not None))
            facts = {"Model": f"{model.name}: {tested.scale}", f"{test.noun.title()}s": describe(test)}
            write_assessment(folder, assessment, test, tested.goal, facts, instances=instances)
            wrote = f"Wrote predictions.csv, metrics.json and report.html in {shown}."
            said += [str(assessment.estimate), wrote, *instances.said]
    for line in said:
        tell(line)
