"""Two of Gymnasium's control problems, with continuous actions and with symbols for regions of their states.

From the root of the repository:

    nrm train 'F(left & F summit)' --until 0.95 \\
        --world 'exec:python3 python/nrm_gym.py examples/gymnasium/swing.py:MountainCar'
    nrm train 'F(fast & F(upright & slow))' --until 0.95 \\
        --world 'exec:python3 python/nrm_gym.py examples/gymnasium/swing.py:Pendulum'
"""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]


class Regions(gym.Wrapper[Vector, Vector, Vector, Vector]):
    """Tells the names of the regions that the state is in. Several may hold at once."""

    def __init__(self, name: str) -> None:
        super().__init__(gym.make(name, disable_env_checker=True))
        self.metadata = {"symbols": list(self.regions(self.observation_space.sample()))}

    def regions(self, state: Vector) -> dict[str, bool]:
        raise NotImplementedError

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        state, reward, terminated, truncated, _ = self.env.step(action)
        atoms = [name for name, holds in self.regions(state).items() if holds]
        return state, float(reward), terminated, truncated, {"symbol": atoms}


class MountainCar(Regions):
    """The summit is where Gymnasium's own episode ends."""

    def __init__(self) -> None:
        super().__init__("MountainCarContinuous-v0")

    def regions(self, state: Vector) -> dict[str, bool]:
        position, _ = state.tolist()
        return {"left": position < -1.0, "summit": position >= 0.45}


class Pendulum(Regions):
    """Upright is within 26 degrees of the top. Speeds are in radians a second, of at most 8."""

    def __init__(self) -> None:
        super().__init__("Pendulum-v1")

    def regions(self, state: Vector) -> dict[str, bool]:
        cosine, _, speed = state.tolist()
        return {"fast": abs(speed) > 6, "slow": abs(speed) < 2, "upright": cosine > 0.9}
