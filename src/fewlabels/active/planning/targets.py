"""What can be asked at one level: the contract between a source of questions and the planner."""

from dataclasses import dataclass

from fewlabels.core.answers import Level
from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.ratings import Ratings


@dataclass(frozen=True, eq=False)
class Targets:
    """Things of one level that are worth asking about. The planner adds all that concerns raters.

    A question gains its target's `worth`, times the share of the doubt in `prior` that the answer is expected to
    remove. So a first answer from a perfect rater gains all of the worth, and a second opinion a part of what is left.

    Attributes
    ----------
    level : Level
        Decides what a question costs. Raters are judged anew at each level.
    ratings : Ratings
        The answers so far at this level, skips included. Its `ids` name all the targets, rated or not.
    rows : array of int
        The distinct targets that may be asked, as positions in `ratings.ids`. Include the rated ones.
    prior : array of shape (len(rows), classes), or None
        What is expected of each before its own ratings; for measurements, a mean and a precision. With None, it is
        the same for all.
    worth : array of shape (len(rows),)
        What the true label would be worth, had the target no ratings. A row of the pool on which the model is evenly
        split is worth 1.
    queue : int
        The first `queue` rows are unrated, and are opened in their order. That keeps a batch diverse: list each for
        what it adds to those before it.
    audit : array of shape (len(rows),), or None
        The sampling weight of each audit draw, and 0 for the other rows.
    fading : array, or None
        What multiplies every worth once the plan has 0, 1, 2 or more questions at this level. It never rises.
    """

    level: Level
    ratings: Ratings
    rows: Ints
    prior: Floats | None
    worth: Floats
    queue: int = 0
    audit: Floats | None = None
    fading: Floats | None = None
