"""A finished comparison: its trials, their means and paired differences, and its files."""

import json
from collections import Counter
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..task.scenario import Scenario
from ..task.tables import write_csv
from .grid import Case, shown
from .measures import CHEAT_HEADLINES, HEADLINES, Measure, Outcome
from .stats import Estimate, estimate, paired


@dataclass(frozen=True)
class Row:
    """One case, over all seeds."""

    case: Case
    outcomes: dict[int, Outcome]
    """By seed."""
    reference: "Row | None"
    """What differences are taken from: the first method here or, with one method, the first row."""

    def values(self, metric: str) -> dict[int, float]:
        """The metric by seed, where there is one."""
        found = ((seed, outcome.metrics.get(metric)) for seed, outcome in self.outcomes.items())
        return {seed: value for seed, value in found if value is not None}

    def mean(self, metric: str) -> Estimate | None:
        return estimate(self.values(metric).values())

    def difference(self, metric: str) -> Estimate | None:
        """From the reference, seed by seed."""
        return self.reference and paired(self.values(metric), self.reference.values(metric))

    def curve(self, name: str) -> list[Estimate | None]:
        """`accuracy` or `loss` by round, over the runs that got so far."""
        runs = [outcome.curves.get(name, []) for outcome in self.outcomes.values()]
        columns = ([run[at] for run in runs if at < len(run)] for at in range(max(map(len, runs))))
        return [estimate(value for value in column if value is not None) for column in columns]

    @property
    def failures(self) -> dict[str, int]:
        """How many seeds gave nothing to measure, by cause."""
        return dict(Counter(each.failure for each in self.outcomes.values() if each.failure))


@dataclass(frozen=True)
class Comparison:
    measure: Measure
    scenario: Scenario
    methods: dict[str, dict[str, Any]]
    """Each method's overrides."""
    seeds: tuple[int, ...]
    versions: dict[str, str]
    rows: tuple[Row, ...]
    resumed: int
    """How many trials were found already finished."""

    @property
    def varied(self) -> list[str]:
        return list(self.rows[0].case.point)

    @cached_property
    def metrics(self) -> list[str]:
        outcomes = (outcome for row in self.rows for outcome in row.outcomes.values())
        return list(dict.fromkeys(name for outcome in outcomes for name in outcome.metrics))

    @property
    def headlines(self) -> dict[str, str]:
        """The leading metrics, and their titles."""
        titles = CHEAT_HEADLINES if "accuracy_change" in self.metrics else HEADLINES[self.measure]
        return {metric: title for metric, title in titles.items() if metric in self.metrics}

    def row(self, method: str, *values: Any) -> Row:
        """A method's row, at these values of the varied keys."""
        by_case = {
            (row.case.method, *map(shown, row.case.point.values())): row for row in self.rows
        }
        return by_case[method, *map(shown, values)]

    def to_json(self) -> dict[str, Any]:
        def each_metric(find: Any) -> dict[str, Any]:
            return {metric: asdict(found) for metric in self.metrics if (found := find(metric))}

        return {
            "measure": self.measure,
            "scenario": self.scenario.model_dump(mode="json"),
            "methods": json.loads(json.dumps(self.methods, default=str)),
            "seeds": list(self.seeds),
            "versions": self.versions,
            "rows": [
                {
                    "method": row.case.method,
                    "point": row.case.point,
                    "failures": row.failures,
                    "means": each_metric(row.mean),
                    "reference": row.reference and row.reference.case.label,
                    "differences": each_metric(row.difference),
                }
                for row in self.rows
            ],
        }

    def save(self, folder: Path, name: str = "results") -> None:
        """Write NAME.csv (a line a trial), NAME-summary.csv, NAME.json and any NAME-rounds.csv."""
        lead, metrics = ["method", *self.varied], self.metrics
        trials, summary, rounds = [], [], []
        for row in self.rows:
            cells = [row.case.method, *map(_cell, row.case.point.values())]
            for seed, outcome in row.outcomes.items():
                values = map(outcome.metrics.get, metrics)
                trials.append([*cells, seed, outcome.failure or "ok", *values, outcome.reason])
                by_round = enumerate(zip(*outcome.curves.values(), strict=True), 1)
                rounds += [[*cells, seed, number, *point] for number, point in by_round]
            failed, reference = sum(row.failures.values()), row.reference
            for metric in metrics:
                estimates = *_cells(row.mean(metric)), *_cells(row.difference(metric))
                summary.append(
                    [*cells, metric, failed, *estimates, reference and reference.case.label]
                )

        write_csv(folder / f"{name}.csv", [*lead, "seed", "status", *metrics, "reason"], trials)
        columns = ["metric", "failed", "n", "mean", "low", "high"]
        columns += ["pairs", "difference", "difference_low", "difference_high", "reference"]
        write_csv(folder / f"{name}-summary.csv", [*lead, *columns], summary)
        (folder / f"{name}.json").write_text(json.dumps(self.to_json(), indent=1), "utf-8")
        by_round_file = folder / f"{name}-rounds.csv"
        by_round_file.unlink(missing_ok=True)
        if rounds:
            write_csv(by_round_file, [*lead, "seed", "round", "accuracy", "loss"], rounds)


def _cell(value: Any) -> Any:
    return value if type(value) in (int, float) else shown(value)


def _cells(found: Estimate | None) -> tuple[float | None, ...]:
    return (found.n, found.mean, found.low, found.high) if found else (0, None, None, None)
