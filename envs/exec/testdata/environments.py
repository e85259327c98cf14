"""Small Gymnasium environments with spaces that are easy to misread. Name one as `environments.py:NAME`."""
import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Hall(gym.Env):
    """Five cells, with a flag in the last. The task is `F flag`."""

    metadata = {"symbols": ["flag"], "horizon": 20}

    def __init__(self, space, look, actions=spaces.Discrete(2), move=lambda a: 2 * a - 1):
        self.observation_space, self.action_space, self.look, self.move = space, actions, look, move

    def reset(self, *, seed=None, options=None):
        self.x = 0
        return self.look(0), {}

    def step(self, action):
        self.x = int(np.clip(self.x + self.move(action), 0, 4))
        return self.look(self.x), 0.0, False, False, {"symbol": "flag" if self.x == 4 else None}


def box(low, high, dtype, value):
    return Hall(spaces.Box(low, high, (1,), dtype), lambda x: np.array([value(x)], dtype))


def picture(shape, columns):
    def look(x):
        frame = np.zeros(shape, np.uint8)
        np.moveaxis(frame, columns, 0)[4 * x:4 * x + 4] = 255
        return frame

    return Hall(spaces.Box(0, 255, shape, np.uint8), look)


# Each of these has five distinct observations, which bytes would make one.
WideBounds = lambda: box(0, 2**31 - 1, np.int32, lambda x: x)
EndlessIntegers = lambda: box(-np.inf, np.inf, np.int64, lambda x: x)
LargeFloats = lambda: box(-np.inf, np.inf, np.float32, lambda x: 100 + 10 * x)

# Pictures of 20 x 20 x 8, and of 20 x 20 x 6.
Planes = lambda: picture((8, 20, 20), columns=2)
Stack = lambda: picture((2, 20, 20, 3), columns=2)

# Nothing here is random, though a Text space orders its characters anew in each process.
Mission = lambda: Hall(spaces.Dict(cell=spaces.Discrete(5), order=spaces.Text(12)), lambda x: {"cell": x, "order": "goEast"})

# Four actions.
TwoLevers = lambda: Hall(spaces.Discrete(5), int, spaces.MultiDiscrete([2, 2]), lambda a: (2 * a[0] - 1) * a[1])


class Boots(gym.Env):
    """`shod` lasts, and looks different on the step that pays for it. The task is `F(shod & F summit)`.

    A grounder earns every reward while it misreads `shod` on all later steps: a shortcut that no map of symbols describes.
    """

    metadata = {"symbols": ["shod", "summit"], "horizon": 30}
    observation_space = spaces.Box(0, 1, (8,), np.float32)
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.worn = int(self.np_random.integers(1, 5)), 0
        return self.look(), {}

    def look(self):
        return np.array([*np.eye(6)[self.x], self.worn == 1, self.worn > 1], np.float32)

    def step(self, action):
        self.x = int(np.clip(self.x + 2 * action - 1, 0, 5))
        self.worn += bool(self.worn or self.x == 0)
        return self.look(), 0.0, False, False, {"symbol": "summit" if self.x == 5 else "shod" if self.worn else None}
