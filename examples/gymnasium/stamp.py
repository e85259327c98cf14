"""A picture world with a symbol that can be lost: a stamp takes ink at the pad, and keeps it until it crosses a puddle.

From the root of the repository:

    nrm train 'F(inked & F letter)' --until 0.95 --world 'exec:python3 python/nrm_gym.py examples/gymnasium/stamp.py:Stamp'
"""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

Frame = NDArray[np.uint8]
ROWS, COLUMNS, TILE = 4, 6, 6
MOVES = [(-1, 0), (0, 1), (1, 0), (0, -1)]
DESK, PAD, LETTER, PUDDLE, DRY, INKED = (110, 80, 50), (30, 30, 30), (245, 240, 220), (90, 170, 230), (170, 170, 170), (200, 30, 120)


class Stamp(gym.Env[Frame, int]):
    """Tells `letter` on the letter, else `inked` while the stamp has ink, which its colour shows. The layout is new in each episode."""

    metadata = {"symbols": ["inked", "letter"], "horizon": 40, "patch": TILE}

    def __init__(self) -> None:
        self.observation_space = gym.spaces.Box(0, 255, (ROWS * TILE, COLUMNS * TILE, 3), np.uint8)
        self.action_space = gym.spaces.Discrete(len(MOVES))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Frame, dict[str, Any]]:
        super().reset(seed=seed)
        self.stamp, self.pad, self.letter, self.puddle = (divmod(int(cell), COLUMNS) for cell in self.np_random.choice(ROWS * COLUMNS, 4, replace=False))
        self.inked = False
        return self.look(), {}

    def step(self, action: int) -> tuple[Frame, float, bool, bool, dict[str, Any]]:
        row, column = (min(max(at + by, 0), size - 1) for at, by, size in zip(self.stamp, MOVES[action], (ROWS, COLUMNS)))
        self.stamp = row, column
        self.inked = self.stamp == self.pad or self.inked and self.stamp != self.puddle
        return self.look(), 0.0, False, False, {"symbol": "letter" if self.stamp == self.letter else "inked" if self.inked else None}

    def look(self) -> Frame:
        frame = np.full((ROWS * TILE, COLUMNS * TILE, 3), DESK, np.uint8)
        things = (self.pad, PAD, 0), (self.letter, LETTER, 0), (self.puddle, PUDDLE, 0), (self.stamp, INKED if self.inked else DRY, 1)
        for (row, column), colour, margin in things:
            frame[row * TILE + margin : (row + 1) * TILE - margin, column * TILE + margin : (column + 1) * TILE - margin] = colour
        return frame
