"""What the user says about how images become items."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self

from fewlabels.core.errors import InputError

SMALLEST_TILE, LARGEST_TILE = 4, 4096
PATHS = ("masks", "channels", "nuclei_masks")
"""The options that name a file or a folder."""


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

    @classmethod
    def of(cls, **typed: Any) -> Self:
        """Check the options as a caller gave them, and give each its type.

        >>> Imaging.of(tile=30, features="texture, nuclei", mpp=None).given
        {'tile': 30, 'features': ('texture', 'nuclei')}
        """
        given = {name: value for name, value in typed.items() if value is not None}
        if "tile" in given:
            if not (isinstance(given["tile"], Integral) and SMALLEST_TILE <= int(given["tile"]) <= LARGEST_TILE):
                raise InputError(
                    f"--tile is {given['tile']!r}. Give a whole number of pixels from {SMALLEST_TILE} to "
                    f"{LARGEST_TILE:,}."
                )
            given["tile"] = int(given["tile"])
        for name in given.keys() & {"mpp", "slide_mpp"}:
            if not (isinstance(given[name], Real) and math.isfinite(given[name]) and 0.001 <= given[name] <= 1000):
                raise InputError(f"{flag(name)} is {given[name]!r}. Give the side of a pixel in µm, such as 0.5.")
            given[name] = float(given[name])
        if "features" in given:
            listed = given["features"].split(",") if isinstance(given["features"], str) else given["features"]
            given["features"] = tuple(str(name).strip() for name in listed)
        given |= {name: Path(given[name]).expanduser() for name in PATHS if name in given}
        given |= {name: bool(given[name]) for name in ("normalise", "neighbours") if name in given}
        given |= {"embed": str(given["embed"])} if "embed" in given else {}
        return cls(**given)

    @property
    def given(self) -> dict[str, Any]:
        """The options that the user set."""
        return {name: value for name, value in vars(self).items() if value is not None}

    def check_against(self, **fixed: Any) -> None:
        """Refuse an option that differs from the value in a model's recipe.

        >>> Imaging(tile=30).check_against(tile=30, mpp=0.5)
        """
        for name, value in fixed.items():
            if name in self.given and self.given[name] != value:
                had = f"without {flag(name)}" if value is None else f"with {as_typed(name, value)}"
                raise InputError(
                    f"The model was trained {had}, so {as_typed(name, self.given[name])} would give it other "
                    "features than it knows. Leave that option out."
                )


def flag(name: str) -> str:
    """An option's name on the command line."""
    return "--" + name.replace("_", "-")


def as_typed(name: str, value: Any) -> str:
    """An option as it is typed.

    >>> as_typed("slide_mpp", 0.5), as_typed("neighbours", False)
    ('--slide-mpp 0.5', '--no-neighbours')
    """
    if isinstance(value, bool):
        return flag(name if value else f"no_{name}")
    return f"{flag(name)} {','.join(value) if isinstance(value, tuple | list) else value}"
