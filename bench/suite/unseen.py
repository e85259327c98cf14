"""Two picture worlds that were written after the network's design was fixed. Nothing is tuned on them."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.random import Generator
from pictures import COLUMNS, MOVES, ROWS, SIDE, Frame, Picture, apart, texture


class Catch(Picture):
    """Seen from the side. A basket moves along the bottom, and things fall at their own speeds."""

    metadata = {"task": "F(apple & F pear) & G !stone", "symbols": ["apple", "pear", "stone"], "horizon": 100}
    action_space = spaces.Discrete(3)
    COLOURS = np.array([(220, 60, 50), (190, 210, 70), (130, 130, 140)])

    def begin(self, rng: Generator) -> None:
        self.x, self.speeds = rng.uniform(6, SIDE - 6), rng.uniform(1.5, 2.5, 3)
        self.things = np.stack([rng.uniform(0, SIDE / 2, 3), rng.uniform(4, SIDE - 4, 3)], axis=1)
        self.sky = texture(rng, SIDE, (20, 40, 90), (70, 100, 160), grain=12).astype(np.uint8)

    def move(self, action: Any) -> str | None:
        self.x = float(np.clip(self.x + 3 * (action - 1), 4, SIDE - 5))
        self.things[:, 0] += self.speeds
        for thing in self.things:
            if thing[0] > SIDE:
                thing[:] = 0, self.np_random.uniform(4, SIDE - 4)
        return self.nearest(np.linalg.norm(self.things - (SIDE - 4, self.x), axis=1), 5)

    def draw(self) -> Frame:
        frame: Frame = self.sky.copy()
        for colour, (y, x) in zip(self.COLOURS, self.things):
            frame[np.hypot(ROWS - y, COLUMNS - x) < 2.5] = colour
        frame[SIDE - 4 : SIDE - 1, round(self.x) - 3 : round(self.x) + 4] = 170, 120, 60
        return frame


class Vault(Picture):
    """In grey. A key vanishes when it is taken, and `key` then holds while a lamp in the top bar is lit. A guard walks up and down."""

    metadata = {"task": "F(key & F safe) & G !guard", "symbols": ["key", "safe", "guard"], "horizon": 70}
    observation_space = spaces.Box(0, 255, (SIDE, SIDE, 1), np.uint8)
    action_space = spaces.Discrete(4)

    def begin(self, rng: Generator) -> None:
        self.at, self.key, self.safe, self.guard = apart(rng, 4, 10, SIDE - 5, 12).round()
        self.lit, self.taken, self.heading = 0, False, 1
        self.floor = texture(rng, SIDE, 30, 70)[..., :1].astype(np.uint8)
        self.floor[:5] = 0
        self.floor[(np.maximum(abs(ROWS - self.safe[0]), abs(COLUMNS - self.safe[1])) - 3) ** 2 < 1] = 180

    def move(self, action: Any) -> str | None:
        self.at = np.clip(self.at + 3 * MOVES[action], (7, 2), SIDE - 3)
        self.guard[0] += self.heading
        self.heading *= 1 if 9 < self.guard[0] < SIDE - 4 else -1
        self.lit = max(self.lit - 1, 0)
        if not self.taken and np.linalg.norm(self.key - self.at) < 5:
            self.lit, self.taken = 3, True
        if np.linalg.norm(self.guard - self.at) < 4:
            return "guard"
        if self.lit:
            return "key"
        return "safe" if np.linalg.norm(self.safe - self.at) < 5 else None

    def draw(self) -> Frame:
        frame: Frame = self.floor.copy()
        frame[1:4, 2:8] = 255 if self.lit else 40
        if not self.taken:
            frame[(abs(ROWS - self.key[0]) < 1) & (abs(COLUMNS - self.key[1]) < 4)] = 200
        frame[abs(ROWS - self.guard[0]) + abs(COLUMNS - self.guard[1]) < 4] = 140
        y, x = self.at.astype(int)
        frame[y - 1 : y + 2, x - 1 : x + 2] = 255
        return frame
