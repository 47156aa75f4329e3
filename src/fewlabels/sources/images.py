"""Images as a source: whole images, tiles of slides, or cells, and the way back from an item to its pixels."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fewlabels.core.arrays import Values
from fewlabels.core.errors import InputError
from fewlabels.core.items import Places, Recipe
from fewlabels.core.scene import Scene
from fewlabels.images.cells.recipe import same_but_for_markers
from fewlabels.images.extracted import Extracted
from fewlabels.images.finding import SLIDE_SUFFIXES, SUFFIXES, folder_of
from fewlabels.images.imaging import PATHS, Imaging, as_typed

Pixels = Callable[[int], NDArray[Any]]
Scenes = Callable[[str], Scene]


@dataclass(frozen=True)
class _Kind:
    """`read` and `view` name functions, so that their libraries load only when needed."""

    noun: str
    read: str
    view: str
    options: tuple[str, ...]


_DESCRIBING = ("features", "embed", "nuclei_masks")
_NEEDS = {"slides": "--tile", "cells": "--masks"}
_KINDS = {
    "images": _Kind(
        "whole images", "fewlabels.images.folder:read_folder", "fewlabels.sources.images:_view_images", _DESCRIBING
    ),
    "slides": _Kind(
        "tiles of slides",
        "fewlabels.images.slides:read_slides",
        "fewlabels.images.slides:view_slides",
        ("tile", "mpp", "slide_mpp", "neighbours", *_DESCRIBING),
    ),
    "cells": _Kind(
        "cells",
        "fewlabels.images.cells.reading:read_cells",
        "fewlabels.images.cells.reading:view_cells",
        ("masks", "channels", "normalise", "neighbours", "tile", "slide_mpp"),
    ),
}


@dataclass(frozen=True)
class ImageSource:
    """Where items' images are, and how they were asked for. `kind` is images, slides or cells."""

    kind: str
    path: Path
    imaging: Imaging

    @classmethod
    def of(cls, path: Path, imaging: Imaging, measured: Recipe) -> Self | None:
        """What the path, the options and a model's recipe make the items, or None for a source of another kind."""
        suffix = path.suffix.lower()
        if not (path.is_dir() or suffix in (*SUFFIXES, *SLIDE_SUFFIXES, ".npz")):
            return None
        if not path.exists():
            raise InputError(f"Cannot read {path}: there is no such file. Check the path.")
        if imaging.masks or (suffix == ".npz" and not path.is_dir()):
            kind = "cells"
        elif (imaging.tile or imaging.mpp) and "cells" not in measured:
            kind = "slides"
        else:
            kind = next((name for name in _KINDS if name in measured), "images")
        trained = next((name for name in _KINDS if name in measured), kind)
        if trained != kind and (trained, kind) != ("images", "slides"):
            raise InputError(
                f"The model was trained on {_KINDS[trained].noun}, and {path} would be read as {_KINDS[kind].noun}. "
                "Give items of the model's kind, and leave out --tile, --mpp or --masks if they do not fit it."
            )
        for name, value in imaging.given.items():
            if name not in _KINDS[kind].options:
                needs = " or ".join(need for other, need in _NEEDS.items() if name in _KINDS[other].options)
                remedy = f"Add {needs}, or leave it out" if kind == "images" else "Leave it out"
                raise InputError(f"{as_typed(name, value)} does not apply to {_KINDS[kind].noun}. {remedy}.")
        return cls(kind, path, imaging)

    def read(self, measured: Recipe) -> tuple[Extracted, Recipe]:
        """The items, and how they were measured under the name of its kind."""
        if self.kind == "slides" and "images" in measured:  # a model that learnt from tiles saved as files
            from fewlabels.images.slides import read_slides

            return read_slides(self.path, self.imaging, like_images=measured["images"]), measured
        found = resolve_name(_KINDS[self.kind].read)(self.path, self.imaging, measured.get(self.kind))
        if self.kind == "images" and not (measured or self.imaging.given) and _look_multiplex(found):
            hint = "Each image is one item. To classify the cells in them, give their label masks with --masks."
            found = replace(found, notes=(*found.notes, hint))
        return found, {self.kind: found.recipe}

    def absolute(self) -> Self:
        """The same source, wherever the working folder is."""
        return self._moved(Path.absolute)

    def _moved(self, move: Callable[[Path], Path]) -> Self:
        paths: dict[str, Any] = {name: move(path) for name, path in self.imaging.given.items() if name in PATHS}
        return replace(self, path=move(self.path), imaging=replace(self.imaging, **paths))

    def to_plain(self, folder: Path | None = None) -> dict[str, Any]:
        """As plain JSON. Its paths lead from the folder if one is given, and else from the root."""

        def spelt(path: Path) -> Path:
            path = path.parent.resolve() / path.name if path.is_file() else path.resolve()
            return Path(os.path.relpath(path, folder)) if folder and folder.drive == path.drive else path

        moved = self._moved(spelt)
        options = {name: v.as_posix() if name in PATHS else v for name, v in moved.imaging.given.items()}
        return {"kind": self.kind, "path": moved.path.as_posix(), "options": options}

    @classmethod
    def from_plain(cls, plain: dict[str, Any], folder: Path) -> Self:
        """The source that `to_plain` described."""
        source = cls(plain["kind"], Path(plain["path"]), Imaging.of(**plain["options"]))
        return source._moved(lambda path: Path(os.path.normpath(folder / path)))

    def holds(self, ids: Values, places: Places | None) -> bool:
        """Whether the items' images are still here."""
        if not self.path.is_dir():
            return self.path.is_file()
        files = ids if places is None or self.kind == "images" else places.file
        # A cell's image may be several files, so its name need not be a file's.
        return self.kind == "cells" or any((self.path / str(files[end])).exists() for end in (0, -1))

    def view(self, measured: Recipe, ids: Values, places: Places | None) -> tuple[Pixels, Scenes | None]:
        """The `pixels` and `scenes` of items that were read before. Nothing is opened until it is asked for."""

        @cache
        def opened() -> Extracted:
            view = resolve_name(_KINDS[self.kind].view)
            sized = {"places": places} if self.kind == "slides" else {}  # a tile's id does not give its size
            return view(self.path, self.imaging, measured.get(self.kind), ids, **sized)

        in_scenes = self.kind != "images" and places is not None
        return lambda row: opened().pixels(int(row)), partial(_scene, opened) if in_scenes else None


def _look_multiplex(found: Extracted) -> bool:
    return bool(found.channels) or any("mask" in name.lower() for name in found.ids[:20])


def measured_alike(model: Recipe, other: Recipe) -> bool:
    """Whether features measured in the other way suit a model. Both are a `Raw.recipe`."""
    if model != other and "cells" in model and "cells" in other:
        return same_but_for_markers(model["cells"], other["cells"])
    if model == other or "slides" not in other:
        return model == other
    from fewlabels.images.slides.cutting import cut_alike

    tiles = other["slides"]
    if "images" in model:
        return model["images"] == tiles["described"] and not tiles["neighbours"]
    return cut_alike(model.get("slides", {}), tiles)


def _scene(opened: Callable[[], Extracted], file: str) -> Scene:
    if (scenes := opened().scenes) is None:
        raise InputError(f"The items do not lie in an image called {file}. Give the images that they came from.")
    return scenes(file)


def _view_images(path: Path, imaging: Imaging, recipe: Recipe, ids: Values) -> Extracted:
    from fewlabels.images.reading import read_image

    folder = folder_of(path)
    return Extracted(ids, (), np.empty((len(ids), 0)), recipe, lambda row: read_image(folder / ids[row]).pixels, ())
