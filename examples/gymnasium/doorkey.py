"""MiniGrid's DoorKey, seen as the pixels that it renders of the whole grid. It needs `pip install minigrid`.

From the root of the repository:

    nrm train 'F(key & F(door & F goal))' --until 0.95 \\
        --world 'exec:python3 python/nrm_gym.py examples/gymnasium/doorkey.py:DoorKey'

For another size, give the adapter --kwargs '{"size": 8}'. To train on MiniGrid's own reward, which is
1 - 0.9 * steps / horizon at the goal and nothing before, give the adapter --rewards, and nrm --reward sparse.
"""

import importlib
import os
import warnings
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
warnings.filterwarnings("ignore", "Your system is avx2 capable")  # Each copy of pygame says so, and none draws here.
minigrid_envs = importlib.import_module("minigrid.envs")  # By name, so that this file is checked without MiniGrid too.

Frame = NDArray[np.uint8]
Cell = tuple[int, int]


class DoorKey(gym.Wrapper[Frame, int, Any, int]):
    """Tells `goal` on the goal, else `door` while the door is open, else `key` while the key is carried."""

    def __init__(self, size: int = 5, tile: int = 8) -> None:
        self.game: Any = minigrid_envs.DoorKeyEnv(size=size)
        # MiniGrid's symbolic observation takes most of a step's time, and nothing here reads it.
        self.game.gen_obs = dict
        super().__init__(self.game)
        self.tile = tile
        self.metadata = {"symbols": ["key", "door", "goal"], "patch": tile, "horizon": self.game.max_steps}
        self.observation_space = gym.spaces.Box(0, 255, (size * tile, size * tile, 3), np.uint8)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Frame, dict[str, Any]]:
        _, info = self.env.reset(seed=seed, options=options)
        self.door = next(thing for thing in self.game.grid.grid if thing and thing.type == "door")
        self.frame: Frame = self.game.grid.render(self.tile, self.game.agent_pos, self.game.agent_dir)
        return self.frame.copy(), info

    def step(self, action: int) -> tuple[Frame, float, bool, bool, dict[str, Any]]:
        touched = tuple(self.game.agent_pos), tuple(self.game.front_pos)  # A step changes no other cell.
        _, reward, terminated, truncated, _ = self.env.step(action)
        for cell in touched:
            self.redraw(cell)
        symbol = "goal" if terminated else "door" if self.door.is_open else "key" if self.game.carrying else None
        return self.frame.copy(), float(reward), terminated, truncated, {"symbol": symbol, "is_success": terminated}

    def redraw(self, cell: Cell) -> None:
        (x, y), grid, side = cell, self.game.grid, self.tile
        facing = self.game.agent_dir if cell == tuple(self.game.agent_pos) else None
        self.frame[y * side : (y + 1) * side, x * side : (x + 1) * side] = grid.render_tile(grid.get(x, y), facing, tile_size=side)
