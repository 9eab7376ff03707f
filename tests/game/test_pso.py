import numpy as np
import pytest
from uavchain.game.pso import particle_swarm


def test_each_problem_finds_its_own_minimum_within_its_box():
    targets = np.array([[0.2, 0.7], [5.0, -3.0], [9.0, 0.0]])
    lower, upper = np.array([[0.0, 0], [-8, -8], [0, -1]]), np.array([[1.0, 1], [8, 8], [2, 1]])
    points, costs = particle_swarm(
        lambda points, _: ((points - targets[:, None]) ** 2).sum(axis=2),
        lower,
        upper,
        np.random.default_rng(0),
        particles=30,
        steps=100,
        inertia=0.7,
        pull=1.5,
    )
    assert points == pytest.approx(targets.clip(lower, upper), abs=1e-3)
    assert costs == pytest.approx([0, 0, 49], abs=1e-5)
