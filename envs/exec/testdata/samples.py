"""Gymnasium environments that try the adapter's spaces and its errors."""

import os
import signal
import time

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Text

print("noise at import")

# A space, a point of it, and nothing else: the tests hold the bytes that each must become.
POINTS = {
    "mixed": (
        Dict(a=Discrete(3, start=5), b=Box(np.float32([-2, 0, -np.inf]), np.float32([2, 10, np.inf]))),
        {"a": 6, "b": np.float32([-1, 99, 1])},
    ),
    "planes": (Box(0, 1, (3, 1, 5), np.float32), np.float32([[[1] * 5], [[0] * 5], [[0, 0.2, 0.4, 0.6, 0.8]]])),
    "grey": (Dict(image=Box(0, 255, (4, 4), np.uint8), mission=Text(5)), {"image": np.arange(16, dtype=np.uint8).reshape(4, 4), "mission": "go on"}),
    "stack": (Box(0, 255, (2, 1, 2, 3), np.uint8), np.arange(12, dtype=np.uint8).reshape(2, 1, 2, 3)),
    "wide": (Box(0, 2**31 - 1, (1,), np.int32), np.int32([2**24])),
    "huge": (Box(0, 2**31 - 1, (1,), np.int32), np.int32([2**24 + 1])),
    "stray": (Discrete(5), 5),
}
ACTIONS = {
    "one": Discrete(2, start=-1),
    "box": Box(np.float32([0, -np.inf, 5]), np.float32([10, np.inf, np.inf])),
    "several": MultiDiscrete([3, 4], start=[-1, 0]),
    "switches": MultiBinary(2),
}


class Sample(gym.Env):
    """Shows one point, talks on every stream, and goes wrong on its first step if asked to."""

    def __init__(self, point="mixed", fault=None, symbols=(), actions="one", render_mode=None):
        self.observation_space, self.point = POINTS[point]
        self.fault, self.action_space = fault, ACTIONS[actions]
        self.metadata = {"symbols": set(symbols) if isinstance(symbols, list) else symbols}

    def reset(self, *, seed=None, options=None):
        print("noise from Python")
        os.write(1, b"noise from C\n")
        return self.point, {}

    def step(self, action):
        assert action in self.action_space
        if self.fault == "raise":
            raise ValueError("no such move")
        if self.fault == "exit":
            os._exit(3)
        if self.fault == "signal":
            os.killpg(0, signal.SIGTERM)
            time.sleep(0.1)
        if self.fault == "gym":
            return self.point, 0, False, {}
        if np.ndim(action):
            return self.point, action @ [1, 10, 100][: len(action)], False, False, {}
        point = {"shape": np.zeros((3, 2, 5)), "nan": np.full((3, 1, 5), np.nan)}.get(self.fault, self.point)
        info = {"symbol": 3} if self.fault == "number" else {"symbol": None} if self.metadata["symbols"] else {}
        return point, np.float32("nan" if self.fault == "reward" else 100), np.True_, False, info

    def render(self):
        return np.full((1, 2, 3), 9, np.uint8)


def forgetful():
    Sample()


def limited():
    """Has a time limit of its own, below another wrapper."""
    return gym.Wrapper(gym.make("FrozenLake-v1", is_slippery=False, max_episode_steps=2))
