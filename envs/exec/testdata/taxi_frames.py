"""Drives the Taxi example to a delivery beside Gymnasium's own, and compares their frames."""

import gymnasium as gym
import taxi

wrapped, plain = taxi.Taxi(), gym.make(taxi.NAME, render_mode="rgb_array")
for env in (wrapped, plain):
    env.reset(seed=0)
    env.unwrapped.s = env.unwrapped.encode(0, 1, 0, 2)  # beside the passenger, whose hotel is four cells below

symbols = []
for action in [3, 4, 0, 0, 0, 0, 5]:
    frame, _, _, _, info = wrapped.step(action)
    plain.step(action)
    assert abs(plain.render().reshape(35, 10, 55, 10, 3).mean((1, 3)) - frame).max() < 1
    symbols.append(info["symbol"])
assert symbols == [None] + 5 * ["aboard"] + ["delivered"], symbols
