"""`fewlabels suggest` for a team."""

from pathlib import Path

import numpy as np

from fewlabels.active.loop import ActiveLearner
from fewlabels.active.planning.plan import most_questions
from fewlabels.active.planning.team import Team
from fewlabels.cli.options import USUAL_QUESTIONS
from fewlabels.cli.raters import read_raters
from fewlabels.cli.terminal import tell
from fewlabels.core.answers import Level, Selected
from fewlabels.core.arrays import as_values
from fewlabels.core.errors import InputError, count, listing
from fewlabels.sources.team_sheets import Sheet, sheet_paths, write_sheets


class TeamRequest:
    """The options, checked before the items are read. `paths` are the sheets that might be written."""

    def __init__(
        self,
        out: Path,
        raters: str | None,
        available: Path | None,
        n: int | None,
        budget: float | None,
        each: int | None,
    ) -> None:
        self._team = team = Team.of(read_raters(raters), available, as_values(()))
        self._n, self._budget, self._each = USUAL_QUESTIONS if n is None and budget is None else n, budget, each
        if each is not None and each < 1:
            raise InputError(f"--each is {each}. Allow a rater at least 1 question.")
        if not len(team):
            raise InputError(f"{available} names no rater. Give it a row for each question that may be asked.")
        if not most_questions(self._n, budget, team):
            raise InputError(f"A budget of {budget:g} buys nothing: the least cost is {team.prices.min():g}.")
        # One sheet is about items or about bags, so a team that does both has two names for each rater.
        both = np.isfinite(team.prices).any(axis=0).sum() > 1
        self._paths = {
            level: sheet_paths(out, team.names.tolist(), f"-{level.name.lower()}s" if both else "") for level in Level
        }
        self._folder, self.paths = out.parent, sorted({path for paths in self._paths.values() for path in paths})

    def write(self, loop: ActiveLearner, *, strict: bool) -> None:
        """Plan, write the sheets, and say who got what."""
        plan = loop.assignments(self._n, self._team, budget=self._budget, each=self._each)
        if not len(plan):
            tell("Nothing is left that these raters could be asked, so there are no sheets. Next: fewlabels train.")
            return
        member, sheets, lines = self._team.find(plan.raters), {}, []
        for level in map(Level, np.unique(plan.levels).tolist()):
            view = loop.at(level)
            for who in np.unique(member[plan.levels == level]).tolist():
                part, path = plan[(plan.levels == level) & (member == who)], self._paths[level][who]
                rows, classes = view.items.index.find(part.ids), view.ratings.scale.classes
                sheets[path] = Sheet(self._team.names[who], view.items, rows, part.selected, part.weights, classes)
                lines.append(
                    f"Wrote {count(len(part), view.items.noun)} to {path}, at a cost of {part.costs.sum():,g}."
                )
        write_sheets(self._folder, sheets, [path for path in self.paths if path not in sheets], strict=strict)
        for line in lines:
            tell(line)
        if len(idle := np.delete(self._team.names, member)):
            tell(
                f"No sheet for {listing(idle)} this time: the others add more for the cost, or nothing is left to ask."
            )
        audits = int((plan.selected == Selected.AUDIT).sum())
        tell(
            f"In all: {count(len(plan), 'question')} for {plan.costs.sum():,g}, {audits:,} of them to measure accuracy."
        )
        tell("Each rater fills in the label column, with ? where they cannot tell. Then give every sheet to --labels.")
