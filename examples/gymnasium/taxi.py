"""Gymnasium's own Taxi, seen as the pixels that it renders. It needs pygame.

From the root of the repository:

    nrm train 'F(aboard & F delivered)' --until 0.95 \\
        --world 'exec:python3 python/nrm_gym.py examples/gymnasium/taxi.py:Taxi'
"""

import functools
import os
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("SDL_AUDIODRIVER", "dummy")

NAME = max(name for name in gym.registry if name.startswith("Taxi-v"))
ROWS, COLUMNS, TILE, SHRINK = 7, 11, 50, 10  # Taxi draws 7×11 tiles of 50 pixels.
SIDE = TILE // SHRINK
IN_TAXI = 4  # the passenger's place, after the four stands
MOVES = range(4)  # The other actions pick up and set down.

Frame = NDArray[np.uint8]


@functools.cache
def camera() -> Any:
    """Return a Taxi that only draws."""
    taxi: Any = gym.make(NAME, render_mode="rgb_array").unwrapped
    taxi.reset()
    taxi.render()
    taxi.background_img = taxi.background_img.convert(taxi.window)  # It is opaque, and blending it took most of the time.
    return taxi


@functools.cache
def draw(state: int, facing: int) -> Frame:
    """Return Taxi's own picture, shrunk. Drawing takes milliseconds, and there are under 2,000 pictures."""
    taxi = camera()
    taxi.s, taxi.lastaction = state, facing
    blocks = taxi.render().reshape(ROWS * SIDE, SHRINK, COLUMNS * SIDE, SHRINK, 3)
    frame: Frame = (blocks.sum(1, np.uint16).sum(2) // SHRINK**2).astype(np.uint8)
    return frame


class Taxi(gym.Wrapper[Frame, int, int, int]):
    """Tells `aboard` while the passenger is in the taxi, and `delivered` when they are set down at the hotel."""

    def __init__(self) -> None:
        super().__init__(gym.make(NAME, disable_env_checker=True))
        self.metadata = {"symbols": ["aboard", "delivered"], "patch": SIDE}
        self.observation_space = gym.spaces.Box(0, 255, (ROWS * SIDE, COLUMNS * SIDE, 3), np.uint8)
        self.taxi: Any = self.env.unwrapped

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Frame, dict[str, Any]]:
        state, _ = self.env.reset(seed=seed, options=options)
        self.facing = 0
        return draw(state, self.facing), {}

    def step(self, action: int) -> tuple[Frame, float, bool, bool, dict[str, Any]]:
        state, reward, terminated, truncated, _ = self.env.step(action)
        _, _, passenger, _ = self.taxi.decode(state)
        symbol = "delivered" if terminated else "aboard" if passenger == IN_TAXI else None
        self.facing = action if action in MOVES else self.facing
        return draw(state, self.facing), float(reward), terminated, truncated, {"symbol": symbol}
