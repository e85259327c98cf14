"""A world of floats with a symbol that fades: a kettle heats on the stove, and cools as it is carried to the table.

From the root of the repository:

    nrm train 'F(hot & F table)' --until 0.95 --world 'exec:python3 python/nrm_gym.py examples/gymnasium/kettle.py:Kettle'
"""

import math
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

Frame = NDArray[np.float32]
STOVE, TABLE, RADIUS, STRIDE = (0.2, 0.25), (0.8, 0.75), 0.2, 0.12
MOVES = [(-1, 0), (0, 1), (1, 0), (0, -1)]
HOT, HEATING, COOLING = 0.5, 0.35, 0.97


class Kettle(gym.Env[Frame, int]):
    """Observes a place in the unit square and a temperature. Tells `table` at the table, else `hot` above half heat."""

    metadata = {"symbols": ["hot", "table"], "horizon": 60}

    def __init__(self) -> None:
        self.observation_space = gym.spaces.Box(0, 1, (3,), np.float32)
        self.action_space = gym.spaces.Discrete(len(MOVES))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Frame, dict[str, Any]]:
        super().reset(seed=seed)
        self.place, self.heat = self.np_random.uniform(0, 1, 2), 0.0
        return self.look(), {}

    def step(self, action: int) -> tuple[Frame, float, bool, bool, dict[str, Any]]:
        self.place = (self.place + STRIDE * np.array(MOVES[action])).clip(0, 1)
        self.heat = self.heat + HEATING * (1 - self.heat) if math.dist(self.place, STOVE) < RADIUS else COOLING * self.heat
        return self.look(), 0.0, False, False, {"symbol": "table" if math.dist(self.place, TABLE) < RADIUS else "hot" if self.heat > HOT else None}

    def look(self) -> Frame:
        return np.array([*self.place, self.heat], np.float32)
