"""Golden-section search, as the paper uses it to choose user_share."""

import math
from collections.abc import Callable
from functools import cache
from typing import TypeVar

Result = TypeVar("Result")

GOLDEN = (math.sqrt(5) - 1) / 2


def golden_section(trial: Callable[[float], tuple[float, Result]], width: float) -> Result:
    """Narrow [0, 1] to `width` around the highest value, and return the better end's result.

    `trial` gives a value and a result. It is called once for any point, and never at 0 or 1.
    """
    tried = cache(trial)
    low, left, right, high = 0.0, 1 - GOLDEN, GOLDEN, 1.0
    while high - low > width:
        if tried(left)[0] >= tried(right)[0]:
            high, right, left = right, left, right - GOLDEN * (right - low)
        else:
            low, left, right = left, right, left + GOLDEN * (high - left)
    return max((tried(end) for end in (low, high) if 0 < end < 1), key=lambda found: found[0])[1]
