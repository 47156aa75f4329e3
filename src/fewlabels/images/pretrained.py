"""Finding a Hugging Face model's files, and pinning their content. Nothing here loads torch."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from fewlabels.core.cache import Cache
from fewlabels.core.errors import InputError, missing_extra
from fewlabels.images.contents import digests_of, joint_digest
from fewlabels.images.picture import BadImage

SETTINGS = ("config.json", "preprocessor_config.json")

_WEIGHTS = ("model.safetensors", "model-*-of-*.safetensors")
_FILES = (*SETTINGS, "model.safetensors.index.json", *_WEIGHTS)


@dataclass(frozen=True)
class Pretrained:
    """A network on disk.

    Attributes
    ----------
    name : str
        Its name on the hub, or its folder.
    revision : str, optional
        The hub's commit, so that a later upload does not strand a trained model.
    digest : str
        The SHA-256 of its settings and weights.
    """

    name: str
    revision: str | None
    digest: str
    folder: Path = field(compare=False)

    @classmethod
    def find(cls, name: str, revision: str | None = None) -> Self:
        """A folder, or else a model on the hub, which is downloaded once."""
        if not all(map(find_spec, ("torch", "transformers"))):
            raise missing_extra("Embeddings need PyTorch and transformers", "torch")
        folder = Path(name).expanduser()
        if folder.is_dir():
            return cls(str(folder.resolve()), None, _digest(folder, name), folder.resolve())
        folder = _download(str(name), revision)
        return cls(name, folder.name, _digest(folder, name), folder)

    @classmethod
    def find_again(cls, recipe: dict[str, Any], moved_to: str | None) -> Self:
        """The very network of a recipe, which the user may say is now elsewhere."""
        same_place = moved_to in (None, recipe["model"])
        found = cls.find(recipe["model"], recipe["revision"]) if same_place else cls.find(str(moved_to))
        if found.digest != recipe["sha256"]:
            raise InputError(
                f"The weights or settings of {found.name} are not those that the model was trained on. Give a "
                f"folder with the original {recipe['model']} in --embed, or train the model again."
            )
        return cls(recipe["model"], recipe["revision"], found.digest, found.folder)

    def recipe(self) -> dict[str, Any]:
        """Plain JSON, for `find_again`."""
        return {"model": self.name, "revision": self.revision, "sha256": self.digest}

    @staticmethod
    def is_recipe(recipe: object) -> bool:
        """Whether `recipe` could have given this."""
        kinds: dict[str, Any] = {"model": str, "revision": str | None, "sha256": str}
        return (
            isinstance(recipe, dict)
            and recipe.keys() == kinds.keys()
            and all(isinstance(recipe[key], kind) for key, kind in kinds.items())
        )


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    fetch = partial(snapshot_download, name, revision=revision, allow_patterns=list(_FILES))
    with suppress(Exception):  # a copy that is already here needs no connection
        folder = Path(fetch(local_files_only=True))
        if all((folder / needed).is_file() for needed in (*SETTINGS, _WEIGHTS[0])):
            return folder
    try:
        return Path(fetch())
    except Exception as error:  # the hub's client and its HTTP library have no common base for their errors
        raise InputError(
            f"{name} is not a folder, and could not be fetched from Hugging Face ({type(error).__name__}). Check "
            "the name and the connection, sign in if the model is gated, or give the model's folder in --embed."
        ) from error


def _digest(folder: Path, name: str) -> str:
    for needed in SETTINGS:
        if not (folder / needed).is_file():
            raise InputError(f"{name} has no {needed}. Give an image model in the format of transformers.")
    if not any(any(folder.glob(pattern)) for pattern in _WEIGHTS):
        raise InputError(
            f"{name} has no model.safetensors. Weights in other formats can run code, so they are not opened. "
            "Save the model with save_pretrained, or choose another."
        )
    paths = [path for pattern in _FILES for path in sorted(folder.absolute().glob(pattern))]
    with Cache("networks-1") as cache:
        try:
            return joint_digest(paths, digests_of(paths, cache)).hex()
        except BadImage as error:
            raise InputError(f"Cannot read {name}: {error}.") from error
