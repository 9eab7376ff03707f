"""The parts of a reproduction: saved comparisons, and claims judged from their results."""

from dataclasses import dataclass
from statistics import fmean

from ... import InputError
from .grid import Vary
from .measures import Measure
from .methods import Methods
from .results import Row
from .stats import Estimate, estimate


@dataclass(frozen=True)
class Study:
    """A saved comparison."""

    methods: Methods
    vary: Vary
    measure: Measure
    seeds: int


@dataclass(frozen=True)
class Claim:
    claim: str
    result: str
    criterion: str
    """The claim holds if this is so."""
    holds: bool

    @property
    def verdict(self) -> str:
        return "holds" if self.holds else "does not hold"


def mean_of(row: Row, metric: str) -> float:
    return _needed(row.mean(metric), row).mean


def change(row: Row, reference: Row, metric: str) -> Estimate:
    """The paired difference, as a share of the size of the reference's mean on the same seeds."""
    values, base = row.values(metric), reference.values(metric)
    seeds = [seed for seed in values if seed in base]
    scale = abs(fmean(base[seed] for seed in seeds)) if seeds else 0
    differences = ((values[seed] - base[seed]) / (scale or 1) for seed in seeds)
    return _needed(estimate(differences), reference if values else row)


def _needed(found: Estimate | None, row: Row) -> Estimate:
    if found is None:
        causes = ", ".join(row.failures) or "no seed in common"
        raise InputError(
            f"Cannot judge a claim: {row.case.label} gave no result ({causes}). Raise --seeds."
        )
    return found
