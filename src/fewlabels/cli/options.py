"""The options that several commands share."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

_IMAGES = Parameter(group=Group("Slides, cells and image features", sort_key=4))


@Parameter(name="*", group=Group("Reading the items", sort_key=3))
@dataclass(frozen=True, kw_only=True)
class ItemOptions:
    """How to read the items.

    Parameters
    ----------
    meta
        A table that gives each id a group (such as the patient) or a bag.
    id_column
        The items' column of ids, if it is not called id.
    label_column
        The items' column of labels, if it is not called label. It is never a feature.
    group_column
        The column that names the patient, or whatever else must not be split across folds.
    bag_column
        The column that names each item's slide.
    ignore
        Columns that are not features, as A,B.
    keep
        Columns that are features, though they look like a copy of the label or an identifier, as A,B.
    sheet
        The worksheet that holds the items.
    tile
        Cut the tissue of slides or large images into squares of this many pixels, such as 256. With --masks, the
        side of a cell's crop.
    mpp
        Cut the tiles at this resolution in µm a pixel: 0.5 is about 20x. By default, the slides' own.
    slide_mpp
        The resolution, in µm a pixel, of the images that do not state theirs.
    masks
        A label mask, or a folder of masks that pair with the images by name. Each cell is then an item.
    channels
        A file with the names of the channels.
    normalise
        Even out the markers' intensities between images.
    neighbours
        Add the features of the cells or tiles around each item. By default, only for tiles of up to 64 pixels.
    features
        The sets of image features, as A,B: colour-texture (the default), texture and nuclei.
    nuclei_masks
        Masks of the nuclei, in place of finding them.
    embed
        A Hugging Face model, by name or folder, whose embeddings are to be features.
    """

    meta: Path | None = None
    id_column: str | None = None
    label_column: str | None = None
    group_column: str | None = None
    bag_column: str | None = None
    ignore: str | None = None
    keep: str | None = None
    sheet: str | None = None
    tile: Annotated[int | None, _IMAGES] = None
    mpp: Annotated[float | None, _IMAGES] = None
    slide_mpp: Annotated[float | None, _IMAGES] = None
    masks: Annotated[Path | None, _IMAGES] = None
    channels: Annotated[Path | None, _IMAGES] = None
    normalise: Annotated[bool | None, _IMAGES, Parameter(alias="--normalize", negative="--no-normalise")] = None
    neighbours: Annotated[bool | None, _IMAGES, Parameter(alias="--neighbors", negative="--no-neighbours")] = None
    features: Annotated[str | None, _IMAGES] = None
    nuclei_masks: Annotated[Path | None, _IMAGES] = None
    embed: Annotated[str | None, _IMAGES] = None


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class LabelColumns:
    """How the labels files are laid out.

    Parameters
    ----------
    layout
        long has a row for each label; wide has a column for each rater. By default, whichever fits.
    labels_id_column
        The labels files' column of ids, if it is not called id.
    labels_column
        The labels files' column of labels, if it is not called label.
    rater_column
        The labels files' column of raters, if it is not called rater.
    labels_sheet
        The worksheet that holds the labels.
    """

    layout: Literal["long", "wide"] | None = None
    labels_id_column: str | None = None
    labels_column: str | None = None
    rater_column: str | None = None
    labels_sheet: str | None = None

    def keywords(self) -> dict[str, Any]:
        """Those of `read_answers`."""
        named = {"id_column": self.labels_id_column, "label_column": self.labels_column, "sheet": self.labels_sheet}
        return {**named, "rater_column": self.rater_column, "layout": self.layout}


COLUMN_DEFAULTS = LabelColumns()


@Parameter(name="*", group=Group("Labels", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class LabelFiles:
    """Where the labels are.

    Parameters
    ----------
    labels
        Filled-in sheets or other labels files, or a folder of them. By default, the items' own label column.
    gold
        Labels that are known to be right, such as biopsies.
    """

    labels: Annotated[list[Path], Parameter(consume_multiple=True, show_default=False)] = field(default_factory=list)
    gold: Path | None = None
    columns: LabelColumns = COLUMN_DEFAULTS


@Parameter(name="*", group=Group("The model", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """What to learn.

    Parameters
    ----------
    classes
        The classes in order, as A,B. Any other label is then an error.
    kind
        By default, labels with decimals are measurements and all others are classes.
    learner
        A learner such as logistic or miles, or the file that meta-train wrote. A wrong name lists them all.
    objective
        balanced makes each class count alike, however rare.
    positive
        With two classes, the one that you are looking for.
    threshold
        Predict the positive class when its probability is above this.
    consensus
        How several raters' labels are combined, such as majority or dawid-skene. A wrong name lists them all.
    seed
        Sets the random draws. Keep it the same in every round of one job.
    """

    classes: str | None = None
    kind: Literal["categorical", "ordinal", "continuous"] | None = None
    learner: str = "auto"
    objective: Literal["accuracy", "balanced"] = "accuracy"
    positive: str | None = None
    threshold: float | None = None
    consensus: str = "auto"
    seed: int = 0


@Parameter(name="*", group=Group("Sharing the work", sort_key=5))
@dataclass(frozen=True, kw_only=True)
class WorkerOptions:
    """Where the work is done. The results do not depend on it.

    Parameters
    ----------
    jobs
        How many of this machine's cores to use. By default, all.
    scheduler
        The address of a Dask scheduler, such as tcp://10.0.0.5:8786, whose workers are to do the work.
    """

    jobs: Annotated[int, Parameter(show_default=False)] = -1
    scheduler: str | None = None


Smooth = Annotated[
    float,
    Parameter(help="For bags with places: average the instance scores over neighbours, to about this many tiles away."),
]

ITEM_DEFAULTS, LABEL_DEFAULTS, MODEL_DEFAULTS = ItemOptions(), LabelFiles(), ModelOptions()
WORKER_DEFAULTS = WorkerOptions()
USUAL_QUESTIONS = 20
