"""Nuclei in H&E, and how they are arranged."""
