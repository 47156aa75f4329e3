"""`fewlabels train`."""

from pathlib import Path

from fewlabels.cli.options import (
    ITEM_DEFAULTS,
    LABEL_DEFAULTS,
    MODEL_DEFAULTS,
    ItemOptions,
    LabelFiles,
    ModelOptions,
    Smooth,
)


def train(
    items: Path,
    /,
    *,
    out: Path,
    smooth: Smooth = 0,
    files: LabelFiles = LABEL_DEFAULTS,
    model: ModelOptions = MODEL_DEFAULTS,
    reading: ItemOptions = ITEM_DEFAULTS,
) -> None:
    """Train on the labels so far, and say how good the model is.

    Parameters
    ----------
    items
        A table, a folder of images or of HDF5 files, slides with --tile, or multiplex images with --masks.
    out
        The folder for model.fewlabels, predictions.csv, metrics.json and report.html. Tiles and cells also get
        heat maps, GeoJSON for QuPath and counts.csv; bags get instances.csv. With labels of both
        bags and tiles, by_item or by_bag has the second level.
    """
    from fewlabels.cli.inputs import label_paths, open_loop, protect
    from fewlabels.cli.terminal import tell
    from fewlabels.core.errors import InputError, count
    from fewlabels.core.outputs import check_writable, whole_folder
    from fewlabels.modelfile.instance_scores import check_smoothing
    from fewlabels.report.training import earlier_results, planned_results, write_training

    check_writable(out)
    loop = open_loop(items, reading, files, model)
    stale = earlier_results(out)
    if not loop.levels:
        where = ", ".join(map(str, files.labels or [items]))
        raise InputError(f"There are no labels in {where}. Fill in a sheet from suggest, and give it to --labels.")
    check_smoothing(smooth, loop.items)
    protect([*stale, *planned_results(out, loop)], items, reading.meta, files.gold, *label_paths(files))
    with whole_folder(out, stale) as draft:
        assessment, said = write_training(draft, loop, smooth)
        written = sorted(path.name for path in draft.iterdir())
        stale += earlier_results(out)  # another command may have written there meanwhile
    tell(assessment.estimate)
    if model.objective == "balanced" and assessment.balanced_accuracy is not None:
        tell(f"Balanced accuracy, the mean sensitivity of the classes tested: {assessment.balanced_accuracy:.1%}.")
    tell(assessment.advice)
    if assessment.suspects:
        tell(f"Worth a second look: {count(len(assessment.suspects), 'label')}, listed in the report.")
    tell(f"Wrote {', '.join(written)} in {out}.")
    for line in said:
        tell(line)
