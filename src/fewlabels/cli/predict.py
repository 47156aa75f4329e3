"""`fewlabels predict`."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fewlabels.cli.options import ITEM_DEFAULTS, WORKER_DEFAULTS, ItemOptions, Smooth, WorkerOptions

if TYPE_CHECKING:
    from fewlabels.core.items import Items
    from fewlabels.sources.streams import Stream


def predict(
    model: Path,
    items: Path,
    /,
    *,
    out: Path,
    smooth: Smooth = 0,
    reading: ItemOptions = ITEM_DEFAULTS,
    sharing: WorkerOptions = WORKER_DEFAULTS,
) -> None:
    """Label new items with a trained model.

    Parameters
    ----------
    model
        The model.fewlabels that train wrote.
    items
        A table with the columns that the model trained on, or a folder of images or HDF5 files. A CSV, TSV or
        Parquet file may be larger than memory.
    out
        The table to write, such as predictions.csv or cells.h5ad. Heat maps, GeoJSON, counts and the scores of
        bags' instances go beside it, with names that start alike.
    """
    from fewlabels.cli.inputs import item_arguments, open_model, protect
    from fewlabels.cli.terminal import tell
    from fewlabels.core.answers import Level
    from fewlabels.core.errors import count
    from fewlabels.core.outputs import whole_folder
    from fewlabels.core.workers import workers
    from fewlabels.modelfile.streaming import predicted, stream_for
    from fewlabels.report.map_files import COUNTS, SCORES, MapFiles, earlier_maps
    from fewlabels.report.maps import maps_for
    from fewlabels.sources.anndata import is_h5ad
    from fewlabels.sources.features import write_annotated
    from fewlabels.tables.frames import to_polars
    from fewlabels.tables.spool import Spool
    from fewlabels.tables.write import check_table_path, write_frames

    if not is_h5ad(out):
        check_table_path(out)
    trained, prefix = open_model(model), f"{out.stem}_"
    stale = earlier_maps(out.parent, prefix)
    # A model that learnt from both bags and instances predicts both, if the new items come in bags.
    other = trained.other and trained.other.level.name.lower()
    second = [out.with_name(f"{prefix}by_{other}.csv")] if other else []
    beside = [*second, *(out.with_name(prefix + name) for name in (SCORES, COUNTS))]
    protect([out, *stale, *beside], model, items, reading.meta)
    rows, other_rows, maps, n_unusual = Spool(), Spool(), maps_for(trained, smooth), 0
    with workers(**vars(sharing)):
        stream = stream_for(trained, items, whole=is_h5ad(out), **item_arguments(reading))
        if not is_h5ad(out) and trained.level == Level.ITEM:
            check_table_path(out, stream.rows)
        with closing(predicted(trained, stream, partial(_on_reading, stream, smooth))) as blocks:
            for new, made, unusual in blocks:
                rows.append(trained.table(new, made, unusual))
                maps.add(new, made)
                n_unusual += int(unusual.sum())
                if other and len(new.bag_ids):
                    other_rows.append(to_polars(trained.predictions(new, other).columns()))
    with whole_folder(out.parent, stale) as draft:
        if is_h5ad(out):
            write_annotated(new, draft / out.name, {column.name: column.to_numpy() for column in rows.frame(0)})
        else:
            write_frames(draft / out.name, rows)
        maps.write(files := MapFiles(draft, prefix))
        if other and other_rows.height:
            write_frames(draft / second[0].name, other_rows)
            files.said.append(f"{second[0].name} has {count(other_rows.height, other)}.")
    for line in (f"Wrote {count(rows.height, 'prediction')} to {out}.", *files.said):
        tell(line)
    if n_unusual:
        tell(
            f"Unlike anything in the model's pool: {count(n_unusual, new.noun)} ({n_unusual / rows.height:.1%}), "
            "marked in the column unusual. Check those by eye."
        )


def _on_reading(stream: "Stream", smooth: float, block: "Items") -> None:
    from fewlabels.cli.terminal import tell
    from fewlabels.modelfile.instance_scores import check_smoothing

    for line in stream.said:
        tell(line)
    check_smoothing(smooth, block)
