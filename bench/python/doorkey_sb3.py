"""Trains Stable-Baselines3's PPO on the pixels of DoorKey-8x8, with the task's true state and its distance reward.

Run it after `make build`, with a Python that has Stable-Baselines3 and MiniGrid: `python3 bench/python/doorkey_sb3.py SEED`.
It stops when 95% of the last 200 training episodes succeed, or at a cap.
"""

import sys
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "python"), str(ROOT / "examples" / "gymnasium")]

import gymnasium as gym
from doorkey import DoorKey
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

import nrm

TASK, CAP, WINDOW = "F(key & F(door & F goal))", 500_000, 200


def make() -> gym.Env[Any, Any]:
    return gym.wrappers.TransformReward(nrm.TaskWrapper(DoorKey(size=8), TASK), lambda reward: float(reward) / 100)


def main(seed: int) -> None:
    model = PPO(
        "MultiInputPolicy", make_vec_env(make, n_envs=16, seed=seed), learning_rate=5e-4, n_steps=128, batch_size=256, n_epochs=4,
        gamma=0.95, gae_lambda=0.9, ent_coef=0.01, stats_window_size=WINDOW, seed=seed, device="cpu",
    )

    def success() -> float:
        return sum(model.ep_success_buffer or []) / WINDOW

    began = time.perf_counter()
    model.learn(CAP, callback=lambda *_: success() < 0.95)
    print(f"seed {seed}: success {success():.2f} after {model.num_timesteps} steps and {time.perf_counter() - began:.0f} s")


if __name__ == "__main__":
    main(int(sys.argv[1]))
