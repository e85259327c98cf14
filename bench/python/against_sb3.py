"""Times `act` against Stable-Baselines3's `predict`, and trains Stable-Baselines3 through `TaskWrapper`.

Run it after `make build`, with a Python that has Stable-Baselines3: `python3 bench/python/against_sb3.py [act|train]`.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "python"), str(ROOT / "examples" / "gymnasium")]

import gymnasium as gym
import numpy as np
import torch
from courier import Courier
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

import nrm

TASK = "F(parcel & F house) & G !dog"
ROUNDS, FRAMES = 15, 200


def enlarged() -> gym.Env[Any, Any]:
    space = gym.spaces.Box(0, 255, (80, 80, 3), np.uint8)
    env = gym.wrappers.TransformObservation(Courier(), lambda frame: frame.repeat(4, 0).repeat(4, 1), space)
    env.metadata = {**Courier.metadata, "patch": 16}
    return env


def time_act(folder: Path) -> None:
    """Each round gives both the same frames. Noise makes every frame new, so that the agent's cache of features never helps."""
    rng = np.random.default_rng(0)
    for make, policy in [(Courier, "MlpPolicy"), (enlarged, "MlpPolicy"), (enlarged, "CnnPolicy")]:
        env = make()
        agent = nrm.load(nrm.train(TASK, env=make, steps=2000, out=tempfile.mkdtemp(dir=folder), quiet=True))
        calls: list[Callable[[Any], object]] = [agent.act, PPO(policy, env, device="cpu").predict]
        rounds = []
        for _ in range(ROUNDS):
            clean = [env.reset(seed=int(seed))[0] for seed in rng.integers(2**31, size=FRAMES)]
            frames = [frame ^ rng.integers(2, size=frame.shape, dtype=np.uint8) for frame in clean]
            agent.reset()
            rounds.append([microseconds(call, frames) for call in calls])
        ours, theirs = map(statistics.median, zip(*rounds))
        ratios = sorted(b / a for a, b in rounds)
        print(f"{frames[0].shape} {policy}: act {ours:.0f} µs, predict {theirs:.0f} µs, ratio {statistics.median(ratios):.1f} ({ratios[0]:.1f} to {ratios[-1]:.1f})")


def microseconds(call: Callable[[Any], object], frames: list[Any]) -> float:
    began = time.perf_counter()
    for frame in frames:
        call(frame)
    return 1e6 * (time.perf_counter() - began) / len(frames)


def lake() -> gym.Env[Any, Any]:
    return nrm.Labelled(gym.make("FrozenLake-v1", is_slippery=False), corner=lambda cell: cell == 3, goal=lambda cell: cell == 15)


def train(folder: Path) -> None:
    task, steps, episodes = "F(corner & F goal)", 30_000, 200
    for name, grounder in [("true", None), ("believed", nrm.train(task, env=lake, until=0.95, out=folder / "lake", quiet=True))]:
        envs = make_vec_env(lambda run=grounder: nrm.TaskWrapper(lake(), task, grounder=run), n_envs=8, seed=0)
        model = PPO("MultiInputPolicy", envs, n_steps=128, batch_size=256, learning_rate=2e-3, ent_coef=0.05, seed=0, device="cpu")
        for when in ("before", "after"):
            observations, outcomes = envs.reset(), []
            while len(outcomes) < episodes:
                observations, _, ended, infos = envs.step(model.predict(observations)[0])
                outcomes += [info["is_success"] for info, done in zip(infos, ended) if done]
            print(f"{name} state, {when} {steps} steps of PPO: success {np.mean(outcomes):.2f}")
            if when == "before":
                model.learn(steps)


if __name__ == "__main__":
    torch.set_num_threads(1)  # More threads only slow it down on single frames.
    with tempfile.TemporaryDirectory() as temporary:
        for part in sys.argv[1:] or ["act", "train"]:
            {"act": time_act, "train": train}[part](Path(temporary))
