"""Run a paper's saved comparisons, and judge its claims."""

import os
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ... import InputError, Progress
from ..learn.workers import Compute
from ..task.loading import Overrides
from ..task.settings import flatten
from ..task.tables import write_csv
from . import market_paper, swarm_paper
from .claims import Claim
from .compare import compare
from .grid import plan_grid
from .measures import can_show
from .results import Comparison

PAPERS = {"market": market_paper, "swarm": swarm_paper}


@dataclass(frozen=True)
class Reproduction:
    paper: str
    title: str
    note: str
    claims: tuple[Claim, ...]
    comparisons: dict[str, Comparison]

    def to_json(self) -> dict[str, Any]:
        return {
            "paper": self.paper,
            "title": self.title,
            "note": self.note,
            "claims": [asdict(claim) | {"verdict": claim.verdict} for claim in self.claims],
            "comparisons": {name: each.to_json() for name, each in self.comparisons.items()},
        }


def reproduce(
    paper: str,
    overrides: Overrides | None = None,
    *,
    seeds: int | None = None,
    out: str | os.PathLike[str] | None = None,
    compute: Compute | None = None,
    progress: Progress | None = None,
) -> Reproduction:
    """Reproduce the `market` or the `swarm` paper. With `out` it resumes, and writes its tables."""
    if paper not in PAPERS:
        raise InputError(f"There is no paper '{paper}'. Use {' or '.join(PAPERS)}.")
    if seeds is not None and seeds < 2:
        raise InputError("Claims are judged by confidence intervals, so give at least 2 seeds.")
    source, overrides = PAPERS[paper], flatten(overrides or {})

    # An override need only reach one study. Every study is checked before the first one runs.
    studies, own_overrides = source.STUDIES, {}
    shown = {key for key in overrides for each in studies.values() if can_show(each.measure, key)}
    for name, study in studies.items():
        elsewhere = {key for key in shown if not can_show(study.measure, key)}
        own_overrides[name] = {k: v for k, v in overrides.items() if k not in elsewhere}
        plan_grid(source.PRESET, own_overrides[name], study.methods, study.vary, study.measure)

    def report(study: str, _label: str, done: int, total: int) -> None:
        if progress is not None:
            progress(study.capitalize(), done, total)

    results = {
        name: compare(
            source.PRESET,
            own_overrides[name],
            methods=study.methods,
            vary=study.vary,
            seeds=seeds or study.seeds,
            measure=study.measure,
            out=out,
            name=f"results-{name}",
            compute=compute,
            progress=partial(report, name),
        )
        for name, study in studies.items()
    }
    claims = tuple(source.claims(results))
    if out is not None:
        rows = [(claim.claim, claim.result, claim.verdict, claim.criterion) for claim in claims]
        write_csv(
            Path(out) / "results-claims.csv", ("claim", "result", "verdict", "holds_if"), rows
        )
    return Reproduction(paper, source.TITLE, source.NOTE, claims, results)
