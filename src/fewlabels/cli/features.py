"""`fewlabels features`."""

from pathlib import Path

from fewlabels.cli.options import ITEM_DEFAULTS, WORKER_DEFAULTS, ItemOptions, WorkerOptions


def features(
    items: Path, /, *, out: Path, reading: ItemOptions = ITEM_DEFAULTS, sharing: WorkerOptions = WORKER_DEFAULTS
) -> None:
    """Write the items' features as a table, which every command takes in their place.

    Parameters
    ----------
    items
        A folder of images, slides with --tile, multiplex images with --masks, or a table.
    out
        The table to write. Only Parquet and AnnData (.h5ad) remember how the features were made, for predicting
        on raw images.
    """
    from fewlabels.cli.inputs import announce, item_arguments, protect
    from fewlabels.cli.terminal import tell
    from fewlabels.core.workers import workers
    from fewlabels.sources import write_features

    protect([out], items, reading.meta, reading.channels)
    with workers(**vars(sharing)):
        announce(write_features(items, out, **item_arguments(reading)))
    tell(f"Wrote {out}.")
