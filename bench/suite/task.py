"""What the peers share: loading an environment, and its task as tables.

As a program, it starts an episode of the environment FILE.py:NAME and prints its task and its atoms as JSON.
"""

import importlib.util
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

Maker = Callable[[], gym.Env[Any, Any]]

NRM = os.environ.get("NRM_BINARY") or Path(__file__).resolve().parents[2] / "bin" / "nrm"


def load(where: str) -> tuple[Maker, str]:
    """The maker that `FILE.py:NAME` names, and its task."""
    path, name = where.rsplit(":", 1)
    spec = importlib.util.spec_from_file_location("environments", path)
    if spec is None or spec.loader is None:
        sys.exit(f"{path} is not a Python file")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    make = getattr(module, name)
    return make, make().metadata["task"]


def compile_dfa(formula: str, alphabet: list[frozenset[str]]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The successor of each state on each symbol, and which states accept. State 0 starts."""
    names = ["+".join(sorted(atoms)) or "empty" for atoms in alphabet]
    printed = subprocess.run([NRM, "compile", formula, "--symbols", ",".join(names), "--json"], stdout=subprocess.PIPE, check=True).stdout
    states = json.loads(printed)["automaton"]
    successors = [{name: edge["to"] for edge in state["edges"] for name in edge["symbols"]} for state in states]
    delta = np.array([[successor[name] for name in names] for successor in successors])
    return delta, np.array([state["status"] == "accepting" for state in states])


class Task:
    """A formula over an alphabet of sets of atoms. Its potential counts the atoms left to meet, from 0 at the start to 1, or is -1."""

    def __init__(self, formula: str, alphabet: Iterable[Iterable[str]]) -> None:
        self.alphabet = [frozenset(atoms) for atoms in alphabet]
        self.delta, self.accepting = compile_dfa(formula, self.alphabet)
        left = np.where(self.accepting, 0, np.inf)
        cost = np.array([max(len(atoms), 1) for atoms in self.alphabet])
        for _ in self.delta:
            left = np.minimum(left, (left[self.delta] + cost).min(1))
        self.potential = np.where(left < np.inf, 1 - left / left[0], -1).astype("f")
        self.ends = self.accepting | (left == np.inf)

    def symbol(self, info: dict[str, Any]) -> int:
        held = info["symbol"] or []
        return self.alphabet.index(frozenset([held] if isinstance(held, str) else held))


def main() -> None:
    make, formula = load(sys.argv[1])
    env = make()
    env.reset(seed=0)
    print(json.dumps({"task": formula, "atoms": env.metadata["symbols"]}))


if __name__ == "__main__":
    main()
