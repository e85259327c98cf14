"""A small Gymnasium environment for nrm: fetch the parcel, take it to the house, and keep off the dog.

From the root of the repository:

    nrm train 'F(parcel & F house) & G !dog' \\
        --world 'exec:python3 python/nrm_gym.py examples/gymnasium/courier.py:Courier'
"""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

Frame = NDArray[np.uint8]
Info = dict[str, Any]

SIDE, CELL = 5, 4
MOVES = [(1, 0), (0, 1), (-1, 0), (0, -1)]  # down, right, up, left
LOOKS = {
    "parcel": ((240, 200, 60), ["....", "####", "####", "####"]),
    "house": ((70, 140, 255), [".##.", "####", "#..#", "#..#"]),
    "dog": ((240, 60, 50), ["#...", "####", ".###", ".#.#"]),
}
TILES = {
    symbol: np.array([[colour if mark == "#" else (0, 0, 0) for mark in row] for row in rows], np.uint8)
    for symbol, (colour, rows) in LOOKS.items()
}


class Courier(gym.Env[Frame, Any]):
    """A 5×5 town that wraps around, seen from the courier. It tells symbols, so it serves any task."""

    metadata = {"symbols": list(LOOKS), "horizon": 30, "patch": CELL}
    action_space = gym.spaces.Discrete(len(MOVES))
    observation_space = gym.spaces.Box(0, 255, (SIDE * CELL, SIDE * CELL, 3), np.uint8)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Frame, Info]:
        super().reset(seed=seed)
        cells = [divmod(int(cell), SIDE) for cell in self.np_random.permutation(SIDE * SIDE)[: len(LOOKS) + 1]]
        self.at = cells.pop()
        self.things = dict(zip(cells, LOOKS))
        return self.observe(), {}

    def step(self, action: int) -> tuple[Frame, float, bool, bool, Info]:
        down, right = MOVES[action]
        self.at = ((self.at[0] + down) % SIDE, (self.at[1] + right) % SIDE)
        return self.observe(), 0.0, False, False, {"symbol": self.things.get(self.at)}

    def observe(self) -> Frame:
        frame = np.zeros((SIDE * CELL, SIDE * CELL, 3), np.uint8)
        for (row, column), symbol in self.things.items():
            y = (row - self.at[0] + SIDE // 2) % SIDE * CELL
            x = (column - self.at[1] + SIDE // 2) % SIDE * CELL
            frame[y : y + CELL, x : x + CELL] = TILES[symbol]
        middle = SIDE * CELL // 2
        frame[middle - 1 : middle + 1, middle - 1 : middle + 1] = 255
        return frame


class PaidCourier(Courier):
    """The same town with no symbols told. It pays the distance reward of F(parcel & F house) & G !dog."""

    metadata = {"horizon": 30, "patch": CELL}

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Frame, Info]:
        self.potential = 0
        return super().reset(seed=seed)

    def step(self, action: int) -> tuple[Frame, float, bool, bool, Info]:
        frame, _, _, _, info = super().step(action)
        before = self.potential
        if info["symbol"] == "dog":
            self.potential = -100
        elif (info["symbol"], before) in [("parcel", 0), ("house", 50)]:
            self.potential += 50
        return frame, self.potential - before, abs(self.potential) == 100, False, {}
