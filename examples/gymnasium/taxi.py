"""Gymnasium's own Taxi, seen as the pixels that it renders. It needs pygame.

From the root of the repository:

    nrm train 'F(aboard & F delivered)' --until 0.95 \\
        --world 'exec:python3 python/nrm_gym.py examples/gymnasium/taxi.py:Taxi'
"""

from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

Frame = NDArray[np.uint8]

ROWS, COLUMNS, TILE, SHRINK = 7, 11, 50, 10  # Taxi draws 7×11 tiles of 50 pixels.
SIDE = TILE // SHRINK
IN_TAXI = 4  # the passenger's place, after the four stands


class Taxi(gym.Wrapper[Frame, int, int, int]):
    """Tells `aboard` while the passenger is in the taxi, and `delivered` when they are set down at the hotel."""

    # Drawing takes milliseconds and there are few frames, so all the copies share them.
    frames: ClassVar[dict[tuple[int, int], Frame]] = {}

    def __init__(self) -> None:
        super().__init__(gym.make("Taxi", render_mode="rgb_array", disable_env_checker=True))
        self.metadata = {"symbols": ["aboard", "delivered"], "patch": SIDE}
        self.observation_space = gym.spaces.Box(0, 255, (ROWS * SIDE, COLUMNS * SIDE, 3), np.uint8)
        self.taxi: Any = self.env.unwrapped

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Frame, dict[str, Any]]:
        state, info = self.env.reset(seed=seed, options=options)
        return self.observe(state), info

    def step(self, action: int) -> tuple[Frame, float, bool, bool, dict[str, Any]]:
        state, reward, terminated, truncated, _ = self.env.step(action)
        _, _, passenger, _ = self.taxi.decode(state)
        symbol = "delivered" if terminated else "aboard" if passenger == IN_TAXI else None
        return self.observe(state), float(reward), terminated, truncated, {"symbol": symbol}

    def observe(self, state: int) -> Frame:
        # The taxi faces the way of its last move, which Taxi notes only when it draws.
        if self.taxi.lastaction in range(4):
            self.taxi.taxi_orientation = self.taxi.lastaction
        key = state, self.taxi.taxi_orientation
        if key not in self.frames:
            blocks = self.taxi.render().reshape(ROWS * SIDE, SHRINK, COLUMNS * SIDE, SHRINK, 3)
            self.frames[key] = (blocks.sum(1, np.uint16).sum(2) // SHRINK**2).astype(np.uint8)
        return self.frames[key]
