"""Strategies × learners × data sets, and the tables of the results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import permutations, product
from typing import Any

import numpy as np

from fewlabels.active.strategies import Strategy
from fewlabels.core.errors import InputError
from fewlabels.learners.registry import reads_pixels
from fewlabels.studies.datasets import ALL
from fewlabels.studies.design import Design, Method
from fewlabels.studies.policies import Policy, team_methods
from fewlabels.studies.results import Results, stacked
from fewlabels.studies.runs import MEASURES, Run
from fewlabels.studies.schedule import Planned, method_digest, play_all
from fewlabels.studies.splits import CrossValidation, Fold
from fewlabels.studies.verdict import Verdict, team_verdict, verdict
from fewlabels.tables import table_like

Row = dict[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `fewlabels.compare` found. Print it to read what to use.

    Its tables are pandas dataframes for a caller who gave pandas, and otherwise polars ones.

    Attributes
    ----------
    results : dict of Results
        By data set. With several, "(all)" comes first, and counts each alike.
    reused : int
        How many runs an earlier comparison had already played.
    shared : bool
        Whether other processes could play runs. Pixels and large bags are read on demand, by this one alone.
    """

    design: Design
    validations: Sequence[CrossValidation]
    results: dict[str, Results]
    reused: int
    shared: bool
    like: Any = None

    def __repr__(self) -> str:
        return "\n".join([str(self.verdict), *self.notes])

    @property
    def notes(self) -> list[str]:
        """What was left out of each data set or assumed of it, and where it was too small for the design."""
        return [
            f"{validation.data.name}: {note}"
            for validation in self.validations
            for note in (*validation.data.items.notes, *validation.data.notes, *validation.notes)
        ]

    @property
    def overall(self) -> Results:
        """The results over all the data."""
        return next(iter(self.results.values()))

    @cached_property
    def verdict(self) -> Verdict:
        """The method to use."""
        return (team_verdict if self.design.raters else verdict)(self.overall)

    @cached_property
    def curves(self) -> Any:
        """A row for each data set, method and round: each measure with its band, and the strategy's notes."""
        return self._table(self._curves())

    @cached_property
    def wins(self) -> Any:
        """At each checkpoint and by each measure, every two methods that share a strategy or a learner."""
        return self._table(self._wins())

    @cached_property
    def summary(self) -> Any:
        """A row for each data set and method, best first: its mean score, its gain over random, labels saved."""
        return self._table(self._summary())

    @cached_property
    def runs(self) -> Any:
        """The measures of every run after every round, for statistics of your own."""
        return self._table(self._runs())

    def _table(self, rows: Iterator[Row]) -> Any:
        listed = list(rows)
        names = dict.fromkeys(name for row in listed for name in row) or _WINS
        titles = {name: _BY_COST.get(name, name) if self.design.raters else name for name in names}
        return table_like(
            self.like, {titles[name]: np.array([row.get(name, np.nan) for row in listed]) for name in names}
        )

    def _each(self) -> Iterator[tuple[CrossValidation, Results, Method]]:
        for validation in self.validations:
            results = self.results[validation.data.name]
            yield from ((validation, results, method) for method in results.methods)

    def _curves(self) -> Iterator[Row]:
        for _, results, method in self._each():
            curves = {name: results.curve(method, name) for name in (*MEASURES, *results.notes(method))}
            for step, labels in enumerate(results.labels.tolist()):
                row = {"dataset": results.name, **vars(method), "labels": labels}
                for name, curve in curves.items():
                    figure = curve[step].figure
                    band = {f"{name}_low": figure.low, f"{name}_high": figure.high} if name in MEASURES else {}
                    row |= {name: figure.value, **band}
                yield row

    def _wins(self) -> Iterator[Row]:
        for results in self.results.values():
            pairs = [
                (a, b)
                for a, b in permutations(results.methods, 2)
                if a.learner == b.learner or a.strategy == b.strategy
            ]
            for measure, labels, (method, rival) in product(MEASURES, results.checkpoints, pairs):
                duel = results.duel(method, rival, measure, labels)
                values = (
                    *(results.name, measure, labels, method.strategy, method.learner, rival.strategy, rival.learner),
                    *(duel.wins, duel.ties, duel.losses, duel.win_rate, duel.difference.value),
                    *(duel.wilcoxon_p, duel.difference.p),
                )
                yield dict(zip(_WINS, values, strict=True))

    def _summary(self) -> Iterator[Row]:
        for results in self.results.values():
            for standing in results.standings:
                yield {
                    "dataset": results.name,
                    **vars(standing.method),
                    "mean": standing.mean,
                    "final": standing.final,
                    "gain": standing.gain.value,
                    "gain_low": standing.gain.low,
                    "gain_high": standing.gain.high,
                    "corrected_p": standing.gain.p,
                    "level": standing.level,
                    "labels_needed": standing.needed,
                    "random_needed": standing.random_needed,
                    "saved": standing.saved,
                }

    def _runs(self) -> Iterator[Row]:
        for validation, results, method in self._each():
            scores = {measure: results.runs(method, measure)[0].tolist() for measure in MEASURES}
            for (run, fold), (step, labels) in product(enumerate(validation.folds), enumerate(results.labels.tolist())):
                place = {"repeat": fold.repeat, "fold": fold.number, "labels": labels}
                yield {"dataset": results.name, **vars(method), **place, **{m: scores[m][run][step] for m in MEASURES}}


_BY_COST = {"labels": "cost", "labels_needed": "cost_needed"}
_WINS = (
    *("dataset", "measure", "labels", "strategy", "learner", "rival_strategy", "rival_learner"),
    *("wins", "ties", "losses", "win_rate", "difference", "wilcoxon_p", "corrected_p"),
)


def run_comparison(
    validations: Sequence[CrossValidation],
    methods: dict[Method, tuple[Strategy, Any]],
    design: Design,
    reuse: bool,
    like: Any = None,
) -> Comparison:
    """Play every method on every fold. The tables will be dataframes of the kind of `like`."""
    policies: dict[Method, Policy] = {}
    if design.raters:
        if len({validation.modelled for validation in validations}) > 1:
            raise InputError("Some of the data sets have features and some have none. Compare each kind apart.")
        methods, policies = team_methods(methods, design.raters, validations[0].modelled)
    keys = {method: method_digest(*parts) if reuse else None for method, parts in methods.items()}
    seeing = {method for method, (_, learner) in methods.items() if reads_pixels(learner)}

    def run(validation: CrossValidation, fold: Fold, method: Method) -> Run:
        split = validation.with_pixels(fold) if method in seeing else validation.split(fold)
        return Run(
            method, *methods[method], split, validation.labels, design.audit, design.objective, policies.get(method)
        )

    # The first fold of every data set comes first, so that a method which cannot work fails soon.
    order = sorted(
        ((validation, fold) for validation in validations for fold in validation.folds),
        key=lambda pair: (pair[1].repeat, pair[1].number),
    )
    plan = {}
    for validation, fold in order:
        protocol = (
            validation.key(fold),
            int(validation.labels[-1]),
            design.batch,
            float(design.audit),
            design.objective,
        )
        for method, key in keys.items():
            whole = None if key is None else f"{key} {protocol} {policies.get(method)}".encode()
            plan[fold, method] = Planned(whole, partial(run, validation, fold, method))
    shared = not seeing and all(validation.portable for validation in validations)
    played, reused = play_all(list(plan.values()), shared)
    figures = dict(zip(plan, played, strict=True))

    measure, results = "balanced_accuracy" if design.objective == "balanced" else "accuracy", {}
    for validation in validations:
        name = validation.data.name
        scores = {method: stacked([figures[fold, method] for fold in validation.folds]) for method in methods}
        results[name] = Results(name, validation.labels, [scores], [validation.overlap], measure)
    if len(results) > 1:
        results = {ALL: Results.together(ALL, list(results.values())), **results}
    return Comparison(design, validations, results, reused, shared, like)
