"""What the user says about how images become items."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Imaging:
    """The image options of `read_items`. What is None is left to a model's recipe, or else to the default."""

    tile: int | None = None
    mpp: float | None = None
    slide_mpp: float | None = None
    masks: Path | None = None
    channels: Path | None = None
    normalise: bool | None = None
    neighbours: bool | None = None
    features: tuple[str, ...] | None = None
    nuclei_masks: Path | None = None
    embed: str | None = None
