"""Cells: multiplex images with label masks, and arrays of crops."""

from fewlabels.images.cells.reading import read_cells, view_cells

__all__ = ["read_cells", "view_cells"]
