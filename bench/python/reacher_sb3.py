"""Trains Stable-Baselines3's SAC on the suite's `reacher`, with the task's true state and its progress reward.

Run it after `make build`, with a Python that has Stable-Baselines3 and MuJoCo: `python3 bench/python/reacher_sb3.py SEED`.
It stops when 90% of the last 100 training episodes succeed, or at a cap. It takes one gradient step for every four steps, as nrm does.
"""

import sys
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "python"), str(ROOT / "bench" / "suite")]

import gymnasium as gym
from simulators import reacher
from stable_baselines3 import SAC
from stable_baselines3.common.env_util import make_vec_env

import nrm

GOAL, CAP, WINDOW = 0.9, 100_000, 100


def make() -> gym.Env[Any, Any]:
    env = reacher()
    return gym.wrappers.TransformReward(nrm.TaskWrapper(env, env.metadata["task"], props=True), lambda reward: float(reward) / 100)


def main(seed: int) -> None:
    model = SAC(
        "MultiInputPolicy", make_vec_env(make, n_envs=4, seed=seed), learning_rate=1e-3, gamma=0.98,
        policy_kwargs={"net_arch": [128, 128]}, stats_window_size=WINDOW, seed=seed, device="cpu",
    )

    def success() -> float:
        return sum(model.ep_success_buffer or []) / WINDOW

    began = time.perf_counter()
    model.learn(CAP, callback=lambda *_: success() < GOAL)
    print(f"seed {seed}: success {success():.2f} after {model.num_timesteps} steps and {time.perf_counter() - began:.0f} s")


if __name__ == "__main__":
    main(int(sys.argv[1]))
