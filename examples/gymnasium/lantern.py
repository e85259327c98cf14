"""A picture world with a symbol that lasts for a time: a lantern is lit at the fire, and burns down over ten steps.

From the root of the repository:

    nrm train 'F(lit & F cave)' --until 0.95 --world 'exec:python3 python/nrm_gym.py examples/gymnasium/lantern.py:Lantern'
"""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

Frame = NDArray[np.uint8]
SIDE, TILE, FUEL = 5, 4, 10
MOVES = [(-1, 0), (0, 1), (1, 0), (0, -1)]
FIRE, CAVE, WALKER, FLAME = (220, 60, 20), (70, 70, 200), (240, 240, 240), (250, 210, 40)


class Lantern(gym.Env[Frame, int]):
    """Tells `cave` in the cave, else `lit` while there is fuel, which a bar under the grid shows. The layout is new in each episode."""

    metadata = {"symbols": ["lit", "cave"], "horizon": 40, "patch": TILE}

    def __init__(self) -> None:
        self.observation_space = gym.spaces.Box(0, 255, ((SIDE + 1) * TILE, SIDE * TILE, 3), np.uint8)
        self.action_space = gym.spaces.Discrete(len(MOVES))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Frame, dict[str, Any]]:
        super().reset(seed=seed)
        self.walker, self.fire, self.cave = (divmod(int(cell), SIDE) for cell in self.np_random.choice(SIDE * SIDE, 3, replace=False))
        self.fuel = 0
        return self.look(), {}

    def step(self, action: int) -> tuple[Frame, float, bool, bool, dict[str, Any]]:
        row, column = (min(max(at + by, 0), SIDE - 1) for at, by in zip(self.walker, MOVES[action]))
        self.walker = row, column
        self.fuel = FUEL if self.walker == self.fire else max(self.fuel - 1, 0)
        return self.look(), 0.0, False, False, {"symbol": "cave" if self.walker == self.cave else "lit" if self.fuel else None}

    def look(self) -> Frame:
        frame = np.zeros(((SIDE + 1) * TILE, SIDE * TILE, 3), np.uint8)
        for (row, column), colour, margin in (self.fire, FIRE, 0), (self.cave, CAVE, 0), (self.walker, WALKER, 1):
            frame[row * TILE + margin : (row + 1) * TILE - margin, column * TILE + margin : (column + 1) * TILE - margin] = colour
        frame[SIDE * TILE + 1 :, : self.fuel * SIDE * TILE // FUEL] = FLAME
        return frame
