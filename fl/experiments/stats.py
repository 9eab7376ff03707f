"""Means with confidence intervals."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import sqrt
from statistics import fmean, stdev

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """A mean of `n` values, with Student's 95% interval. One value gives no interval."""

    mean: float
    low: float | None
    high: float | None
    n: int

    @property
    def margin(self) -> float | None:
        return None if self.high is None else self.high - self.mean

    @property
    def is_positive(self) -> bool:
        """Whether the whole interval lies above zero."""
        return self.low is not None and self.low > 0

    @property
    def is_negative(self) -> bool:
        return self.high is not None and self.high < 0


def estimate(values: Iterable[float]) -> Estimate | None:
    """mean +- t(0.975, n - 1) s / sqrt(n), or None if there are no values."""
    from scipy.special import stdtrit

    values = list(values)
    if len(values) < 2:
        return Estimate(values[0], None, None, 1) if values else None
    mean, n = fmean(values), len(values)
    margin = float(stdtrit(n - 1, (1 + CONFIDENCE) / 2)) * stdev(values) / sqrt(n)
    return Estimate(mean, mean - margin, mean + margin, n)


def paired(values: Mapping[int, float], reference: Mapping[int, float]) -> Estimate | None:
    """The mean of value - reference, over the seeds that both have."""
    return estimate(values[seed] - reference[seed] for seed in values if seed in reference)
