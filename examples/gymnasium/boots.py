"""The smallest shortcut of context: a walk of six cells, with boots in the first and a summit in the last.

From the root of the repository:

    nrm audit 'F(shod & F summit)' --world 'exec:python3 python/nrm_gym.py examples/gymnasium/boots.py:Boots'
"""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

Frame = NDArray[np.float32]
CELLS = 6


class Boots(gym.Env[Frame, int]):
    """Tells `summit` in the last cell, else `shod` once the boots are on. They look different on the step that finds them."""

    metadata = {"symbols": ["shod", "summit"], "horizon": 30}

    def __init__(self) -> None:
        self.observation_space = gym.spaces.Box(0, 1, (CELLS + 2,), np.float32)
        self.action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Frame, dict[str, Any]]:
        super().reset(seed=seed)
        self.x, self.worn = int(self.np_random.integers(1, CELLS - 1)), 0
        return self.look(), {}

    def step(self, action: int) -> tuple[Frame, float, bool, bool, dict[str, Any]]:
        self.x = min(max(self.x + 2 * action - 1, 0), CELLS - 1)
        self.worn += bool(self.worn or self.x == 0)
        return self.look(), 0.0, False, False, {"symbol": "summit" if self.x == CELLS - 1 else "shod" if self.worn else None}

    def look(self) -> Frame:
        return np.array([*np.eye(CELLS)[self.x], self.worn == 1, self.worn > 1], np.float32)
