"""A file for the adapter to load, in which any name is the environment that the calling Python has pickled."""

import contextlib
import functools
import os
import pickle
import sys
from typing import Any

import gymnasium as gym

VARIABLE = "NRM_PICKLED_ENV"


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    if VARIABLE not in os.environ:
        raise LookupError(f"{name} was given as env= in Python: give it again there, or name its file as in --world 'exec:nrm-gym FILE.py:{name}'")
    return load(os.environ[VARIABLE])


@functools.cache
def load(path: str) -> Any:
    with open(path, "rb") as file:
        sys.path[:] = pickle.load(file)  # The environment may name modules that only the caller could import.
        make, specs = pickle.load(file), pickle.load(file)
    for id, spec in specs.items():
        with contextlib.suppress(Exception):  # If this one is needed, gym.make says that it is missing.
            gym.registry[id] = pickle.loads(spec)
    return make
