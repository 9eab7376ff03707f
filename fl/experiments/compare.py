"""Methods side by side, on paired seeds."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from ... import InputError, Progress
from ..learn.workers import Compute
from ..task.loading import Overrides, Source, load_scenario
from ..task.scenario import Scenario
from . import store
from .grid import Grid, MethodsWanted, Vary, plan_grid
from .jobs import Job, run_jobs
from .measures import Measure, Outcome
from .results import Comparison, Row

DEFAULT_SEEDS: dict[Measure, int] = {"market": 10, "schedule": 10, "training": 3}
MAX_TRIALS = 100_000

_Pair = tuple[str, str | None]
"""A trial's key, and that of the same trial with every UAV honest, if one misbehaves anywhere."""


def compare(
    scenario: Source = "default",
    overrides: Overrides | None = None,
    *,
    methods: MethodsWanted = None,
    vary: Vary | None = None,
    seeds: int | None = None,
    measure: Measure | str | None = None,
    out: str | os.PathLike[str] | None = None,
    name: str = "results",
    compute: Compute | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Run every method at every combination of the `vary` values, on the same `seeds` seeds.

    `methods` are names, or a mapping from your own names to overrides. `measure` follows from the
    keys involved unless it is given. With `out`, each trial is kept there as it finishes, so that
    a second call resumes, and the tables are written there under `name`.
    """
    grid = plan_grid(scenario, overrides or {}, methods, vary or {}, measure)
    count = DEFAULT_SEEDS[grid.measure] if seeds is None else int(seeds)
    if not 1 <= count <= MAX_TRIALS // len(grid.cases):
        raise InputError(
            f"{count:,} seeds for {len(grid.cases):,} cases: give at least one seed, and at most "
            f"{MAX_TRIALS:,} trials in all."
        )
    all_seeds = tuple(range(grid.scenario.seed, grid.scenario.seed + count))
    jobs, keys = _plan_jobs(grid, all_seeds)

    trials = None if out is None else store.open_store(Path(out))
    done = {key: found for key in jobs if trials and (found := store.load(trials, key))}
    resumed, waiting = len(done), [key for key in jobs if key not in done]
    report = progress or (lambda *_: None)
    report("Trials", len(done), len(jobs))
    for index, outcome in run_jobs([jobs[key] for key in waiting], compute or Compute()):
        done[waiting[index]] = outcome
        if trials:
            store.save(trials, waiting[index], outcome)
        report("Trials", len(done), len(jobs))

    rows = _rows(grid, keys, done)
    comparison = Comparison(
        grid.measure, grid.scenario, grid.methods, all_seeds, store.versions(), rows, resumed
    )
    if not comparison.metrics:
        first = next(iter(done.values()))
        raise InputError(f"All {len(done):,} trials failed. The first: {first.reason}")
    if out is not None:
        comparison.save(Path(out), name)
    return comparison


def _plan_jobs(grid: Grid, seeds: tuple[int, ...]) -> tuple[dict[str, Job], list[dict[int, _Pair]]]:
    """The distinct jobs by key, a seed at a time, and each case's keys by seed."""
    data_digest, jobs = cache(store.data_digest), {}
    keys: list[dict[int, _Pair]] = [{} for _ in grid.cases]
    inputs = [store.inputs_digest(case.scenario) for case in grid.cases]
    has_cheats = grid.measure == "training" and any(_cheats(c.scenario) for c in grid.cases)

    def add(label: str, scenario: Scenario, inputs: str) -> str:
        trains = grid.measure == "training" or scenario.market.accuracy_feedback
        data = data_digest(scenario.data, trained_on=trains)
        key = store.trial_key(grid.measure, scenario, inputs, data)
        jobs.setdefault(key, Job(label, grid.measure, scenario, inputs))
        return key

    load_scenario(grid.scenario, {"seed": seeds[-1]})
    for seed in seeds:
        for case, own_inputs, own_keys in zip(grid.cases, inputs, keys, strict=True):
            label = f"{case.label}, seed {seed}"
            changes = {
                "seed": seed,
                "uavs": {n: case.scenario.uavs[n] for n in _cheats(case.scenario)},
            }
            scenario = case.scenario.model_copy(update=changes)
            honest = scenario.model_copy(update={"uavs": {}})
            twin = add(f"{label}, all honest", honest, own_inputs) if has_cheats else None
            own_keys[seed] = add(label, scenario, own_inputs), twin
    return jobs, keys


def _cheats(scenario: Scenario) -> list[int]:
    return [number for number, uav in scenario.uavs.items() if uav.behaviour != "honest"]


def _rows(grid: Grid, keys: list[dict[int, _Pair]], done: dict[str, Outcome]) -> tuple[Row, ...]:
    rows: list[Row] = []
    for place, (case, own_keys) in enumerate(zip(grid.cases, keys, strict=True)):
        outcomes = {
            seed: _against_honest(case.scenario, done[key], done[twin]) if twin else done[key]
            for seed, (key, twin) in own_keys.items()
        }
        first = place - place % len(grid.methods) if len(grid.methods) > 1 else 0
        rows.append(Row(case, outcomes, rows[first] if first < place else None))
    return tuple(rows)


def _against_honest(scenario: Scenario, outcome: Outcome, honest: Outcome) -> Outcome:
    """Add what misbehaving UAVs earned against their own honest pay, and the harm to accuracy."""
    if outcome.failure or honest.failure:
        return outcome
    added = {"accuracy_change": outcome.metrics["accuracy"] - honest.metrics["accuracy"]}
    uavs = _cheats(scenario) or list(honest.pay_wei)
    if honest_wei := sum(honest.pay_wei[uav] for uav in uavs):
        added["pay_vs_honest"] = sum(outcome.pay_wei[uav] for uav in uavs) / honest_wei
    return replace(outcome, metrics=outcome.metrics | added)
