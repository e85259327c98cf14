"""A second picture world with no grid: a boat among things that lie on top of one another, with discrete moves.

From the root of the repository:

    nrm train 'F(buoy & F dock) & G !reef' --until 0.95 \\
        --world 'exec:python3 python/nrm_gym.py examples/gymnasium/harbour.py:Harbour'
"""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

HEIGHT, WIDTH = 48, 72
SEA, BOAT = (15, 60, 110), (255, 140, 0)
# Later things are drawn over earlier ones, and only the topmost counts.
COLOURS = {"weed": (30, 110, 70), "reef": (150, 150, 150), "dock": (120, 80, 40), "buoy": (220, 40, 90)}
MOVES = [(2, 0), (0, 2), (-2, 0), (0, -2), (1, 1), (1, -1), (-1, 1), (-1, -1)]
ROWS, COLUMNS = np.mgrid[:HEIGHT, :WIDTH]

Frame = NDArray[np.uint8]


class Harbour(gym.Env[Frame, int]):
    """Tells the thing that the middle of the boat is on."""

    metadata = {"symbols": list(COLOURS), "horizon": 160}  # noqa: RUF012
    observation_space = gym.spaces.Box(0, 255, (HEIGHT, WIDTH, 3), np.uint8)
    action_space: gym.Space[Any] = gym.spaces.Discrete(len(MOVES))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Frame, dict[str, Any]]:
        super().reset(seed=seed)
        x, y = (grid - self.np_random.uniform(6, side - 6, (4, 1, 1)) for grid, side in ((COLUMNS, WIDTH), (ROWS, HEIGHT)))
        shapes = [np.hypot(x[0], y[0]) < 16, abs(x[1]) + abs(y[1]) < 8, (abs(x[2]) < 13) & (abs(y[2]) < 5), np.hypot(x[3], y[3]) < 6]
        self.things = np.zeros((HEIGHT, WIDTH), int)
        for number, inside in enumerate(shapes, 1):
            self.things[inside] = number
        self.chart = np.array([SEA, *COLOURS.values()], np.uint8)[self.things]
        open_sea = np.argwhere(self.things == 0)
        self.row, self.column = open_sea[self.np_random.integers(len(open_sea))].tolist()
        return self.look(), {}

    def look(self) -> Frame:
        frame: Frame = self.chart.copy()
        frame[max(self.row - 1, 0) : self.row + 2, max(self.column - 1, 0) : self.column + 2] = BOAT
        return frame

    def step(self, action: int) -> tuple[Frame, float, bool, bool, dict[str, Any]]:
        down, right = MOVES[action]
        self.row, self.column = min(max(self.row + down, 0), HEIGHT - 1), min(max(self.column + right, 0), WIDTH - 1)
        return self.look(), 0.0, False, False, {"symbol": [None, *COLOURS][self.things[self.row, self.column]]}
