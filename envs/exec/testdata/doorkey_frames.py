"""Plays the DoorKey example beside MiniGrid's registered environments, and compares all that they give."""

import gymnasium as gym
import numpy as np
from doorkey import DoorKey

rng, told = np.random.default_rng(0), set()
for size, episodes in (5, 8), (8, 1):
    ours, theirs = DoorKey(size), gym.make(f"MiniGrid-DoorKey-{size}x{size}-v0").unwrapped
    assert ours.metadata["horizon"] == theirs.max_steps
    for seed in range(episodes):
        frame, _ = ours.reset(seed=seed)
        theirs.reset(seed=seed)
        over = False
        while not over:
            assert np.array_equal(frame, theirs.get_frame(highlight=False, tile_size=8))
            action = rng.choice(6, p=[0.15, 0.15, 0.35, 0.15, 0.05, 0.15])
            frame, *result, info = ours.step(action)
            _, *wanted, _ = theirs.step(action)
            assert result == wanted
            things = {(thing.type, getattr(thing, "is_open", None)) for thing in theirs.grid.grid if thing}
            on_goal = tuple(theirs.agent_pos) == (size - 2, size - 2)
            assert info["symbol"] == ("goal" if on_goal else "door" if ("door", True) in things else None if ("key", None) in things else "key")
            told.add(info["symbol"])
            over = result[1] or result[2]
        assert np.array_equal(frame, theirs.get_frame(highlight=False, tile_size=8))
assert told == {None, "key", "door", "goal"}, told
