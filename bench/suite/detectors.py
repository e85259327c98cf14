"""Two environments of the suite, each with a detector that is noisy and with one that swaps two atoms."""

from typing import Any

import gymnasium as gym
import numpy as np
import pictures
import simulators
from simulators import Env, Info


class Detecting(gym.Wrapper[Any, Any, Any, Any]):
    """Each atom's guess is wrong with the chance `error`, and the guesses for the atoms of `swap` are exchanged."""

    def __init__(self, env: Env, error: float = 0, swap: tuple[str, ...] = ()) -> None:
        super().__init__(env)
        self.error, self.called = error, dict(zip(swap, reversed(swap)))
        self.rng = np.random.default_rng()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        self.rng = np.random.default_rng(seed)
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, Info]:
        seen, reward, terminated, truncated, info = self.env.step(action)
        held = info["symbol"] if isinstance(info["symbol"], list) else [info["symbol"]]
        guesses = {self.called.get(atom, atom): float((atom in held) != (self.rng.random() < self.error)) for atom in self.metadata["symbols"]}
        return seen, reward, terminated, truncated, info | {"detected": guesses}


def orchard_noisy() -> Env:
    return Detecting(pictures.Orchard(), error=0.1)


def orchard_swapped() -> Env:
    return Detecting(pictures.Orchard(), swap=("ring", "cross"))


def reacher_noisy() -> Env:
    return Detecting(simulators.reacher(), error=0.1)


def reacher_swapped() -> Env:
    return Detecting(simulators.reacher(), swap=("north", "south"))
