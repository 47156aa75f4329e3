"""Slides and large images, as scenes to look at and as tiles to classify."""

from fewlabels.images.slides.opening import open_scene

__all__ = ["open_scene"]
