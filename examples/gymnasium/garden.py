"""A picture world with no grid: translucent shapes that overlap, placed anew each episode.

From the root of the repository:

    nrm train 'F(pond & F lawn) & G !nettles' --until 0.95 \\
        --world 'exec:python3 python/nrm_gym.py examples/gymnasium/garden.py:Garden'
"""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

SIDE, STRIDE = 64, 2.0
SOIL, BEETLE = (205, 190, 160), (20, 20, 20)
COLOURS = {"pond": (30, 90, 220), "lawn": (40, 170, 60), "gravel": (120, 120, 130), "nettles": (170, 30, 150)}
ROWS, COLUMNS = np.mgrid[:SIDE, :SIDE]

Frame = NDArray[np.uint8]
Vector = NDArray[np.float32]


class Garden(gym.Env[Frame, Vector]):
    """Tells every shape that the beetle is on."""

    metadata = {"symbols": list(COLOURS), "horizon": 150}  # noqa: RUF012
    observation_space = gym.spaces.Box(0, 255, (SIDE, SIDE, 3), np.uint8)
    action_space = gym.spaces.Box(-1, 1, (2,), np.float32)

    def offsets(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return how far each pixel is, across and down, from a new centre."""
        x, y = self.np_random.uniform(8, SIDE - 8, 2)
        return COLUMNS - x, ROWS - y

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Frame, dict[str, Any]]:
        super().reset(seed=seed)
        (px, py), (lx, ly), (gx, gy), (nx, ny) = (self.offsets() for _ in COLOURS)
        self.shapes = {
            "pond": (px / 14) ** 2 + (py / 9) ** 2 < 1,
            "lawn": (abs(lx) < 9) & (abs(ly) < 12),
            "gravel": abs(gx) + abs(gy) < 15,
            "nettles": (ny < 6) & (2 * abs(nx) < ny + 8),
        }
        ground = np.full((SIDE, SIDE, 3), SOIL, np.float64)
        for name, inside in self.shapes.items():
            ground[inside] += 0.65 * (COLOURS[name] - ground[inside])
        self.ground = ground.astype(np.uint8)
        bare = np.argwhere(~np.any(list(self.shapes.values()), axis=0))
        self.row, self.column = bare[self.np_random.integers(len(bare))].tolist()
        return self.look(), {}

    def look(self) -> Frame:
        frame, row, column = self.ground.copy(), round(self.row), round(self.column)
        frame[max(row - 1, 0) : row + 2, column] = frame[row, max(column - 1, 0) : column + 2] = BEETLE
        return frame

    def step(self, action: Vector) -> tuple[Frame, float, bool, bool, dict[str, Any]]:
        right, down = action.tolist()
        self.column = min(max(self.column + STRIDE * right, 0), SIDE - 1)
        self.row = min(max(self.row + STRIDE * down, 0), SIDE - 1)
        atoms = [name for name, inside in self.shapes.items() if inside[round(self.row), round(self.column)]]
        return self.look(), 0.0, False, False, {"symbol": atoms}
