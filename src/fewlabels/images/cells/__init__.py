"""Cells: multiplex images with label masks, and arrays of crops."""
