"""A hall of 7 cells for F(key & F door), behind spaces that the adapter converts."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Codes(gym.Env):
    """Observes small integers, and tells symbols."""

    metadata = {"symbols": ["key", "door"], "horizon": 16}
    observation_space = spaces.Box(0, 10, (3,), np.uint8)
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = int(self.np_random.integers(2, 5))
        return self.look(), {}

    def step(self, action):
        self.cell = min(6, max(0, self.cell + self.move(action)))
        return self.look(), 0.0, False, False, {"symbol": {0: "key", 6: "door"}.get(self.cell)}

    def move(self, action):
        return 2 * int(action) - 1

    def look(self):
        return np.array([self.cell, self.cell % 2, 6 - self.cell], np.uint8)


class Parts(Codes):
    """Observes a picture and floats, and has two choices."""

    observation_space = spaces.Dict(view=spaces.Box(0, 255, (8, 28, 3), np.uint8), cell=spaces.Discrete(7))
    action_space = spaces.MultiDiscrete([2, 2])

    def move(self, action):
        return (2 * int(action[0]) - 1) * (1 + int(action[1]))

    def look(self):
        view = np.zeros((8, 28, 3), np.uint8)
        view[:, 4 * self.cell : 4 * self.cell + 4] = 255
        return {"view": view, "cell": self.cell}


class Paid(Codes):
    """Tells no symbols, and pays the distance reward at a scale of its own, less a cost. Its action has bounds."""

    metadata = {"horizon": 16}
    observation_space = spaces.Box(-5, 5, (1,), np.float32)
    action_space = spaces.Box(2, 6, (1,), np.float32)

    def reset(self, **kwargs):
        self.has_key = False
        return super().reset(**kwargs)

    def step(self, action):
        observation, _, _, _, info = super().step(action)
        took = info["symbol"] == "key" and not self.has_key
        done = info["symbol"] == "door" and self.has_key
        self.has_key |= took
        return observation, 2.0 * (took or done) - 0.05, done, False, {}

    def move(self, action):
        return 1 if action[0] > 4 else -1

    def look(self):
        return np.array([self.cell - 3], np.float32)
