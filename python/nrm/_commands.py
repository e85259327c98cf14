"""The commands, and their results."""

from __future__ import annotations

import contextlib
import os
import re
import tempfile
import types
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, TypedDict, TypeVar

from nrm._environment import Environment, Maker, world_of
from nrm._process import Error, Fields, InputError, LimitError, PathLike, command_line, run

Tasks = PathLike | Sequence[PathLike]
Env = Maker | Environment | None


class Result(types.SimpleNamespace):
    """What a command prints under --json, with an attribute for each field. `vars(result)` gives them as a dict."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Slots keep private state out of the fields, and SimpleNamespace would drop them.
        return type(self), (), (vars(self), {name: getattr(self, name) for name in getattr(self, "__slots__", ()) if hasattr(self, name)})


class Automaton(Result):
    """A task's minimal automaton. It draws itself in a notebook."""

    __slots__ = ("_source",)
    _source: tuple[PathLike | None, dict[str, Any]]
    task: str
    symbols: list[str]
    states: int
    accepting: int
    automaton: list[Fields]

    def format(self, name: str) -> str:
        """Write it as dot, mermaid, hoa, svg or toml."""
        task, options = self._source
        return str(command("compile", task, **{**options, "stats": False, "format": name}).output)

    def _repr_svg_(self) -> str | None:
        with contextlib.suppress(Error):  # One that is too large to draw is shown as text.
            return self.format("svg")
        return None


class Audit(Result):
    """The reasoning shortcuts of some tasks. `maps` counts the admitted maps, the truth included."""

    maps: int
    shortcuts: int
    symbols: list[str]
    safe: list[str]
    swaps: list[list[str]]
    explanation: list[str]

    def __str__(self) -> str:
        return "\n".join(self.explanation) if hasattr(self, "explanation") else repr(self)

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(str(self))


class AtomScore(TypedDict):
    """How well one atom is read, on fresh frames that show each atom, and `empty`, equally often."""

    name: str
    recall: float
    precision: float


class Evaluation(Result):
    """How an agent did on fresh episodes."""

    success: float
    episodes: int
    task_success: list[float]
    mean_return: float
    mean_steps: float | None


class Run(Evaluation):
    """A finished training run. It stands for its folder wherever a path may, and remembers its environment."""

    __slots__ = ("_env", "_folder")
    _env: Env
    _folder: str
    run: str
    solved: bool
    steps: int
    seconds: float
    verdict: str | None = None
    task_grounded: bool | None = None
    atoms: list[AtomScore] | None = None

    def __fspath__(self) -> str:
        return self._folder


class Repair(Run):
    """A repaired run, and what its labels showed. `complete` says that nothing is known to be still wrong."""

    asked: int
    complete: bool
    renamed: dict[str, str]
    collapsed: list[list[str]]


class Diagnosis(Result):
    """Which symbols a grounder takes for which. Its confusion matrix draws itself in a notebook."""

    __slots__ = ("_png",)
    _png: bytes | None
    verdict: str
    kind: str | None = None
    task_grounded: bool | None = None
    atoms: list[AtomScore] | None = None
    accuracy: float
    task_accuracy: float
    mapping: dict[str, str]
    symbols: list[str]
    confusion: list[list[float]]

    def _repr_png_(self) -> bytes | None:
        return self._png


R = TypeVar("R", bound=Result)

# The commands that start a run's environment again.
PLAYS_A_RUN = frozenset({"audit", "train", "eval", "diagnose", "repair", "record", "watch", "play"})

COUNT = re.compile(r"maps(_at_least|_at_most|_with_tasks)?|shortcuts|breaking(_at_least|_at_most)?")


def with_counts(value: Any, key: str = "") -> Any:
    """Turn an audit's counts, which JSON holds as strings, into ints. Decimal has no limit on digits."""
    if isinstance(value, dict):
        return {name: with_counts(entry, name) for name, entry in value.items()}
    if isinstance(value, list):
        return list(map(with_counts, value))
    return int(Decimal(value)) if isinstance(value, str) and value.isdecimal() and COUNT.fullmatch(key) else value


def call(kind: type[R], name: str, *args: object, env: Env = None, quiet: bool = False, **options: object) -> R:
    if env is not None and options.get("world") is not None:
        raise InputError("give env or world, and not both")
    if env is None and options.get("world") is None and name in PLAYS_A_RUN:
        env = next((arg._env for arg in (*args, options.get("resume")) if isinstance(arg, Run)), None)
    with world_of(env) as (world, variables):
        if world and name == "check-env":
            args = (world, *args)
        elif world:
            options["world"] = world
        try:
            fields = run(command_line(name, args, {**options, "json": True}), variables, quiet)
        except (Error, KeyboardInterrupt) as error:
            if isinstance(error, LimitError) and error.result:
                error.result = kind(**with_counts(error.result))
            if world and error.args:  # The hint's command line would work only with this process's variables.
                error.args = (re.sub(r"`nrm train --resume (.*?) --world .*`", r"nrm.train(resume=RUN, env=...), where RUN is \1", error.args[0]),)
            raise
    result = kind(**(with_counts(fields) if kind is Audit else fields))
    if isinstance(result, Run):
        result._env, result._folder = env, os.path.abspath(result.run)
    return result


def command(name: str, *args: object, env: Env = None, quiet: bool = False, **options: object) -> Result:
    """Run any command, as in `command("check", "F key", "empty", "key").accept`. `quiet` hides its progress."""
    return call(Result, name, *args, env=env, quiet=quiet, **options)


def compile(task: PathLike | None = None, **options: Any) -> Automaton:
    """Compile a task: a formula, a built-in name, or the file of a formula or a machine."""
    automaton = call(Automaton, "compile", task, **options)
    if hasattr(automaton, "tasks"):
        raise InputError(f"the file holds {len(automaton.tasks)} tasks: choose one by its line, as FILE:LINE, or take command('compile', FILE).tasks")
    automaton._source = task, options
    return automaton


def audit(*tasks: Tasks, **options: Any) -> Audit:
    """Count and explain the reasoning shortcuts of some tasks, before any training."""
    return call(Audit, "audit", *tasks, **options)


def train(*tasks: Tasks, env: Env = None, steps: int | None = None, until: float | None = None, out: PathLike | None = None, **options: Any) -> Run:
    """Train an agent. A goal that is not reached is no error: see `solved`.

    `env` is a Gymnasium class, a function that makes an environment, an id, or an `Environment`.
    Ctrl-C saves a checkpoint, from which `train(resume=folder, env=...)` goes on.
    """
    return call(Run, "train", *tasks, env=env, steps=steps, until=until, out=out, **options)


def eval(run: PathLike, *tasks: Tasks, env: Env = None, **options: Any) -> Evaluation:
    """Measure a run's agent on fresh episodes: of its own tasks or, if it was trained with `sample`, of any."""
    return call(Evaluation, "eval", run, *tasks, env=env, **options)


def diagnose(run: PathLike, *others: Tasks, env: Env = None, out: PathLike | None = None, **options: Any) -> Diagnosis:
    """Tell which symbols a run's grounder takes for which."""
    with tempfile.TemporaryDirectory(prefix="nrm-") as folder:
        picture = Path(out or Path(folder, "confusion.png"))
        try:
            diagnosis = call(Diagnosis, "diagnose", run, *others, env=env, out=picture, **options)
        except InputError as error:
            if out or not str(error).startswith("--out"):
                raise
            # Several runs, or one that learned its own symbols, have no confusion matrix.
            diagnosis = call(Diagnosis, "diagnose", run, *others, env=env, **options)
        diagnosis._png = picture.read_bytes() if picture.exists() else None
    return diagnosis


def repair(run: PathLike, *, env: Env = None, labels: int | None = None, out: PathLike | None = None, **options: Any) -> Repair:
    """Undo a run's shortcut with a few labels, and write a new run."""
    return call(Repair, "repair", run, env=env, labels=labels, out=out, **options)


def export(run: PathLike, *tasks: Tasks, out: PathLike, **options: Any) -> Result:
    """Write a run's networks as ONNX, with its machines, in a new folder."""
    return call(Result, "export", os.fspath(run), *tasks, out=out, **options)
