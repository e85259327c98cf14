"""Gymnasium wrappers: one that says which atoms hold, and one that adds a task's rewards and state."""

from __future__ import annotations

import copy
import math
import os
from collections.abc import Callable, Mapping
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from typing_extensions import Unpack

from nrm import adapter
from nrm._agent import Codec, as_input_errors, warn_of_missing_spaces
from nrm._process import Fields, InputError, PathLike, Server, UnlistedSetError, command_line
from nrm._types import TaskOptions

Env = gym.Env[Any, Any]
Step = tuple[Any, SupportsFloat, bool, bool, Fields]

STATE = "task_state"


def take_step(env: Env, action: Any) -> Step:
    result = env.step(action)
    with as_input_errors():
        return adapter.check_step(result)


class Labelled(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Tells which atoms hold after each step, given a test of the observation for each: `Labelled(env, goal=lambda cell: cell == 15)`.

    `detected` is for guesses, which training learns from and does not trust: it takes an observation, and returns a probability for each atom.
    """

    def __init__(self, env: Env, *, detected: Callable[[Any], Mapping[str, float] | None] | None = None, **tests: Callable[[Any], object]) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, _disable_deepcopy=True, detected=detected, **tests)
        gym.Wrapper.__init__(self, env)
        self.tests, self.detected = tests, detected
        if tests or not detected:
            self.metadata = {**env.metadata, "symbols": list(tests)}

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = take_step(self.env, action)
        if self.tests or not self.detected:
            info = {**info, "symbol": [atom for atom, holds in self.tests.items() if holds(observation)]}
        if self.detected:
            info = {**info, "detected": self.detected(observation)}
        return observation, reward, terminated, truncated, info


class TaskWrapper(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Pays and ends episodes by a task, as `train` does, and adds the task's state to each observation.

    An observation is a dict: the environment's own entries, or else its "observation", and "task_state".
    That is the true state, one-hot. With `grounder`, a run, it is the belief that the run's grounder
    forms from observations alone. The other options are `reward`, `end`, `symbols`, `props` and `dialect`.

    With `env_reward=W`, the environment's own reward is added as `train` adds it: a reward of 1/W is worth a success.
    With `counterfactual=True`, info["counterfactuals"] lists the step as it would have gone from each other state of the task.
    """

    def __init__(
        self, env: Env, task: PathLike, *, grounder: PathLike | None = None, horizon: int | None = None, env_reward: float = 0, **options: Unpack[TaskOptions]
    ) -> None:
        task, grounder = os.fspath(task), grounder and os.fspath(grounder)
        gym.utils.RecordConstructorArgs.__init__(self, task=task, grounder=grounder, horizon=horizon, env_reward=env_reward, **options)
        gym.Wrapper.__init__(self, env)
        space = env.observation_space
        self._has_entries = isinstance(space, spaces.Dict)
        entries = dict(space.spaces) if isinstance(space, spaces.Dict) else {"observation": space}
        if STATE in entries:
            raise InputError(f'the observation already has an entry "{STATE}"')
        self._told = adapter.list_symbols(env.metadata.get("symbols", []))
        if not 0 <= env_reward < math.inf:
            raise InputError(f"env_reward must be a number from 0 up, not {env_reward}")
        if env_reward and not self._told:
            raise InputError("env_reward adds the environment's reward to the task's, and an environment that tells no symbols pays for the task itself")
        flags = {**options, "told": self._told, "grounder": grounder, "horizon": horizon or adapter.default_horizon(env)}
        self._server = Server(command_line("serve-task", [task], flags))
        greeting = self._server.start()
        self.symbols: list[str] = greeting["symbols"]
        self._states: int = greeting["states"]
        self._env_weight: float = env_reward * greeting["full_reward"]
        self._imagines = bool(options.get("counterfactual"))
        self._before: Any = None
        self._codec = greeting["grounder"] and Codec(greeting["grounder"])
        if self._codec:
            warn_of_missing_spaces(greeting["grounder"], "resume it once with env= to record them")
        self.observation_space = spaces.Dict({**entries, STATE: spaces.Box(0, 1, (self._states,), np.float32)})

    def reset(self, *, seed: int | None = None, options: Fields | None = None) -> tuple[Any, Fields]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._before = copy.deepcopy(observation) if self._imagines else None
        return self._observe(observation, self._server.ask(b"reset")), info

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = take_step(self.env, action)
        request: Fields = {"terminated": bool(terminated), "truncated": bool(truncated), "failed": bool(info.get("is_failure"))}
        try:
            beside = self._env_weight * adapter.read_reward(reward) if self._env_weight else 0.0
            if self._told:
                symbol = adapter.read_symbol(info)
                request["atoms"] = [symbol] if isinstance(symbol, str) else symbol
            else:
                request |= {"reward": adapter.read_reward(reward), "success": adapter.read_success(info)}
        except adapter.Misuse as error:
            raise InputError(str(error)) from None
        frame = self._codec.encode(self.env.render() if self._codec.renders else observation) if self._codec else b""
        try:
            reply = self._server.ask(b"step", frame, **request)
        except UnlistedSetError as error:
            if not self._codec:
                error.args = (f"{error}; or give the wrapper props=True, for every set of atoms",)
            raise
        # The environment's own verdict is of another task.
        info = {key: value for key, value in info.items() if key != "is_success"} | {"env_reward": reward, "laps": reply["laps"]}
        if reply["success"] is not None:
            info["is_success"] = reply["success"]
        if self._imagines:
            # An environment may fill the same array on its next step.
            before, self._before = self._before, copy.deepcopy(observation)
            info["counterfactuals"] = [self._imagine(before, step, beside) for step in reply.get("counterfactuals", [])]
        return self._observe(observation, reply), float(reply["reward"]) + beside, reply["terminated"], reply["truncated"], info

    def _imagine(self, before: Any, step: Fields, beside: float) -> Fields:
        return {
            "observation": self._observe(before, step),
            "reward": step["reward"] + beside,
            "next_observation": self._observe(self._before, {"state": step["next"]}),
            "terminated": step["terminated"],
            "weight": step["weight"],
        }

    def _observe(self, observation: Any, reply: Fields) -> Fields:
        if "belief" in reply:
            state = np.minimum(np.array(reply["belief"], np.float32), 1)
        else:
            state = np.zeros(self._states, np.float32)
            state[reply["state"]] = 1
        return {**(observation if self._has_entries else {"observation": observation}), STATE: state}

    def close(self) -> None:
        self._server.close()
        self.env.close()
