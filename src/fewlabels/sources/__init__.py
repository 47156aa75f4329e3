"""From whatever the user has to Items and Answers."""

from fewlabels.sources.answers import read_answers, read_ratings
from fewlabels.sources.bags import read_bags
from fewlabels.sources.census import describe
from fewlabels.sources.features import write_features
from fewlabels.sources.items import read_items
from fewlabels.sources.sheet import check_sheet_is_free, write_sheet

__all__ = [
    "check_sheet_is_free",
    "describe",
    "read_answers",
    "read_bags",
    "read_items",
    "read_ratings",
    "write_features",
    "write_sheet",
]
