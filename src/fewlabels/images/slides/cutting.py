"""How large tiles are, in pixels and on the glass, and what a model records of that."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import median_high
from typing import Any, Self

from fewlabels.core.errors import InputError, count, listing
from fewlabels.images.imaging import LARGEST_TILE, SMALLEST_TILE, Imaging

VERSION = 1
DEFAULT_TILE = 256

_SMALL_TILE = 64  # such a tile holds a few cells, and says much more together with its neighbours
_ALIKE = 0.03  # scanners differ by this much at one magnification, and resampling would blur more than it mends


@dataclass(frozen=True)
class Cut:
    """How slides become tiles.

    Attributes
    ----------
    tile : int
        The side of a tile as it is measured, in pixels.
    mpp : float, optional
        The side of one of those pixels in µm, if any slide said.
    neighbours : bool
    unstated : bool
        Whether a slide with no resolution may be cut in its own pixels.
    """

    tile: int
    mpp: float | None
    neighbours: bool
    unstated: bool

    @classmethod
    def of(cls, imaging: Imaging, recipe: dict[str, Any] | None) -> Self:
        """What the user asked for or, given a model's recipe, what that model needs."""
        if recipe is None:
            tile = imaging.tile or DEFAULT_TILE
            neighbours = tile <= _SMALL_TILE if imaging.neighbours is None else imaging.neighbours
            return cls(tile, imaging.mpp, neighbours, unstated=imaging.mpp is None)
        cut = cls(**{name: recipe.get(name) for name in cls.__dataclass_fields__})  # type: ignore[arg-type]
        sized = isinstance(cut.tile, int) and SMALLEST_TILE <= cut.tile <= LARGEST_TILE
        if not sized or not isinstance(recipe.get("described"), dict) or recipe != cut.recipe(recipe["described"]):
            raise InputError(
                "The model asks for tiles in a form that this release of fewlabels does not know. Use the release "
                "that made the model, or train the model again."
            )
        imaging.check_against(tile=cut.tile, neighbours=cut.neighbours)
        if cut.mpp is None:  # the user may know what the model does not
            return replace(cut, mpp=imaging.mpp, unstated=imaging.mpp is None)
        if imaging.mpp is not None and not _alike(imaging.mpp, cut.mpp):
            imaging.check_against(mpp=cut.mpp)
        return cut

    def recipe(self, described: dict[str, Any]) -> dict[str, Any]:
        """Plain JSON, given the recipe of the tiles' features."""
        return {"version": VERSION, **vars(self), "described": described}

    def settled(self, resolutions: Mapping[str, float | None]) -> tuple[Self, list[str]]:
        """The cut that gives these slides tiles of one area, with notes on it."""
        known = sorted(mpp for mpp in resolutions.values() if mpp)
        unknown = [name for name, mpp in resolutions.items() if not mpp]
        cut, notes = self, []
        if self.mpp is None and known:
            # The coarsest makes up no detail, but a stray overview must not set the scale for all.
            coarsest = max(mpp for mpp in known if mpp <= 2.5 * median_high(known))
            coarsest = median_high([mpp for mpp in known if _alike(mpp, coarsest)])
            mixed = not all(_alike(mpp, coarsest) for mpp in known)
            cut = replace(self, mpp=coarsest, unstated=bool(unknown) and not mixed)
            notes += [
                f"The slides have from {known[0]:.3g} to {known[-1]:.3g} µm a pixel, so all are cut at {coarsest:.3g}, "
                f"into tiles of {self.tile * coarsest:.4g} µm. Give --mpp to choose, and to keep the tiles' ids when "
                "slides are added."
            ] * mixed
        if unknown and not cut.unstated:
            raise InputError(
                f"No resolution is stated in {count(len(unknown), 'slide')}: {listing(unknown)}. It is needed to cut "
                f"tiles at {cut.mpp:.3g} µm a pixel. Give it as --slide-mpp: about 0.25 for 40x, and 0.5 for 20x."
            )
        if unknown and cut.mpp:
            notes.append(
                f"No resolution is stated in {listing(unknown)}, so {cut.mpp:.3g} µm a pixel is assumed, as for the "
                "other tiles. If it is another, give --slide-mpp."
            )
        if cut.mpp and (coarse := [name for name, mpp in resolutions.items() if mpp and mpp > 1.25 * cut.mpp]):
            notes.append(f"Enlarged to {cut.mpp:.3g} µm a pixel, and so less sharp: {listing(coarse)}.")
        return cut, notes

    def side(self, mpp: float | None) -> int:
        """A tile's side in the pixels of a slide with this resolution.

        >>> [Cut(256, 0.5, False, False).side(mpp) for mpp in (0.499, 0.2527, 0.4, 1.0)]
        [256, 512, 320, 128]
        """
        shrink = self.mpp / mpp if self.mpp and mpp else 1
        return self.tile * round(shrink) if _alike(shrink, round(shrink)) else max(1, round(self.tile * shrink))


def cut_alike(model: dict[str, Any], other: dict[str, Any]) -> bool:
    """Whether tiles made by the other recipe suit a model with this one."""
    scales = model.get("mpp"), other.get("mpp")
    free = dict.fromkeys(("mpp", "unstated"))
    if scales[0] and scales[1]:
        return model | free == other | free and _alike(scales[0], scales[1])
    return model | free == other | free and bool(model.get("unstated"))


def _alike(one: float, other: float) -> bool:
    return abs(one - other) <= _ALIKE * max(one, other)
