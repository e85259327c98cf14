"""Runs the nrm binary: once for a command, or as a server that answers step by step."""

from __future__ import annotations

import contextlib
import functools
import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, TypeGuard

Fields = dict[str, Any]
PathLike = str | os.PathLike[str]

FINDING, BAD_INPUT, LIMIT = 1, 2, 3  # exit codes
KEPT_TEXT = 4000  # characters of standard error, to explain a crash
KEPT_EPISODE = 256 << 20  # bytes of an episode's requests, for a copy to repeat
EMPTY = "empty"  # the symbol of a step on which nothing holds
DECODER = json.JSONDecoder()


class Error(Exception):
    """The message is that of the nrm command. `resume` is the folder of a run that can be trained further, if it names one."""

    resume: str | None = None


class InputError(Error, ValueError):
    """A task, option, file or environment is wrong."""


class UnlistedSetError(InputError):
    """An environment told a set of atoms that is not in the alphabet."""


class LimitError(Error):
    """A limit of time, size or disk space was reached. `result` holds what the command still found, if anything."""

    result: Any = None


def binary() -> str:
    return os.environ.get("NRM_BINARY") or installed_binary()


@functools.cache
def installed_binary() -> str:
    """Find the binary that came with this package, which need not be on the PATH, nor the first nrm there."""
    name, package = "nrm.exe" if os.name == "nt" else "nrm", Path(__file__).parent
    places = [package.parent / "bin" / name]  # pip install --target
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        places += [Path(file.locate()) for file in importlib.metadata.files("nrm") or () if file.name == name]
    if (package.parent / "nrm_gym.py").exists():
        places.insert(0, package.parent.parent / "bin" / name)  # make build, in a checkout
    found = next((str(place.resolve()) for place in places if place.is_file()), None) or shutil.which(name)
    if not found:
        raise Error("the nrm binary is missing: install the package with pip, or set NRM_BINARY to the binary's path")
    return found


def word(value: object) -> str:
    """Write one value. None and a set are symbols, as in an environment's info["symbol"]."""
    if value is None:
        return EMPTY
    if isinstance(value, (set, frozenset, list, tuple)):
        return "+".join(sorted(map(word, value))) or EMPTY
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # steps=1e5
    return str(value).lower() if isinstance(value, bool) else str(value)


def words(value: object) -> list[str]:
    """Return the values of a flag: none for None, and one for each entry of a list, a set or a dict."""
    if isinstance(value, Mapping):
        return [f"{word(key)}={word(entry)}" for key, entry in value.items()]
    if isinstance(value, (set, frozenset)):
        return sorted(map(word, value))
    if is_list(value):
        return list(map(word, value))
    return [] if value is None else [word(value)]


def is_list(value: object) -> TypeGuard[Iterable[object]]:
    return isinstance(value, Iterable) and not isinstance(value, (str, set, frozenset))


def argument_words(args: Iterable[object]) -> list[str]:
    """Return a command's arguments, where a list or a set stands for several."""
    entries: list[object] = []
    for arg in args:
        if isinstance(arg, (set, frozenset)):
            entries += sorted(arg, key=str)
        else:
            entries += arg if is_list(arg) else [arg]
    for entry in entries:
        if entry is None or isinstance(entry, Iterable) and not isinstance(entry, str):
            raise InputError(f"an argument is {entry!r:.80}, and must be a text or a path")
    return list(map(word, entries))


def step_words(steps: Sequence[object]) -> list[str]:
    """Return the steps of a trace, which are given one by one or as one list."""
    if len(steps) == 1 and is_list(steps[0]):
        return list(map(word, steps[0]))
    for step in steps:
        if is_list(step):
            raise InputError(f"{step!r:.80} could be one step or several: write a step as a set, or give the whole trace as one list")
    return list(map(word, steps))


def flag_of(keyword: str) -> str:
    """A keyword that Python reserves ends in _, as lambda_ does."""
    return "--" + keyword.removesuffix("_").replace("_", "-")


def command_line(name: str, args: Iterable[object], options: Mapping[str, object]) -> list[str]:
    flags = [f"{flag_of(key)}={text}" for key, value in options.items() for text in words(value)]
    return [binary(), name, *flags, "--", *argument_words(args)]


class Failure:
    """The file in which an nrm process describes the error that ends it."""

    def __init__(self) -> None:
        handle, self.path = tempfile.mkstemp(prefix="nrm-", suffix=".json")
        os.close(handle)
        self.variables = {"NRM_FAILURE_FILE": self.path}

    def read(self) -> Fields:
        with contextlib.suppress(OSError, ValueError):  # It is empty unless the process failed.
            fields: Fields = json.loads(Path(self.path).read_bytes())
            return fields
        return {}

    def remove(self) -> None:
        Path(self.path).unlink(missing_ok=True)

    def message(self, gives_env: bool) -> str:
        fields = self.read()
        message: str = fields.get("message", "")
        if gives_env and "resume" in fields:  # The command line would work only with this process's variables.
            return message.replace(f"`{fields['resume_command']}`", f"nrm.train(resume={fields['resume']!r}, env=...)")
        return message

    def error(self, code: int, said: str, gives_env: bool = False) -> Error:
        """Return the exception for an exit code. What the process said last explains a crash."""
        message = self.message(gives_env)
        if not message:
            return Error(f"nrm ended with status {code}: {said.strip()[-KEPT_TEXT:]}".removesuffix(": "))
        error = {BAD_INPUT: InputError, LIMIT: LimitError}.get(code, Error)(message)
        error.resume = self.read().get("resume")
        return error


def relay(stream: IO[bytes], quiet: bool) -> str:
    """Pass a command's progress on to sys.stderr, where a notebook shows it, and return the end of it."""
    last = ""
    for data in stream:
        line = data.decode(errors="replace")
        last = (last + line)[-KEPT_TEXT:]
        if not quiet and sys.stderr:
            print(line, end="", file=sys.stderr, flush=True)
    return last


def run(line: list[str], variables: Mapping[str, str], quiet: bool) -> Fields:
    """Run a command to its end, and return the JSON that it prints. A finding is a result, and no error.

    The variables are those of an environment that was given as env=.
    """
    with contextlib.ExitStack() as stack:
        output, failure = stack.enter_context(tempfile.TemporaryFile()), Failure()
        stack.callback(failure.remove)
        environment = {**os.environ, **variables, **failure.variables, "NRM_STOP_AT_EOF": "1"}
        process = subprocess.Popen(line, stdin=subprocess.PIPE, stdout=output, stderr=subprocess.PIPE, env=environment)
        stack.callback(end, process)
        assert process.stdin and process.stderr
        try:
            said = relay(process.stderr, quiet)
            process.wait()
        except BaseException as interruption:
            process.stdin.close()  # nrm now saves, and ends within 2 seconds. A second Ctrl-C kills it.
            relay(process.stderr, quiet)
            process.wait()
            message = failure.message(bool(variables))
            if isinstance(interruption, KeyboardInterrupt) and message:
                interruption.args = (message,)
            raise
        output.seek(0)
        printed = output.read()
        if process.returncode in (0, FINDING) and printed:
            fields: Fields = json.loads(printed)
            return fields
        error = failure.error(process.returncode, said, bool(variables))
    if isinstance(error, LimitError) and printed.endswith(b"}\n"):
        error.result = json.loads(printed)
    raise error


def end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    close_pipes(process)


def close_pipes(process: subprocess.Popen[bytes]) -> None:
    for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
        with contextlib.suppress(OSError):
            pipe.close()


class Server:
    """An nrm process that answers requests. It ends with this object, or with Python.

    A copy starts a process of its own when first asked, as does one whose last request was interrupted.
    The new process is brought to the same point of the episode by the requests since the latest reset.
    """

    def __init__(self, line: list[str]) -> None:
        self.line, self.folder = line, os.getcwd()
        self.process: subprocess.Popen[bytes] | None = None
        self.greeting: Fields | None = None
        self.episode: list[bytes] = []
        self.episode_bytes = 0

    def __reduce__(self) -> tuple[Any, ...]:
        if self.episode_bytes > KEPT_EPISODE:
            raise LimitError(f"an episode cannot be copied once its observations take over {KEPT_EPISODE >> 20} MiB: copy it after a reset")
        return Server, (self.line,), {"folder": self.folder, "greeting": self.greeting, "episode": list(self.episode), "episode_bytes": self.episode_bytes}

    def start(self, *flags: str, variables: Mapping[str, str] | None = None) -> Fields:
        """Start the process, and return its greeting. The flags are for this start alone."""
        self.errors, self.failure = tempfile.TemporaryFile(), Failure()
        line, environment = [*self.line[:2], *flags, *self.line[2:]], {**os.environ, **(variables or {}), **self.failure.variables}
        try:
            self.process = subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.errors, env=environment, cwd=self.folder)
            self.owner = os.getpid()
            self.stop = weakref.finalize(self, Server.finish, self.process, self.errors, self.owner)
            greeting = self.exchange(b"")
            self.greeting = self.greeting or greeting
            return greeting
        finally:
            self.failure.remove()  # Once it has greeted, its replies hold its errors.

    @staticmethod
    def finish(process: subprocess.Popen[bytes], errors: IO[bytes], owner: int) -> None:
        # After a fork, the process is still the parent's.
        (end if os.getpid() == owner else close_pipes)(process)
        errors.close()

    def ask(self, op: bytes, observation: bytes = b"", **fields: object) -> Fields:
        if not self.process or self.owner != os.getpid():
            self.restart(resumes=op != b"reset")
        rest = b"," + json.dumps(fields)[1:-1].encode() if fields else b""  # json.dumps would be a tenth of an act.
        request = b'{"op":"%b","bytes":%d%b}\n%b' % (op, len(observation), rest, observation)
        reply = self.exchange(request)
        if op == b"reset":
            self.episode, self.episode_bytes = [], 0
        if op != b"read":
            self.episode.append(request)
            self.episode_bytes += len(request)
        if self.episode_bytes > KEPT_EPISODE:
            self.episode.clear()
        return reply

    def restart(self, resumes: bool) -> None:
        self.close()
        first, greeting = self.greeting, self.start()
        try:
            if greeting != first:
                raise InputError("this object needs a new process, which would differ from its first, as when env= gave it other spaces: load it again")
            for request in self.episode if resumes else ():
                self.exchange(request)
        except BaseException:
            self.close()
            raise

    def exchange(self, request: bytes) -> Fields:
        process = self.process
        assert process and process.stdin and process.stdout
        try:
            try:
                process.stdin.write(request)
                process.stdin.flush()
            except OSError:
                pass  # It has ended, and reading tells why.
            line = process.stdout.readline()
            if not line:
                code = process.wait()
                self.errors.seek(0)
                raise self.failure.error(code, self.errors.read().decode(errors="replace"))
        except BaseException:
            self.close()  # The two sides are out of step.
            raise
        reply: Fields = DECODER.raw_decode(line.decode())[0]
        if "error" in reply:
            raise (UnlistedSetError if reply.get("unlisted_set") else InputError)(reply["error"])
        return reply

    def close(self) -> None:
        if self.process:
            self.process = None
            self.stop()
