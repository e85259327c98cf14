"""Hands a Gymnasium environment to the adapter, which nrm runs in processes of its own."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import json
import os
import re
import runpy
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import cloudpickle  # type: ignore[import-untyped]  # Gymnasium requires it.
import gymnasium as gym
from typing_extensions import TypedDict, Unpack

from nrm._pickled import VARIABLE
from nrm._process import InputError, flag_of, words
from nrm._types import Value

Maker = str | Callable[..., gym.Env[Any, Any]]

ADAPTER, PICKLED = Path(__file__).with_name("adapter.py"), Path(__file__).with_name("_pickled.py")


class AdapterOptions(TypedDict, total=False):
    """The adapter's flags, which `nrm-gym --help` explains."""

    symbols: str | Collection[Value] | None
    rewards: bool | None
    horizon: float | None
    render: bool | None
    key: str | None
    axes: str | None
    bytes: bool | None
    shrink: int | None
    patch: int | None
    no_masks: bool | None
    no_picture: bool | None
    copies: Literal["together", "apart"] | None


class Environment:
    """An environment with options for the adapter, as in `Environment("Taxi-v3", render=True, shrink=2)`.

    `make` is a class, a function, a Gymnasium id or "FILE.py:NAME". It is called with `kwargs`.
    """

    def __init__(self, make: Maker, kwargs: Mapping[str, Any] | None = None, **options: Unpack[AdapterOptions]) -> None:
        if isinstance(make, gym.Env):
            raise InputError("nrm makes many copies of an environment, so give its class or a function that makes one, and not an instance")
        if not isinstance(make, str) and not callable(make):
            raise InputError(f"an environment is a class, a function or a Gymnasium id, and not {make!r:.80}")
        self.make, self.kwargs, self.options = make, dict(kwargs or {}), options

    @contextlib.contextmanager
    def world(self) -> Iterator[tuple[str, dict[str, str]]]:
        """Give the value of --world, and the environment variables that it needs."""
        make, name = self.make, re.sub(r"\W", "_", self.make if isinstance(self.make, str) else getattr(self.make, "__name__", "env"), flags=re.ASCII)
        if isinstance(make, str) and make in gym.registry:
            make = functools.partial(gym.make, make)  # The id may be registered in this process alone.
        args = [make, "--kwargs", json.dumps(self.kwargs)] if isinstance(make, str) else [f"{PICKLED}:{name.strip('_') or 'env'}"]
        for key, value in self.options.items():
            flag = flag_of(key)
            if value is not None and value is not False:
                args.append(flag if value is True else f"{flag}={','.join(words(value))}")
        join = subprocess.list2cmdline if os.name == "nt" else shlex.join
        with tempfile.TemporaryDirectory(prefix="nrm-") as folder:
            if isinstance(make, str):
                variables = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
            else:
                variables = {VARIABLE: os.path.join(folder, "env.pickle")}
                Path(variables[VARIABLE]).write_bytes(cloudpickle.dumps(sys.path) + self.pickle(make) + cloudpickle.dumps(pickle_registry()))
            yield "exec:" + join([sys.executable, str(ADAPTER), *args]), variables

    def pickle(self, make: Callable[..., object]) -> bytes:
        try:
            return bytes(cloudpickle.dumps(functools.partial(make, **self.kwargs)))
        except Exception as error:
            raise InputError(f"the environment cannot be sent to other processes ({error}): open files, locks and connections in its __init__") from error


def pickle_registry() -> dict[str, bytes]:
    """Return the specs of this process's ids. Its script may have registered them, or imported a package that does."""
    pickled = {}
    for name, spec in gym.registry.items():
        with contextlib.suppress(Exception):  # Most ids are of no concern to this environment, and gym.make names one that is missing.
            if isinstance(spec.entry_point, str) and spec.entry_point.startswith("__main__:"):
                creator: Any = gym.envs.registration.load_env_creator(spec.entry_point)
                spec = dataclasses.replace(spec, entry_point=creator)
            pickled[name] = cloudpickle.dumps(spec)
    return pickled


@contextlib.contextmanager
def world_of(env: Maker | Environment | None) -> Iterator[tuple[str | None, dict[str, str]]]:
    if env is None:
        yield None, {}
        return
    with (env if isinstance(env, Environment) else Environment(env)).world() as world:
        yield world


def serve() -> None:
    """The nrm-gym command, which is the adapter."""
    runpy.run_path(str(ADAPTER), run_name="__main__")
