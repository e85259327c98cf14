"""A file for the adapter to load, in which any name is the environment that the calling Python has pickled."""

import os
import pickle
import sys
from typing import Any

VARIABLE = "NRM_PICKLED_ENV"


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    if VARIABLE not in os.environ:
        raise LookupError(f"{name} was given as env= in Python: give it again there, or name its file as in --world 'exec:nrm-gym FILE.py:{name}'")
    with open(os.environ[VARIABLE], "rb") as file:
        sys.path[:] = pickle.load(file)  # The environment may name modules that only the caller could import.
        return pickle.load(file)
