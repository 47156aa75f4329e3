"""Slides and large images, as scenes to look at and as tiles to classify."""

from fewlabels.images.slides.opening import open_scene
from fewlabels.images.slides.tiling import read_slides, view_slides

__all__ = ["open_scene", "read_slides", "view_slides"]
