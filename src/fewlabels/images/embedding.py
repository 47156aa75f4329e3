"""What a pretrained network sees in an image."""

from functools import lru_cache
from threading import RLock
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel
from transformers.utils import logging

from fewlabels.core.arrays import Floats
from fewlabels.core.errors import InputError, listing
from fewlabels.images.picture import BadImage
from fewlabels.images.pretrained import Pretrained
from fewlabels.images.tiles import Block, Tiles, as_colour

_BATCH = 32
_one_caller = RLock()  # torch already uses every core, or the one GPU


def embed(model: Pretrained, tiles: Tiles) -> Block:
    """The network's summary of each image, resized and normalised as the network's own settings say."""
    if tiles.channels:
        raise BadImage(f"it has {len(tiles.channels)} channels, but --embed takes grey or colour. Leave out --embed")
    with _one_caller:
        network = _load(model)
    images = _as_images(tiles)
    values = np.concatenate([network(images[start : start + _BATCH]) for start in range(0, len(images), _BATCH)])
    return ([f"embedding{k}" for k in range(values.shape[1])],), values.T


def best_device() -> str:
    """An NVIDIA or AMD GPU, or else Apple's, or else the processor."""
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def _as_images(tiles: Tiles) -> list[Image.Image]:
    """Networks know 8 bits. Deeper images seldom fill their range, so each is scaled to its brightest pixel."""
    planes = tiles.planes.clip(0)
    if tiles.pixels.dtype != np.uint8:
        planes /= planes.max((0, 2, 3), keepdims=True).clip(1e-30)
    return [Image.fromarray(image) for image in np.moveaxis(np.rint(255 * as_colour(planes)).astype(np.uint8), 0, -1)]


class _Network:
    def __init__(self, model: Pretrained) -> None:
        self.name = model.name
        safely: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
        self.prepare = AutoImageProcessor.from_pretrained(model.folder, backend="pil", **safely)
        # A model's settings could otherwise name attention code on the hub.
        whole, report = AutoModel.from_pretrained(
            model.folder,
            use_safetensors=True,
            attn_implementation="eager",
            dtype=torch.float32,
            output_loading_info=True,
            **safely,
        )
        # transformers fills absent weights at random. A classifier is often saved without its pooler.
        absent = sorted(report["missing_keys"])
        if needed := [key for key in absent if "pooler" not in key and "mask_token" not in key]:
            raise InputError(f"{model.name} lacks the weights {listing(needed, 3)}. Save or download it again.")
        self.pooler = not any("pooler" in key for key in absent)
        self.body = getattr(whole, "vision_model", whole).to(best_device()).eval()  # CLIP has a text half too
        if hasattr(self.body.config, "mask_ratio"):  # a masked autoencoder would hide patches at random
            self.body.config.mask_ratio = 0.0
        self.class_token = any("cls_token" in name for name, _ in self.body.named_parameters())

    def __call__(self, images: list[Image.Image]) -> Floats:
        pixels = self.prepare(images, return_tensors="pt")["pixel_values"]
        with _one_caller, torch.inference_mode():
            found = self.body(pixel_values=pixels.to(best_device()))
            if self.pooler and found.get("pooler_output") is not None:
                summary = found.pooler_output.flatten(1)
            elif (states := found.last_hidden_state).ndim == 4:
                summary = states.mean((2, 3))
            else:
                summary = states[:, 0] if self.class_token else states.mean(1)
            values = summary.cpu().numpy()
        if not np.isfinite(values).all():
            raise InputError(f"{self.name} gives numbers that are not finite. Choose another model for --embed.")
        return values


@lru_cache(1)
def _load(model: Pretrained) -> _Network:
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        network = _Network(model)
        network([Image.new("RGB", (224, 224))])
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each architecture fails in its own way
        reason = str(error).strip().partition("\n")[0][:200]
        raise InputError(
            f"{model.name} cannot be used as an image model: {reason} Choose one that transformers runs without "
            "custom code, such as facebook/dinov2-small."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
    return network
