"""Picture worlds that are no part of the suite. Catch and Vault have served in tuning. Boiler and Rink were written afterwards, and have not."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.random import Generator
from pictures import COLUMNS, MOVES, ROWS, SIDE, Array, Frame, Picture, apart, texture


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


class Boiler(Picture):
    """A panel of instruments, with no agent in it. A bar shows the water, and a needle the heat. The panel is placed and lit anew each episode."""

    metadata = {"task": "F(full & F(hot & F drained)) & G !burst", "symbols": ["full", "hot", "drained", "burst"], "horizon": 80}
    action_space = spaces.Discrete(4)

    def begin(self, rng: Generator) -> None:
        self.water, self.heat = rng.uniform(0.3, 0.6), rng.uniform(0.1, 0.5)
        down, right = rng.uniform(-3, 3, 2)
        self.y, self.x = ROWS - down, COLUMNS - right
        self.panel = texture(rng, SIDE, 70, 130, grain=24)
        self.panel[np.hypot(self.y - 24, self.x - 30) < 13] = 225
        self.tank = (abs(self.x - 9) < 4) & (abs(self.y - 24) < 18)
        self.panel[self.tank] = 25
        self.light = rng.uniform(0.7, 1)

    def move(self, action: Any) -> str | None:
        water, heat = MOVES[action] * self.np_random.uniform(0.06, 0.1)
        self.water, self.heat = np.clip(self.water + water, 0, 1), np.clip(self.heat + heat - 0.01, 0, 1)
        if self.heat > 0.92:
            return "burst"
        if self.heat > 0.7:
            return "hot"
        return "full" if self.water > 0.8 else "drained" if self.water < 0.15 else None

    def draw(self) -> Frame:
        frame, angle = self.panel.copy(), 4.5 * (self.heat - 0.5)
        frame[self.tank & (42 - self.y < 36 * self.water)] = 60, 140, 230
        up, right = 24 - self.y, self.x - 30
        along, across = up * np.cos(angle) + right * np.sin(angle), right * np.cos(angle) - up * np.sin(angle)
        frame[(along > 0) & (along < 12) & (abs(across) < 1.2)] = 200, 30, 30
        return np.asarray(frame * self.light, np.uint8)


class Rink(Picture):
    """A wide picture, seen at a slant. A puck slides on, and only its trail shows how fast. Cones and flags stand above their places."""

    metadata = {"task": "F(cone & F flag) & G !hole", "symbols": ["cone", "flag", "hole"], "horizon": 70}
    observation_space = spaces.Box(0, 255, (40, 64, 3), np.uint8)
    action_space = spaces.Box(-1, 1, (2,), np.float32)
    Y, X = np.mgrid[:40, :64].astype("f")

    def offsets(self, point: Array) -> tuple[Array, Array]:
        """How far each pixel is below, and to the right of, where a point of the ice is drawn."""
        return self.Y - 7 - 0.65 * point[0], self.X - 2 - point[1] - 0.25 * point[0]

    def begin(self, rng: Generator) -> None:
        self.at, *things = apart(rng, 4, 5, SIDE - 5, 14)
        self.things, self.speed = np.array(things), np.zeros(2)
        self.ice = (rng.uniform(170, 220, 3) + rng.normal(0, 4, (40, 64, 1))).astype(np.uint8)
        y, x = self.offsets(self.things[2])
        self.ice[np.hypot(y / 0.65, x - y / 2.6) < 5] = 20, 50, 90
        y, x = self.offsets(self.things[0])
        self.ice[(y < 1) & (abs(x) < (y + 7) / 2)] = 240, 120, 20
        y, x = self.offsets(self.things[1])
        self.ice[(y < 1) & (y > -7) & (x > -1) & (x < np.where(y < -3, 5, 0.5))] = 30, 150, 60

    def move(self, action: Any) -> str | None:
        self.speed = 0.6 * self.speed + 1.2 * np.clip(action, -1, 1)
        self.at = np.clip(self.at + self.speed, 1, SIDE - 2)
        return self.nearest(np.linalg.norm(self.things - self.at, axis=1), 5)

    def draw(self) -> Frame:
        frame: Frame = self.ice.copy()
        for point, colour in (self.at - 1.5 * self.speed, (170, 110, 170)), (self.at, (120, 0, 120)):
            frame[np.hypot(*self.offsets(point)) < 1.8] = colour
        return frame
