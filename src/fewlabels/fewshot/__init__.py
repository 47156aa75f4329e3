"""Few-shot learning: a new cell type from a handful of labels. It needs the `torch` extra."""

from fewlabels.fewshot.agile import AGILE
from fewlabels.fewshot.talk import TALK_METHODS, talk_method

__all__ = ["AGILE", "TALK_METHODS", "talk_method"]
