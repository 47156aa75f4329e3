"""From pixels to features, in one way for every source of images."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, Self

import numpy as np

from fewlabels.core.arrays import Floats, Ints, chunks
from fewlabels.core.cache import Cache
from fewlabels.core.errors import InputError
from fewlabels.core.registry import method_key
from fewlabels.core.workers import spread
from fewlabels.images.imaging import Imaging
from fewlabels.images.picture import Pixels
from fewlabels.images.pretrained import SETTINGS, Pretrained
from fewlabels.images.registry import DEFAULT_SET, FEATURE_SETS, NUCLEI
from fewlabels.images.tiles import Block, Tiles

VERSION = 1

_PIXELS_AT_ONCE = 2**18  # enough to hide Python's share of the work, and few enough for the processor's cache


@dataclass(frozen=True)
class Describer:
    """Which features images get.

    Attributes
    ----------
    sets : tuple of str
        Names in `FEATURE_SETS`, in its order.
    model : Pretrained, optional
        The network whose embedding follows the sets' features.
    masks : Path, optional
        The folder of nucleus masks, which the caller reads and passes to `describe`.
    channels : tuple of str, optional
        The channels that a recipe demands.

    Examples
    --------
    >>> describer = Describer.of(Imaging())
    >>> describer.describe(np.zeros((1000, 30, 30, 3), np.uint8)).shape
    (1000, 190)
    >>> describer.recipe()
    {'features': 'colour-texture', 'version': 1, 'channels': []}
    """

    sets: tuple[str, ...] = (DEFAULT_SET,)
    model: Pretrained | None = None
    masks: Path | None = None
    channels: tuple[str, ...] | None = None

    @classmethod
    def of(cls, imaging: Imaging, recipe: dict[str, Any] | None = None) -> Self:
        """What the user asked for or, given a model's recipe, what that model needs."""
        asked = None if imaging.features is None else _known_sets(imaging.features)
        masks = None if imaging.nuclei_masks is None else Path(imaging.nuclei_masks).expanduser()
        if recipe is not None:
            return cls._following(recipe, asked, imaging.embed, masks)
        sets = asked or (() if imaging.embed else (DEFAULT_SET,))
        if masks is not None:
            sets = _known_sets((*sets, NUCLEI))
        return cls(sets, Pretrained.find(imaging.embed) if imaging.embed else None, masks)

    @classmethod
    def _following(
        cls, recipe: dict[str, Any], asked: tuple[str, ...] | None, embed: str | None, masks: Path | None
    ) -> Self:
        listed, pinned, masked = recipe.get("channels"), recipe.get("embed"), recipe.get("nuclei") == "masks"
        channels = tuple(map(str, listed)) if isinstance(listed, list) else ()
        sets = tuple(name for name in FEATURE_SETS if name in str(recipe.get("features")).split(","))
        embed_known = pinned is None or Pretrained.is_recipe(pinned)
        if not embed_known or not (sets or pinned) or recipe != _recipe(sets, channels, masked, pinned):
            raise InputError(
                f"The model asks for the image features {recipe.get('features')!r}, version "
                f"{recipe.get('version')!r}, in a form that this release of fewlabels does not know. It computes "
                f"version {VERSION}. Use the release that made the model, or train the model again."
            )
        if (asked and _known_sets((*asked, *[NUCLEI] * masked)) != sets) or (embed and not pinned):
            used = " and ".join(map(repr, [*sets, *([pinned["model"]] if pinned else [])]))
            raise InputError(f"The model was trained on the image features {used}. Leave out --features and --embed.")
        if masked and masks is None:
            raise InputError("The model was trained on nuclei from masks. Give these images' masks in --nuclei-masks.")
        if masks is not None and not masked:
            raise InputError("The model was trained without masks of nuclei. Leave out --nuclei-masks.")
        return cls(sets, Pretrained.find_again(pinned, embed) if pinned else None, masks, channels)

    def recipe(self, channels: tuple[str, ...] = ()) -> dict[str, Any]:
        """Plain JSON, for a model file. Grey and colour images have no channel names."""
        return _recipe(self.sets, channels, self.masks is not None, self.model and self.model.recipe())

    @property
    def key(self) -> str:
        """The name of a cache for these features."""
        model = [f"embed-{self.model.digest[:16]}"] if self.model else []
        return "-".join([*self.sets, *["masks"] * (self.masks is not None), *model, str(VERSION)])

    def names(self, channels: tuple[str, ...] = (), cache: Cache | None = None) -> tuple[str, ...]:
        """The features' names. With them in the cache, a run with nothing to measure loads no compiler or network."""
        key = hashlib.sha256(json.dumps([self.key, channels]).encode()).digest()
        if cache is not None and (saved := cache.get(key)):
            return tuple(json.loads(saved))
        # A cluster's workers have these loaded anyway, and then this machine need not.
        [names] = spread(self._names, [channels], reads=self.reads)
        if cache is not None:
            cache.put(key, json.dumps(names).encode())
        return names

    def _names(self, channels: tuple[str, ...]) -> tuple[str, ...]:
        blank = Tiles(np.zeros((1, 1, 1, len(channels) or 3), np.uint8), channels, np.zeros((1, 1, 1), np.int32))
        return tuple("_".join(words) for axes, _ in self._blocks(blank) for words in product(*axes))

    @property
    def reads(self) -> list[Path]:
        """The files of the network, if there is one."""
        return [] if self.model is None else [self.model.folder / name for name in SETTINGS]

    def describe(self, tiles: Pixels, channels: tuple[str, ...] = (), nuclei: Ints | None = None) -> Floats:
        """Finite float32 features, a row for each tile. Serial, and safe to call from several threads.

        Parameters
        ----------
        tiles : array of shape (n, height, width, channels)
        channels : tuple of str
            The channels' names, unless they are plain grey or red, green and blue.
        nuclei : integer array of shape (n, height, width), optional
            The tiles' part of the masks, if the describer has `masks`, with a number for each nucleus.

        Raises
        ------
        BadImage
            If the features need colour, and these are other channels.
        """
        if not len(tiles):
            return np.empty((0, len(self.names(channels))), np.float32)
        parts = []
        for rows in chunks(len(tiles), tiles.shape[1] * tiles.shape[2], _PIXELS_AT_ONCE):
            some = Tiles(tiles[rows], channels, None if nuclei is None else nuclei[rows])
            blocks = [values.reshape(-1, len(some.pixels)).T for _, values in self._blocks(some)]
            parts.append(np.concatenate(blocks, axis=1, dtype=np.float32))
        return np.ascontiguousarray(np.concatenate(parts))

    def _blocks(self, tiles: Tiles) -> Iterator[Block]:
        for name in self.sets:
            yield from FEATURE_SETS[name](tiles)
        if self.model is not None:
            from fewlabels.images.embedding import embed

            yield embed(self.model, tiles)


def _known_sets(names: tuple[str, ...] | str) -> tuple[str, ...]:
    """In the registry's order, so that the order of asking changes neither the columns nor the cache."""
    text = names if isinstance(names, str) else ",".join(names)
    asked = {method_key(name).replace("color", "colour") for name in text.split(",") if name.strip()}
    for name in sorted(asked - set(FEATURE_SETS)):
        FEATURE_SETS[name]  # raises, with the choices
    return tuple(name for name in FEATURE_SETS if name in asked)


def _recipe(sets: tuple[str, ...], channels: tuple[str, ...], masked: bool, model: Any) -> dict[str, Any]:
    recipe = {"features": ",".join(sets), "version": VERSION, "channels": list(channels)}
    return recipe | ({"nuclei": "masks"} if masked else {}) | ({"embed": model} if model else {})
