"""Halls of nine cells whose copies have something in common, and some whose copies have not."""

import os
import random
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium import spaces

LIBRARY = {}


class Hall(gym.Env):
    metadata = {"symbols": ["key", "door"], "horizon": 30}
    observation_space, action_space = spaces.Discrete(9), spaces.Discrete(2)

    def start(self):
        return int(self.np_random.integers(3, 6))

    def show(self):
        return self.cell

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = self.start()
        return self.show(), {}

    def step(self, action):
        self.cell = min(8, max(0, self.cell + 2 * int(action) - 1))
        return self.show(), 0.0, False, False, {"symbol": {0: "key", 8: "door"}.get(self.cell)}


class OneSimulator(Hall):
    cell = property(lambda self: LIBRARY["cell"], lambda self, cell: LIBRARY.update(cell=cell))


class OneConnection(Hall):
    def __init__(self):
        if LIBRARY.setdefault("owner", self) is not self:
            os._exit(5)


def one_instance():
    return LIBRARY.setdefault("instance", Hall())


class OneInfo(Hall):
    info = {}

    def step(self, action):
        *rest, info = super().step(action)
        self.info.update(info)
        return *rest, self.info


class OneFile(Hall):
    def __init__(self, path):
        self.path = Path(path)

    cell = property(lambda self: int(self.path.read_text()), lambda self, cell: self.path.write_text(str(cell)))


class Unseeded(Hall):
    """Its randomness ignores the seeds, yet repeats from one test to the next."""

    rng = random.Random(0)

    def start(self):
        return self.rng.randrange(9)


class Noisy(Unseeded):
    observation_space = spaces.Box(-1, 9, (1,))

    def show(self):
        return np.float32([self.cell + self.rng.uniform(-0.1, 0.1)])


class UnseededSimulator(Unseeded, OneSimulator):
    pass


class NoisySimulator(Noisy, OneSimulator):
    pass
