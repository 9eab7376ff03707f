"""What deviating is worth, and how little of it an equilibrium may leave."""

from dataclasses import dataclass

# An equilibrium leaves no greater gains than these, as parts of the budget.
CHOICE_TOLERANCE = 1e-6
MOVING_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Gains:
    """The largest gain of each kind, in budget units."""

    users: float
    """A user's, by another upload and power. Exact."""
    user_share: float
    """A UAV's, by another user_share and clock, to which its users respond."""
    moving: float
    """A UAV's, by another position as well. The best that a search found."""
    switching: float
    """A user's, by changing UAV before anyone responds. No part of the equilibrium's test."""

    @property
    def largest(self) -> float:
        return max(self.users, self.user_share, self.moving)

    def is_equilibrium(self, budget: float) -> bool:
        settled = max(self.users, self.user_share) <= CHOICE_TOLERANCE * budget
        return settled and self.moving <= MOVING_TOLERANCE * budget
