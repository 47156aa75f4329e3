"""Which method to use, in plain words."""

from dataclasses import dataclass

from fewlabels.core.errors import count
from fewlabels.studies.design import BASELINE, Method
from fewlabels.studies.policies import PLAN
from fewlabels.studies.results import Results, Standing
from fewlabels.studies.statistics import LEVEL

DEFAULT = Method("auto", "auto")

_SLIGHT = 0.01


@dataclass(frozen=True)
class Verdict:
    """The method to use, and why. Print it to get the sentences."""

    standing: Standing
    reasons: tuple[str, ...]

    @property
    def headline(self) -> str:
        """What to use."""
        method = self.standing.method
        if method == DEFAULT:
            return "Keep the defaults"
        return f"Use the strategy {method.strategy} with the learner {method.learner}"

    def __str__(self) -> str:
        return " ".join([f"{self.headline}.", *self.reasons])


def verdict(results: Results) -> Verdict:
    """The method with the highest curve; or the default, if it is within a point and the gap could be chance."""
    best, *others = results.standings
    measure = results.measure.replace("_", " ")
    if not others:
        return Verdict(best, ("It is the only method that was tried.",))
    leads = {other.method: results.lead(best.method, other.method) for other in others}
    close = [method for method, lead in leads.items() if lead.p >= LEVEL]
    if DEFAULT in close and leads[DEFAULT].value < _SLIGHT:
        default = next(other for other in others if other.method == DEFAULT)
        slight = (
            f"The highest mean {measure} was that of {best.method}, but by only "
            f"{100 * leads[DEFAULT].value:.1f} points, which could be chance."
        )
        return Verdict(default, (slight, *_against_random(default, measure)))
    highest = f"Of the {len(others) + 1} methods tried, {best.method} had the highest mean {measure}"
    if tied := [method for method, lead in leads.items() if abs(lead.value) < 1e-9]:
        highest += f", level with {tied[0] if len(tied) == 1 else count(len(tied), 'other')}."
    elif not close:
        highest += ", and by more than chance."
    elif len(close) == len(others) > 1:
        highest += ", but its lead over each of the others could be chance."
    else:
        more = f" and {count(len(close) - 1, 'other')}" if len(close) > 1 else ""
        highest += f". Its lead over {close[0]}{more} could be chance."
    if DEFAULT not in results.methods:
        highest += " The defaults were not tried."
    return Verdict(best, (highest, *_against_random(best, measure)))


class TeamVerdict(Verdict):
    """The way to spend a team's time."""

    @property
    def headline(self) -> str:
        way = self.standing.method.strategy
        if way == BASELINE:
            return "Planning saves nothing here"
        return "Plan the team's questions" if way.startswith(PLAN) else f"Ask by {way}"


def team_verdict(results: Results) -> Verdict:
    """The way with the highest curve; or the plan, if it is within a point and the gap could be chance."""
    best, measure = results.standings[0], results.measure.replace("_", " ")
    plan = next((standing for standing in results.standings if standing.method.strategy.startswith(PLAN)), best)
    lead = results.lead(best.method, plan.method)
    chosen = plan if lead.value < _SLIGHT and not lead.p < LEVEL else best
    reasons = [f"At a cost of {results.labels[-1]:,} that reached {chosen.final:.1%} {measure}."]
    if chosen.method.strategy != BASELINE:
        ours = f"{chosen.needed:,.0f}, which saves {chosen.saved:.0%}" if chosen.saved >= 0.005 else "no less"
        reasons.append(f"To reach {chosen.level:.1%}, asking at random cost {chosen.random_needed:,.0f}.")
        reasons.append(f"This way cost {ours}.")
    if others := [standing.method for standing in results.standings if standing is not chosen]:
        gap, rival = results.lead(chosen.method, others[0]), others[0]
        name = rival.strategy if rival.learner == chosen.method.learner else str(rival)
        sure = "is more than chance" if gap.p < LEVEL else "could be chance"
        reasons.append(f"The best of the others was {name!r}. The gap of {abs(100 * gap.value):.1f} points {sure}.")
    return TeamVerdict(chosen, tuple(reasons))


def _against_random(standing: Standing, measure: str) -> list[str]:
    if standing.method.strategy == BASELINE:
        return ["With this learner, no strategy did better than labelling at random."]
    start = (
        f"With the same learner, random labelling took {count(round(standing.random_needed), 'label')} to reach "
        f"{standing.level:.1%} {measure}"
    )
    if not standing.saved >= 0.005:
        return [f"{start}, and this strategy got there no sooner."]
    sure = "is more than chance" if standing.gain.p < LEVEL and standing.gain.value > 0 else "could be chance"
    return [
        f"{start}. This strategy took {standing.needed:,.0f}: {standing.saved:.0%} of the labels saved.",
        f"Its gain over random labelling {sure}.",
    ]
