"""The [users] section of a scenario, and the ground users that it describes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

MAX_USERS = 200_000
MAX_SAMPLES = 1_000_000_000
DEFAULT_SAMPLES = 300

# Where the paper's setting differs from the defaults.
PAPER = {"field_m": 400.0, "samples": 600}


class UsersParams(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """Where the ground users stand, and how much data each holds."""

    count: int = Field(
        default=30, ge=1, le=MAX_USERS, description="How many users are placed at random."
    )
    field_m: float = Field(
        default=250.0, gt=0, le=1e7, description="The side of the square in which they are placed."
    )
    file: Path | None = Field(
        default=None,
        description="A CSV file of your own users, with x and y in metres or latitude and "
        "longitude, and optionally id, samples and payout address.",
    )
    samples: int | None = Field(
        default=None,
        ge=1,
        le=MAX_SAMPLES,
        description=f"The samples that a user holds where the file does not say; unset, "
        f"{DEFAULT_SAMPLES}, or an even share of an image folder.",
    )

    def ignored(self) -> dict[str, str]:
        """Each key that has no effect under the other values, and why."""
        if self.file is None:
            return {}
        return dict.fromkeys(("count", "field_m"), "users.file gives the users")


@dataclass(frozen=True)
class Population:
    """The ground users, in the order of their file. Positions are x + iy in metres."""

    ids: list[str]
    xy_m: NDArray[np.complex128]
    samples: list[int | None]
    """None where the file does not say."""
    payout_addresses: list[str | None]
    degrees: NDArray[np.float64] | None = None
    """Rows of latitude and longitude, if the file gives them."""
    east: NDArray[np.complex128] | None = None
    """Which way is east at each user, if the positions were projected from degrees."""


def random_users(params: UsersParams, seed: int) -> Population:
    """Users spread uniformly over the field. A larger count keeps the users of a smaller one."""
    xy_m = np.random.default_rng(seed).uniform(0, params.field_m, (params.count, 2))
    ids = [f"user-{index}" for index in range(params.count)]
    return Population(ids, xy_m[:, 0] + 1j * xy_m[:, 1], [None] * len(ids), [None] * len(ids))
