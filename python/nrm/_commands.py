"""The commands, and their results."""

from __future__ import annotations

import builtins
import contextlib
import os
import tempfile
import types
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

from typing_extensions import Unpack

from nrm import _types
from nrm._environment import Environment, Maker, world_of
from nrm._process import Error, InputError, LimitError, PathLike, command_line, run, step_words

Tasks = PathLike | Sequence[PathLike]
Env = Maker | Environment | None


class Result(types.SimpleNamespace):
    """What a command prints under --json, with an attribute for each field. `vars(result)` gives them as a dict."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Slots keep private state out of the fields, and SimpleNamespace would drop them.
        slots = [name for kind in type(self).__mro__ for name in vars(kind).get("__slots__", ())]
        return type(self), (), (vars(self), {name: getattr(self, name) for name in slots if hasattr(self, name)})


class Automaton(_types.AutomatonFields, Result):
    """A task's minimal automaton. It draws itself in a notebook."""

    __slots__ = ("_source",)
    _source: tuple[list[PathLike], Mapping[str, object]]

    def format(self, name: str) -> str:
        """Write it as dot, mermaid, hoa, svg or toml."""
        tasks, options = self._source
        return call(Automaton, "compile", tasks, {**options, "stats": False, "format": name}).output or ""

    def _repr_svg_(self) -> str | None:
        with contextlib.suppress(Error):  # One that is too large to draw is shown as text.
            return self.format("svg")
        return None


class Audit(_types.AuditFields, Result):
    """The reasoning shortcuts of some tasks. `maps` counts the admitted maps, the truth included."""

    # Only an audit that a limit has stopped, or a suite of them, lacks these.
    maps: int
    shortcuts: int
    safe: builtins.list[str]
    swaps: builtins.list[builtins.list[str]]
    explanation: builtins.list[str]

    def __str__(self) -> str:
        return "\n".join(self.explanation) if self.explanation else repr(self)

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(str(self))


class Evaluation(_types.EvaluationFields, Result):
    """How an agent did on fresh episodes."""


class Run(_types.RunFields, Evaluation):
    """A finished training run. It stands for its folder wherever a path may, and remembers its environment."""

    __slots__ = ("_env", "_folder")
    _env: Env
    _folder: str

    def __fspath__(self) -> str:
        return self._folder


class Repair(_types.RepairFields, Run):
    """A repaired run, and what its labels showed. `complete` says that nothing is known to be still wrong."""


class Diagnosis(_types.DiagnosisFields, Result):
    """Which symbols a grounder takes for which. Its confusion matrix draws itself in a notebook."""

    __slots__ = ("_png",)
    _png: bytes | None
    # Only that of several runs, of a learned machine, or of data with no true symbols lacks these.
    verdict: str
    accuracy: float
    task_accuracy: float
    mapping: dict[str, str]

    def _repr_png_(self) -> bytes | None:
        return self._png


class Export(_types.ExportFields, Result):
    """The files that hold an agent as ONNX."""


R = TypeVar("R", bound=Result)

# The commands that start a run's environment again.
PLAYS_A_RUN = frozenset({"audit", "train", "eval", "diagnose", "repair", "record", "watch", "play"})


def with_counts(value: Any, key: str = "") -> Any:
    """Turn an audit's counts, which JSON holds as strings, into ints. Decimal has no limit on digits."""
    if isinstance(value, dict):
        return {name: with_counts(entry, name) for name, entry in value.items()}
    if isinstance(value, list):
        return list(map(with_counts, value))
    return int(Decimal(value)) if isinstance(value, str) and value.isdecimal() and key in _types.COUNTS else value


def call(kind: type[R], name: str, args: Sequence[object], options: Mapping[str, object], env: Env = None, quiet: bool = False) -> R:
    if env is not None and options.get("world") is not None:
        raise InputError("give env or world, and not both")
    if env is None and options.get("world") is None and name in PLAYS_A_RUN:
        env = next((arg._env for arg in (*args, options.get("resume")) if isinstance(arg, Run)), None)
    with world_of(env) as (world, variables):
        flags = {**options, "world": world} if world else options
        try:
            fields = run(command_line(name, args, {**flags, "json": True}), variables, quiet)
        except LimitError as error:
            if error.result:
                error.result = kind(**with_counts(error.result))
            raise
    result = kind(**(with_counts(fields) if kind is Audit else fields))
    if isinstance(result, Run):
        result._env, result._folder = env, os.path.abspath(result.run)
    return result


def command(name: str, *args: object, env: Env = None, quiet: bool = False, **options: object) -> Result:
    """Run any command, as in `command("check", "F key", None, {"key", "door"}).accept`. `quiet` hides its progress.

    A step of `check` is a name, a set of atoms, or None where nothing holds.
    """
    if name == "check":
        tasks = 0 if options.get("file") else 1
        args = (*args[:tasks], *step_words(args[tasks:]))
    return call(Result, name, args, options, env, quiet)


def compile(task: PathLike | None = None, *, quiet: bool = False, **options: Unpack[_types.CompileOptions]) -> Automaton:
    """Compile a task: a formula, a built-in name, or the file of a formula or a machine."""
    tasks = [] if task is None else [task]
    automaton = call(Automaton, "compile", tasks, options, quiet=quiet)
    if hasattr(automaton, "tasks"):
        raise InputError(f"the file holds {len(automaton.tasks)} tasks: choose one by its line, as FILE:LINE, or take command('compile', FILE).tasks")
    automaton._source = tasks, options
    return automaton


def audit(*tasks: Tasks, env: Env = None, quiet: bool = False, **options: Unpack[_types.AuditOptions]) -> Audit:
    """Count and explain the reasoning shortcuts of some tasks, before any training."""
    return call(Audit, "audit", tasks, options, env, quiet)


def train(*tasks: Tasks, env: Env = None, quiet: bool = False, **options: Unpack[_types.TrainOptions]) -> Run:
    """Train an agent, for some `steps` or `until` a success, in the folder `out`. A goal that is not reached is no error: see `solved`.

    `env` is a Gymnasium class, a function that makes an environment, an id, or an `Environment`.
    Ctrl-C saves a checkpoint, from which `train(resume=folder, env=...)` goes on.
    """
    return call(Run, "train", tasks, options, env, quiet)


def eval(run: PathLike, *tasks: Tasks, env: Env = None, quiet: bool = False, **options: Unpack[_types.EvalOptions]) -> Evaluation:
    """Measure a run's agent on fresh episodes: of its own tasks or, if it was trained with `sample`, of any."""
    return call(Evaluation, "eval", (run, *tasks), options, env, quiet)


def diagnose(
    run: PathLike, *others: Tasks, env: Env = None, out: PathLike | None = None, quiet: bool = False, **options: Unpack[_types.DiagnoseOptions]
) -> Diagnosis:
    """Tell which symbols a run's grounder takes for which."""
    with tempfile.TemporaryDirectory(prefix="nrm-") as folder:
        picture = Path(out or Path(folder, "confusion.png"))
        try:
            diagnosis = call(Diagnosis, "diagnose", (run, *others), {**options, "out": picture}, env, quiet)
        except InputError:
            if out:
                raise
            # Several runs, or one that learned its own symbols, have no confusion matrix. Any other fault comes up again.
            diagnosis = None
        diagnosis = diagnosis or call(Diagnosis, "diagnose", (run, *others), options, env, quiet)
        picture = Path(options.get("maps") or picture)  # A notebook shows the maps if they were asked for.
        diagnosis._png = picture.read_bytes() if picture.exists() else None
    return diagnosis


def repair(run: PathLike, *, env: Env = None, quiet: bool = False, **options: Unpack[_types.RepairOptions]) -> Repair:
    """Undo a run's shortcut with a few `labels`, and write a new run in `out`."""
    return call(Repair, "repair", [run], options, env, quiet)


def export(run: PathLike, *tasks: Tasks, out: PathLike, quiet: bool = False, **options: Unpack[_types.ExportOptions]) -> Export:
    """Write a run's networks as ONNX, with its machines, in a new folder."""
    return call(Export, "export", (run, *tasks), {**options, "out": out}, quiet=quiet)
