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
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Any

Fields = dict[str, Any]
PathLike = str | os.PathLike[str]

FINDING, BAD_INPUT, LIMIT = 1, 2, 3  # exit codes
PREFIX = "nrm: "  # It starts the command's error.
DECODER = json.JSONDecoder()


class Error(Exception):
    """The message is that of the nrm command."""


class InputError(Error, ValueError):
    """A task, option, file or environment is wrong."""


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
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # steps=1e5
    return str(value).lower() if isinstance(value, bool) else str(value)


def words(value: object) -> list[str]:
    """Return the values of a flag or an argument: none for None, and one for each entry of a list or a dict."""
    if isinstance(value, Mapping):
        return [f"{key}={word(entry)}" for key, entry in value.items()]
    if isinstance(value, (set, frozenset)):
        return sorted(map(word, value))
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(map(word, value))
    return [] if value is None else [word(value)]


def command_line(name: str, args: Iterable[object], options: Mapping[str, object]) -> list[str]:
    flags = [f"--{key.replace('_', '-')}={text}" for key, value in options.items() for text in words(value)]
    return [binary(), name, *flags, "--", *(text for arg in args for text in words(arg))]


def failure(code: int, said: str) -> Error:
    """Return the exception for an exit code, given the end of what the command wrote on standard error."""
    _, found, message = f"\n{said}".rpartition(f"\n{PREFIX}")
    if not found:
        return Error(f"nrm ended with status {code}: {said.strip()[-4000:]}".removesuffix(": "))
    return {BAD_INPUT: InputError, LIMIT: LimitError}.get(code, Error)(message.strip())


class Relay:
    """Passes a command's progress on to sys.stderr, where a notebook shows it, and holds back its error."""

    def __init__(self, stream: IO[bytes], quiet: bool) -> None:
        self.stream, self.quiet, self.held, self.last = stream, quiet, "", ""

    def until_end(self) -> None:
        for data in self.stream:
            line = data.decode(errors="replace")
            self.last = (self.last + line)[-4000:]
            if line.startswith(PREFIX):
                self.release()
            if self.held or line.startswith(PREFIX):
                self.held += line
            else:
                self.show(line)

    def release(self) -> None:
        self.show(self.held)
        self.held = ""

    def show(self, text: str) -> None:
        if text and not self.quiet and sys.stderr:
            print(text, end="", file=sys.stderr, flush=True)


def run(line: list[str], variables: Mapping[str, str], quiet: bool) -> Fields:
    """Run a command to its end, and return the JSON that it prints. A finding is a result, and no error."""
    environment = {**os.environ, **variables, "NRM_STOP_AT_EOF": "1"}
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(line, stdin=subprocess.PIPE, stdout=output, stderr=subprocess.PIPE, env=environment)
        assert process.stdin and process.stderr
        relay = Relay(process.stderr, quiet)
        try:
            relay.until_end()
            process.wait()
        except BaseException as interruption:
            process.stdin.close()  # nrm now saves, and ends within 2 seconds. A second Ctrl-C kills it.
            relay.until_end()
            process.wait()
            if isinstance(interruption, KeyboardInterrupt) and relay.held:
                interruption.args = (str(failure(LIMIT, relay.held)),)
            raise
        finally:
            end(process)
        output.seek(0)
        printed = output.read()
    if process.returncode in (0, FINDING) and printed:
        relay.release()
        fields: Fields = json.loads(printed)
        return fields
    error = failure(process.returncode, relay.held or relay.last)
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
    """

    def __init__(self, line: list[str]) -> None:
        self.line, self.folder = line, os.getcwd()
        self.process: subprocess.Popen[bytes] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Server, (self.line,), {"folder": self.folder}

    def start(self, *flags: str, variables: Mapping[str, str] | None = None) -> Fields:
        """Start the process, and return its greeting. The flags are for this start alone."""
        self.errors = tempfile.TemporaryFile()
        line, environment = [*self.line[:2], *flags, *self.line[2:]], {**os.environ, **(variables or {})}
        self.process = subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.errors, env=environment, cwd=self.folder)
        self.owner = os.getpid()
        self.stop = weakref.finalize(self, Server.finish, self.process, self.errors, self.owner)
        return self.exchange(b"")

    @staticmethod
    def finish(process: subprocess.Popen[bytes], errors: IO[bytes], owner: int) -> None:
        # After a fork, the process is still the parent's.
        (end if os.getpid() == owner else close_pipes)(process)
        errors.close()

    def ask(self, op: bytes, observation: bytes = b"", **fields: object) -> Fields:
        if not self.process or self.owner != os.getpid():
            self.close()
            self.start()
        rest = b"," + json.dumps(fields)[1:-1].encode() if fields else b""  # json.dumps would be a tenth of an act.
        return self.exchange(b'{"op":"%b","bytes":%d%b}\n%b' % (op, len(observation), rest, observation))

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
                raise failure(code, self.errors.read().decode(errors="replace"))
        except BaseException:
            self.close()  # The two sides are out of step.
            raise
        reply: Fields = DECODER.raw_decode(line.decode())[0]
        if "error" in reply:
            raise InputError(reply["error"])
        return reply

    def close(self) -> None:
        if self.process:
            self.process = None
            self.stop()
