"""`fewlabels predict`."""

from pathlib import Path

from fewlabels.cli.options import ITEM_DEFAULTS, ItemOptions, Smooth


def predict(
    model: Path, items: Path, /, *, out: Path, smooth: Smooth = 0, reading: ItemOptions = ITEM_DEFAULTS
) -> None:
    """Label new items with a trained model.

    Parameters
    ----------
    model
        The model.fewlabels that train wrote.
    items
        A table with the columns that the model trained on, or a folder of images or HDF5 files.
    out
        The table to write, such as predictions.csv or cells.h5ad. Heat maps, GeoJSON, counts and the scores of
        bags' instances go beside it, with names that start alike.
    """
    import numpy as np

    from fewlabels.cli.inputs import open_items, open_model, protect
    from fewlabels.cli.terminal import tell
    from fewlabels.core.errors import count
    from fewlabels.core.outputs import whole_folder
    from fewlabels.modelfile.instance_scores import check_smoothing
    from fewlabels.report.map_files import COUNTS, SCORES, earlier_maps
    from fewlabels.report.maps import write_maps
    from fewlabels.sources.anndata import is_h5ad
    from fewlabels.sources.features import write_annotated
    from fewlabels.tables import check_table_path, write_table

    if not is_h5ad(out):
        check_table_path(out)
    trained, prefix = open_model(model), f"{out.stem}_"
    stale = earlier_maps(out.parent, prefix)
    # A model that learnt from both bags and instances predicts both, if the new items come in bags.
    second = [] if trained.other is None else [out.with_name(f"{prefix}by_{trained.other.level.name.lower()}.csv")]
    beside = [*second, *(out.with_name(prefix + name) for name in (SCORES, COUNTS))]
    protect([out, *stale, *beside], model, items, reading.meta)
    new = open_items(items, reading, trained.recipe)
    check_smoothing(smooth, new)
    unusual, made = trained.unusual(new), trained.predictions(new)
    with whole_folder(out.parent, stale) as draft:
        columns = {**trained.columns(new, made), "unusual": np.where(unusual, "yes", "no")}
        if is_h5ad(out):
            write_annotated(new, draft / out.name, columns)
        else:
            write_table(draft / out.name, columns)
        instances = write_maps(draft, trained, new, made, smooth=smooth, prefix=prefix)
        if trained.other is not None and len(new.bag_ids):
            more = trained.predictions(new, trained.other.level)
            write_table(draft / second[0].name, more.columns())
            instances.said.append(f"{second[0].name} has {count(len(more.ids), trained.other.level.name.lower())}.")
    for line in (f"Wrote {count(len(new), 'prediction')} to {out}.", *instances.said):
        tell(line)
    if unusual.any():
        tell(
            f"Unlike anything in the model's pool: {count(int(unusual.sum()), new.noun)} ({unusual.mean():.1%}), "
            "marked in the column unusual. Check those by eye."
        )
