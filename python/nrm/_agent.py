"""A trained agent, called step by step."""

from __future__ import annotations

import contextlib
import json
import os
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Unpack

from nrm import adapter
from nrm._environment import Environment, Maker, world_of
from nrm._process import Fields, InputError, PathLike, Server, command_line
from nrm._types import LoadOptions


@contextlib.contextmanager
def as_input_errors() -> Iterator[None]:
    try:
        yield
    except adapter.Misuse as error:
        raise InputError(str(error)) from None


def form_of(actions: Fields) -> adapter.ActionForm:
    """Return the form of nrm's own actions, for a run that does not record its environment's."""
    if "parts" in actions:
        return adapter.ActionForm(inner={part["keys"][0]: form_of(part) for part in actions["parts"]})
    shape = tuple(actions.get("shape", ()))
    if not actions.get("discrete"):
        return adapter.ActionForm(shape, actions["dtype"])
    return adapter.ActionForm(shape, actions["dtype"] if shape else None, flags=int(np.resize(actions["high"], shape).sum() + np.prod(shape)))


class Codec:
    """Finds the arrays of an environment's observation for an agent's process, which converts them as in training."""

    def __init__(self, model: Fields) -> None:
        self.model, self.spec = model, model["spec"]
        self.conversion: Fields | None = self.spec.get("conversion")
        self.written: list[Fields] = self.conversion["parts"] if self.conversion else []
        self.parts = [adapter.Part(tuple(p.get("keys", ())), tuple(p.get("shape", ())), p.get("text", False), p.get("one_hot", False)) for p in self.written]
        options = json.loads(model["spaces"])["options"] if self.conversion and model["spaces"] else {}
        self.renders: bool = options.get("render", False)
        self.key: str | None = None if self.renders else options.get("key")
        actions = model["actions"]
        if self.conversion and model["spaces"]:
            self.action_form = adapter.form_of(json.loads(model["spaces"])["actions"])
        else:
            self.action_form = form_of(actions)

    def __reduce__(self) -> tuple[Any, ...]:
        return Codec, (self.model,)

    def encode(self, observation: Any) -> bytes:
        try:
            if not self.conversion:
                return self.take_array(observation)
            return adapter.pack(self.parts, self.entry(observation))
        except adapter.Misuse as error:
            raise InputError(str(error)) from None
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"the agent cannot take the observation {observation!r:.80}: {error}") from error

    def entry(self, observation: Any) -> Any:
        return observation if self.key is None else observation[self.key]

    def take_array(self, observation: Any) -> bytes:
        """Take an observation as nrm holds it, where the run does not say how an environment's became that."""
        if isinstance(observation, bytes):
            return observation
        spec, array = self.spec, np.asarray(observation)
        shape = (spec["height"], spec["width"], spec["channels"]) if spec["channels"] else (spec.get("floats", 0),)
        dtype = np.dtype("<f4" if spec.get("float_array") or not spec["channels"] else "u1")
        if [n for n in array.shape if n > 1] != [n for n in shape if n > 1] or array.dtype != dtype and dtype.kind != "f":
            raise adapter.Misuse(f"an observation is {dtype.name} of shape {shape}, and this one is {array.dtype.name} of shape {array.shape}")
        if not np.isfinite(array).all():
            raise adapter.Misuse("an observation holds a NaN or an infinity")
        return array.astype(dtype, copy=False).tobytes()

    def inputs(self, observation: Any) -> dict[str, NDArray[Any]]:
        data = self.encode(observation)  # It also refuses what is no observation.
        if not self.conversion:
            return self.split(data)
        inputs = {}
        for part, written in zip(self.parts, self.written):
            name = "/".join(map(str, ("observation", *part.keys))) if len(self.parts) > 1 else "observation"
            dtype = "float32" if written["dtype"].startswith("float") else written["dtype"]
            inputs[name] = part.read(self.entry(observation)).astype(dtype)[None]
        return inputs

    def split(self, data: bytes) -> dict[str, NDArray[Any]]:
        """Return the array and the further floats of an observation as nrm holds it."""
        spec = self.spec
        end = len(data) - 4 * spec.get("floats", 0)
        arrays: list[NDArray[Any]] = [np.frombuffer(data[end:], "<f4")[None]] if data[end:] else []
        if end:
            shape = [spec["channels"]] if spec["height"] * spec["width"] == 1 else [spec["height"], spec["width"], spec["channels"]]
            arrays.insert(0, np.frombuffer(data[:end], "<f4" if spec.get("float_array") else "u1").reshape(1, *shape))
        return dict(zip(("observation", "floats"), arrays))


class Agent:
    """A trained agent: see `load`. It is for one thread at a time, and its process ends with it."""

    def __init__(self, server: Server, model: Fields) -> None:
        self.symbols: list[str] = model["symbols"]
        self._server, self._codec, self._seeds = server, Codec(model), np.random.default_rng()

    def reset(self, task: int = 0, *, seed: int | None = None) -> None:
        """Begin an episode of one of the run's tasks. As in Gymnasium, a seed also decides the episodes that follow."""
        if seed is not None:
            self._seeds = np.random.default_rng(seed)
        self._server.ask(b"reset", task=int(task), seed=int(self._seeds.integers(2**53)))

    def act(self, observation: Any, mask: Any = None) -> Any:
        """Return the action for the episode's next observation. Give it each one once and in order, from the first.

        An agent that was trained with action masks needs the observation's `mask`. Any other ignores it.
        """
        fields: Fields = {}
        if self._codec.spec.get("masked") and mask is None:
            warnings.warn('the agent was trained with action masks, and may choose a forbidden action: give act mask=info["action_mask"]', stacklevel=2)
        elif self._codec.spec.get("masked"):
            with as_input_errors():
                fields["mask"] = self._codec.action_form.flatten_mask(mask)
        reply = self._server.ask(b"act", self._codec.encode(observation), **fields)
        return self._codec.action_form.unpack(iter(reply["action"]))

    def read(self, observation: Any) -> NDArray[np.float64]:
        """Return the probability of each of `symbols` in an observation. The episode is left as it is."""
        return np.array(self._server.ask(b"read", self._codec.encode(observation))["probabilities"], np.float64)

    def inputs(self, observation: Any) -> dict[str, NDArray[Any]]:
        """Return an observation as the inputs of the models that `export` writes, in a batch of one."""
        return self._codec.inputs(observation)

    def close(self) -> None:
        """End the agent's process now."""
        self._server.close()

    def __enter__(self) -> Agent:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<nrm.Agent of {', '.join(self.symbols)}>"


def load(run: PathLike, *tasks: PathLike, env: Maker | Environment | None = None, **options: Unpack[LoadOptions]) -> Agent:
    """Load the agent of a run, which takes its environment's own observations and gives its own actions.

    One that was trained with `sample` takes any tasks in place of its own.
    `env` is needed only for a run that did not record its spaces, or for an environment with other spaces.
    """
    server = Server(command_line("serve-agent", [os.fspath(run), *tasks], options))
    with world_of(env) as (world, variables):
        model = server.start(*([f"--world={world}"] if world else []), variables=variables)
    warn_of_missing_spaces(model, "give env= for the environment's own")
    return Agent(server, model)


def warn_of_missing_spaces(model: Fields, advice: str) -> None:
    if model["outside"] and not model["spec"].get("conversion"):
        warnings.warn(f"the run does not record its environment's spaces, so it takes observations as the protocol sends them: {advice}", stacklevel=3)
