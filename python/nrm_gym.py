"""Serve a Gymnasium environment to nrm.

    nrm check-env 'exec:python3 nrm_gym.py my_env.py:MyEnv'
    nrm train 'F(key & F door)' --world 'exec:python3 nrm_gym.py my_env.py:MyEnv'

An environment with a list in metadata["symbols"] (or --symbols) puts what holds in
each step's info["symbol"]: a name, a list of names, or None. Then nrm pays the
rewards. Any other environment pays them itself.
"""

from __future__ import annotations

import argparse
import functools
import hashlib
import importlib.util
import itertools
import json
import math
import os
import re
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator, Mapping
from types import FrameType, ModuleType
from typing import Any, NamedTuple

if __name__ == "__main__":
    # The protocol moves to copies of the two streams before any other code loads. From here on
    # prints, even those of C libraries, go to standard error, and input() reads nothing.
    REQUESTS, REPLIES = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

Array = NDArray[Any]
Env = gym.Env[Any, Any]
Space = gym.Space[Any]
Message = dict[str, Any]

TEXT_FLOATS = 32  # the length of a text's encoding
SIGNAL_GRACE = 10  # seconds: nrm stops within 2, even on a busy machine


class Misuse(Exception):
    """A fault whose message says it all, with no traceback."""


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def json_object(text: str) -> Message:
    try:
        return {**json.loads(text)}
    except (TypeError, ValueError):
        raise argparse.ArgumentTypeError(f"""{text} is not a JSON object, such as '{{"size": 5}}'""") from None


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("env", help="a Gymnasium id, MODULE:ID, or FILE.py:NAME of a class or function that makes the environment")
    add("--kwargs", type=json_object, default={}, help="keyword arguments for the environment, as a JSON object")
    add("--symbols", help='its atoms, and any sets such as a+b, separated by commas (default: metadata["symbols"])')
    add("--rewards", action="store_true", help="train on its own rewards, and use its symbols only to judge")
    add("--horizon", type=positive, help="the most steps in an episode (default: its time limit, else 1000)")
    add("--render", action="store_true", help="observe render() in rgb_array mode")
    add("--key", help="observe this entry of a Dict observation")
    add("--axes", help="a picture's axes, from height, width, channels and time: hwc, chw, thwc...; or flat")
    add("--bytes", action="store_true", help="round every value to one of 256 levels between its bounds")
    add("--shrink", type=positive, default=1, metavar="N", help="keep every Nth row and column of a picture")
    add("--patch", type=positive, default=0, help="side of the squares that networks cut a picture into: a grid's cell")
    add("--no-masks", action="store_true", help='ignore action_masks() and info["action_mask"]')
    add("--no-picture", action="store_true", help="do not show its render() in recordings")
    add("--copies", choices=("together", "apart"), help="whether copies may share a process (default: nrm tests whether they share state)")
    return parser.parse_args()


# Making the environment


@functools.cache
def load_file(path: str) -> ModuleType:
    """Run a file as a module, once, even if a loaded module has its name."""
    spec = importlib.util.spec_from_file_location(os.path.basename(path).removesuffix(".py"), path)
    if not os.path.isfile(path) or not spec or not spec.loader:
        raise Misuse(f"no file {path}")
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(spec.name, module)
    spec.loader.exec_module(module)
    return module


def make_env(args: argparse.Namespace) -> Env:
    kwargs = {"render_mode": "rgb_array", **args.kwargs} if args.render else args.kwargs
    path, _, name = args.env.rpartition(":")
    if args.env.endswith(".py"):
        raise Misuse(f"name the class or function too, as in {args.env}:MyEnv")
    if path.endswith(".py"):
        make = getattr(load_file(path), name, None)
        if not callable(make):
            raise Misuse(f"{path} has no class or function {name}")
    else:
        if os.getcwd() not in sys.path:
            sys.path.insert(0, os.getcwd())
        make = functools.partial(gym.make, args.env, max_episode_steps=args.horizon)
    try:
        env: Env = make(**kwargs)
    except TypeError as error:
        if args.render and "render_mode" in str(error):
            raise Misuse(f"--render passes render_mode='rgb_array', which {name} does not take") from None
        raise
    for needed in ("reset", "step", "observation_space", "action_space"):
        if not hasattr(env, needed):
            raise Misuse(f"{name} gave a {type(env).__name__}, which has no {needed}: it must give a Gymnasium environment")
    if isinstance(env, gym.vector.VectorEnv):
        raise Misuse(f"{name} gave a vector environment: give a single one, and nrm makes the copies")
    for limit in time_limits(env) if args.horizon else ():
        limit._max_episode_steps = args.horizon  # The wrapper has no public way to change it.
    return env


def time_limits(env: Env) -> Iterator[gym.wrappers.TimeLimit[Any, Any]]:
    while isinstance(env, gym.Wrapper):
        if isinstance(env, gym.wrappers.TimeLimit):
            yield env
        env = env.env


def default_horizon(env: Env) -> int:
    limit = min((limit._max_episode_steps for limit in time_limits(env)), default=None)
    horizon: int = limit or getattr(env, "metadata", {}).get("horizon", 1000)
    return horizon


def can_render(env: Env) -> bool:
    if not hasattr(env, "unwrapped"):
        return False
    mode, modes = env.unwrapped.render_mode, [*env.metadata.get("render_modes", []), *env.unwrapped.metadata.get("render_modes", [])]
    return mode == "rgb_array" or mode is None and "rgb_array" in modes


def action_meanings(env: Env) -> Any:
    """Return the names that an Atari game gives its actions, unless a wrapper has changed those."""
    method = find_attribute(env, "get_action_meanings")
    return method() if callable(method) and env.action_space == env.unwrapped.action_space else []


def list_names(names: Any) -> list[str]:
    return [str(name) for name in (list_symbols(names) if isinstance(names, str) else names)]


def list_symbols(symbols: Any) -> list[str]:
    if isinstance(symbols, str):
        return [symbol.strip() for symbol in symbols.split(",") if symbol.strip()]
    names = [name if isinstance(name, str) else "+".join(list_atoms(name, 'an entry of metadata["symbols"]')) or "empty" for name in symbols]
    # A set's order differs between processes, and all must greet alike.
    return sorted(names) if isinstance(symbols, (set, frozenset)) else names


def list_atoms(atoms: Any, what: str) -> list[str]:
    if not isinstance(atoms, (list, tuple, set, frozenset)) or not all(isinstance(atom, str) for atom in atoms):
        raise Misuse(f"{what} is {atoms!r}: give a name, a list of the names that hold, or None")
    return sorted(atoms)


# Spaces. nrm decides from them how to convert observations and actions, so here values are only found and sent.


class Part(NamedTuple):
    """One array of an observation, and the keys that lead to it in a Dict or a Tuple."""

    keys: tuple[str | int, ...]
    shape: tuple[int, ...]
    is_text: bool = False
    is_discrete: bool = False
    flattens: Space | None = None  # a space that nrm does not know, whose values Gymnasium flattens
    kept: tuple[slice, ...] = ()  # the elements that nrm asks for, if not all

    def read(self, observation: Any) -> Array:
        value = observation
        try:
            for key in self.keys:
                value = value[key]
        except (LookupError, TypeError):
            raise Misuse(f"an observation lacks the entry {list(self.keys)} of its space") from None
        if self.is_text:
            if not isinstance(value, str):
                raise Misuse(f"cannot turn {value!r:.80} into numbers: choose an entry with --key, or use --render")
            return encode_text(value)
        array = np.asarray(value if self.flattens is None else spaces.flatten(self.flattens, value))
        if array.shape == self.shape:
            return array
        if self.is_discrete and array.size == math.prod(self.shape):
            return array.reshape(self.shape)
        raise Misuse(f"wrong shape: an observation has {array.shape}, and its space has {self.shape}")


def pack(parts: list[Part], observation: Any) -> bytes:
    """Return an observation as the protocol sends it: for each part, a letter for its type and then its elements."""
    pieces = []
    for part in parts:
        array = part.read(observation)[part.kept] if part.kept else part.read(observation)
        if array.dtype.char in "B?":
            pieces += [b"B", array.tobytes()]
        elif array.dtype.char == "f":
            pieces += [b"f", array.astype("<f4", copy=False).tobytes()]
        else:
            pieces += [b"d", array.astype("<f8", copy=False).tobytes()]
    return b"".join(pieces)


def parts_of(space: Space, keys: tuple[str | int, ...] = ()) -> Iterator[Part]:
    if isinstance(space, (spaces.Dict, spaces.Tuple)):
        for key, inner in space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces):
            yield from parts_of(inner, (*keys, key))
    elif is_text(space):
        yield Part(keys, (TEXT_FLOATS,), is_text=True)
    elif isinstance(space, (spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)):
        yield Part(keys, space.shape or (), is_discrete=True)
    elif not isinstance(space, spaces.Box):
        yield Part(keys, (spaces.flatdim(space),), flattens=space)
    elif 0 not in space.shape:
        yield Part(keys, space.shape)


def is_text(space: Space) -> bool:
    """Report whether a space has no fixed size. Of such spaces, only those of strings can be observed."""
    try:
        return isinstance(space, spaces.Text) or not space.is_np_flattenable
    except NotImplementedError:
        return True


@functools.lru_cache(maxsize=4096)
def encode_text(text: str) -> Array:
    """Sum a fixed pseudo-random vector for each word and each pair of neighbours, so that order counts."""
    words = re.findall(r"\w+|\S", text)
    total = np.zeros(TEXT_FLOATS)
    for token in words + [" ".join(pair) for pair in zip(words, words[1:])]:
        total += np.frombuffer(hashlib.blake2b(token.encode(errors="replace"), digest_size=TEXT_FLOATS).digest(), np.int8)
    return total / 128


def write_spaces(observations: Space, actions: Space, args: argparse.Namespace) -> str:
    options = {name: getattr(args, name) for name in ("render", "key", "axes", "bytes", "shrink")}
    return json.dumps({"observations": write_space(observations), "actions": write_space(actions), "options": options}, default=plain)


def write_space(space: Space) -> Message:
    if isinstance(space, spaces.Dict):
        return {"type": "Dict", "spaces": [(key, write_space(inner)) for key, inner in space.spaces.items()]}
    if isinstance(space, spaces.Tuple):
        return {"type": "Tuple", "spaces": list(map(write_space, space.spaces))}
    if isinstance(space, spaces.Box):
        return {"type": "Box", "low": write_bound(space.low), "high": write_bound(space.high), "shape": space.shape, "dtype": str(space.dtype)}
    if isinstance(space, spaces.Discrete):
        return {"type": "Discrete", "n": int(space.n), "start": int(space.start)}
    if isinstance(space, spaces.MultiDiscrete):
        return {"type": "MultiDiscrete", "nvec": space.nvec.tolist(), "start": space.start.tolist(), "dtype": str(space.dtype)}
    if isinstance(space, spaces.MultiBinary):
        return {"type": "MultiBinary", "n": list(map(int, space.shape))}
    if is_text(space):
        return {"type": "Text"}
    return write_space(spaces.Box(-np.inf, np.inf, (spaces.flatdim(space),)))


def write_bound(bound: Array) -> Any:
    """Keep one entry of each axis along which a bound is constant."""
    for axis in range(bound.ndim if bound.size else 0):
        first = bound.take([0], axis)
        bound = first if (bound == first).all() else bound
    return bound.tolist()


class ActionForm(NamedTuple):
    """How the elements that nrm sends make a point of a space of actions."""

    shape: tuple[int, ...] = ()
    dtype: Any = None  # None for a Discrete, whose points are ints
    inner: dict[Any, ActionForm] | tuple[ActionForm, ...] | None = None  # the spaces of a Dict or a Tuple
    flags: int = 0  # the entries of its mask

    def unpack(self, values: Iterator[float]) -> Any:
        if isinstance(self.inner, dict):
            return {key: form.unpack(values) for key, form in self.inner.items()}
        if self.inner is not None:
            return tuple(form.unpack(values) for form in self.inner)
        if self.dtype is None:
            return int(next(values))
        return np.array(list(itertools.islice(values, math.prod(self.shape))), self.dtype).reshape(self.shape)

    def flatten_mask(self, mask: Any) -> list[bool]:
        """Take one array of flags, as MaskablePPO does, or one for each choice, as Gymnasium's `sample` does."""
        try:
            flags = self.list_flags(mask)
        except (LookupError, TypeError, ValueError):
            flags = []
        if len(flags) != self.flags:
            raise Misuse(f"the action mask is {mask!r:.80}, and must have a 0 or a 1 for each of the {self.flags} values of the discrete actions")
        return flags

    def list_flags(self, mask: Any) -> list[bool]:
        if mask is None:
            return [True] * self.flags
        if isinstance(self.inner, dict) and isinstance(mask, Mapping):
            return [flag for key, form in self.inner.items() for flag in form.list_flags(mask.get(key))]
        if isinstance(mask, (tuple, list)) and any(entry is None or not np.isscalar(entry) for entry in mask):
            forms = self.inner if isinstance(self.inner, tuple) else [ActionForm()] * len(mask)
            return [flag for form, entry in zip(forms, mask, strict=True) for flag in form.list_flags(entry)]
        array = np.ravel(mask)
        if not ((array == 0) | (array == 1)).all():
            raise ValueError(mask)
        flags: list[bool] = array.astype(bool).tolist()
        return flags


def form_of(space: Message) -> ActionForm:
    """Return the form of a space of actions, as `write_space` gives it."""
    kind = space["type"]
    if kind == "Dict":
        entries = {key: form_of(inner) for key, inner in space["spaces"]}
        return ActionForm(inner=entries, flags=sum(form.flags for form in entries.values()))
    if kind == "Tuple":
        forms = tuple(map(form_of, space["spaces"]))
        return ActionForm(inner=forms, flags=sum(form.flags for form in forms))
    if kind == "Discrete":
        return ActionForm(flags=space["n"])
    if kind == "MultiDiscrete":
        return ActionForm(np.shape(space["nvec"]), space["dtype"], flags=int(np.sum(space["nvec"])))
    if kind == "MultiBinary":
        return ActionForm(tuple(space["n"]), np.int8, flags=2 * math.prod(space["n"]))
    return ActionForm(tuple(space["shape"]), space["dtype"])


def check_actions(space: Space) -> None:
    if isinstance(space, (spaces.Dict, spaces.Tuple)):
        for inner in space.spaces.values() if isinstance(space, spaces.Dict) else space.spaces:
            check_actions(inner)
    elif not isinstance(space, (spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary, spaces.Box)):
        raise Misuse(f"nrm takes Discrete, MultiDiscrete, MultiBinary or Box actions, or a Tuple or Dict of those, and the environment has {space}")


def find_attribute(env: Any, name: str) -> Any:
    """Return the attribute of the outermost wrapper that has it, or None."""
    while not hasattr(env, name) and isinstance(env, gym.Wrapper):
        env = env.env
    return getattr(env, name, None)


def find_mask(env: Env, info: Mapping[str, Any]) -> Any:
    method = find_attribute(env, "action_masks")
    return method() if callable(method) else info.get("action_mask")


def check_step(result: Any) -> tuple[Any, Any, Any, Any, Message]:
    """Return what an environment's step gave, if it has Gymnasium's form."""
    length = len(result) if isinstance(result, (tuple, list)) else 0
    if length == 6:
        raise Misuse(
            "step returned six values, as in Safety-Gymnasium, where the third is a cost: wrap the environment in "
            'safety_gymnasium.wrappers.SafetyGymnasium2Gymnasium, or in a wrapper of your own that moves the cost to info["cost"]'
        )
    if length != 5 or not isinstance(result[4], (dict, Mapping)):
        raise Misuse("step must return (observation, reward, terminated, truncated, info), as in Gymnasium and not the older Gym")
    observation, reward, terminated, truncated, info = result
    return observation, reward, terminated, truncated, info


def plain(value: Any) -> Any:
    """Return one of NumPy's scalars as Python's, for JSON."""
    return np.asarray(value).item()


# The protocol


class Server:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        env = make_env(args)
        self.envs, self.steps = {0: env}, {0: 0}
        actions = env.action_space
        check_actions(actions)
        self.action_form = form_of(write_space(actions))
        space = env.observation_space
        entries = space.spaces if isinstance(space, spaces.Dict) else {}
        if args.key and args.key not in entries:
            raise Misuse(f"--key {args.key}: the observation is no Dict with that entry, but {space}")
        first, info = self.begin(env, 0, None)
        self.awaits_mask = False  # whether a mask that only steps have would be news
        self.masks = self.has_masks(env, info)
        if args.render:
            space = spaces.Box(0, 255, np.shape(first), np.uint8)
        elif args.key:
            space = entries[args.key]
        self.parts = list(parts_of(space))
        pack(self.parts, first)
        metadata = getattr(env, "metadata", {})
        self.symbols = list_symbols(metadata.get("symbols", []) if args.symbols is None else args.symbols)
        self.pays: bool = args.rewards or not self.symbols
        self.greeting = {
            "protocol": "nrm-env",
            "version": 3,
            "patch": args.patch or metadata.get("patch", 0),
            "horizon": args.horizon or default_horizon(env),
            "symbols": self.symbols,
            "rewards": self.pays,
            "env_rewards": not self.pays,
            "masks": self.masks,
            "renders": not args.no_picture and can_render(env),
            "action_names": list_names(metadata.get("action_names") or action_meanings(env)),
            "feature_names": list_names(metadata.get("feature_names", [])),
            "copies": args.copies or metadata.get("copies", ""),
            "spaces": write_spaces(space, actions, args),
        }

    def has_masks(self, env: Env, info: Message) -> bool:
        mask = None if self.args.no_masks or not self.action_form.flags else find_mask(env, info)
        try:
            self.action_form.flatten_mask(mask)
        except Misuse as error:  # It may be that of an environment inside a wrapper with other actions.
            warnings.warn(f"masks are not used, because {error}")
            return False
        self.awaits_mask = mask is None and not self.args.no_masks
        return mask is not None

    def read_mask(self, env: Env, info: Message) -> Message:
        if self.masks:
            return {"masks": self.action_form.flatten_mask(find_mask(env, info))}
        if self.awaits_mask and "action_mask" in info:
            self.awaits_mask = False
            warnings.warn('masks are not used, because info["action_mask"] is missing after a reset: set it there too')
        return {}

    def view(self, env: Env, observation: Any) -> Any:
        if not self.args.render:
            return observation[self.args.key] if self.args.key else observation
        picture: Any = env.render()
        if not isinstance(picture, np.ndarray):
            raise Misuse(f"--render: render() gave {picture!r:.80}, and must give an array when render_mode is 'rgb_array'")
        return picture

    def begin(self, env: Env, seed: int, options: Message | None) -> tuple[Any, Message]:
        try:
            result = env.reset(seed=seed, options=options)
        except TypeError as error:
            if "reset() got an unexpected keyword" in str(error):
                raise Misuse("reset must be declared as reset(self, *, seed=None, options=None)") from None
            raise
        if not isinstance(result, tuple) or len(result) != 2 or not isinstance(result[1], Mapping):
            raise Misuse("reset must return (observation, info), as in Gymnasium and not the older Gym")
        return self.view(env, result[0]), result[1]

    def reset(self, request: Message) -> tuple[Message, list[bytes]]:
        if "strides" in request:
            kept = [tuple(slice(None, None, stride) for stride in strides) for strides in request["strides"]]
            self.parts = [part._replace(kept=slices) for part, slices in zip(self.parts, kept)]
        frames, outcomes = [], []
        for slot, task, seed in zip(request["slots"], request["tasks"], request["seeds"]):
            if slot not in self.envs:
                env = make_env(self.args)
                if any(env is other for other in self.envs.values()):
                    raise Misuse(f"{self.args.env} gave the same environment twice")
                self.envs[slot] = env
            self.steps[slot] = 0
            options = {"task": task} if task and self.pays else None
            observation, info = self.begin(self.envs[slot], seed, options)
            frames.append(pack(self.parts, observation))
            outcomes.append(self.read_mask(self.envs[slot], info))
        return by_field(outcomes), frames

    def step(self, request: Message) -> tuple[Message, list[bytes]]:
        frames, outcomes = [], []
        for slot, values in zip(request["slots"], request["values"]):
            env = self.envs[slot]
            result = check_step(env.step(self.action_form.unpack(iter(values))))
            self.steps[slot] += 1
            if result[3] and self.steps[slot] < (self.args.horizon or 0):
                warnings.warn(f"the environment truncates episodes by itself before --horizon {self.args.horizon}: raise its own limit, perhaps with --kwargs")
            # Everything is read before the next copy steps, since copies may fill the same array, list or info.
            frames.append(pack(self.parts, self.view(env, result[0])))
            outcomes.append(self.read_outcome(*result[1:]) | self.read_mask(env, result[4]))
        return by_field(outcomes), frames

    def render(self, request: Message) -> tuple[Message, list[bytes]]:
        env = self.envs[request["slots"][0]]
        if env.unwrapped.render_mode is None:
            env.unwrapped.render_mode = "rgb_array"  # Only a copy that is being recorded pays for drawing.
        drawn: Any = env.render()
        picture = np.asarray(drawn)
        if picture.ndim != 3 or picture.shape[2] not in (3, 4) or picture.dtype != np.uint8:
            warnings.warn(f"the environment's own picture is not shown: render() gave {picture.dtype} of shape {picture.shape}, and not rows of RGB bytes")
            return {}, []
        return {"height": picture.shape[0], "width": picture.shape[1]}, [picture[:, :, :3].tobytes()]

    def read_outcome(self, reward: Any, terminated: Any, truncated: Any, info: Message) -> Message:
        outcome: Message = {"terminated": bool(terminated), "truncated": bool(truncated), "failed": bool(info.get("is_failure"))}
        outcome["detected"] = read_detected(info.get("detected"))
        if self.symbols:
            outcome["symbols"] = read_symbol(info)
        if self.pays:
            outcome["rewards"] = read_reward(reward)
            outcome["success"] = read_success(info)
        else:
            try:
                outcome["env_rewards"] = read_reward(reward)
            except Misuse:
                outcome["env_rewards"] = None  # Only a run with --env-reward needs a number.
        return outcome


def by_field(outcomes: list[Message]) -> Message:
    return {field: [outcome[field] for outcome in outcomes] for field in outcomes[0]}


def read_detected(guesses: Any) -> dict[str, float] | None:
    if guesses is None:
        return None
    try:
        detected = {atom: float(plain(p)) for atom, p in guesses.items()}
    except (AttributeError, TypeError, ValueError):
        detected = None
    if detected is None or not all(isinstance(atom, str) and 0 <= p <= 1 for atom, p in detected.items()):
        raise Misuse(f'info["detected"] is {guesses!r:.80}: give a dictionary from atoms to probabilities, or None')
    return detected


def read_success(info: Message) -> bool | None:
    return None if info.get("is_success") is None else bool(info["is_success"])


def read_symbol(info: Message) -> str | list[str] | None:
    if "symbol" not in info:
        hint = ', but "symbols"' if "symbols" in info else ""
        raise Misuse(f'a step\'s info has no "symbol"{hint}: set info["symbol"] at every step, to None where nothing holds')
    symbol = info["symbol"]
    return symbol if symbol is None or isinstance(symbol, str) else list_atoms(symbol, 'info["symbol"]')


def read_reward(reward: Any) -> float:
    try:
        number = float(reward.item() if isinstance(reward, np.ndarray) else reward)
    except (TypeError, ValueError):
        raise Misuse(f"the reward is {reward!r}, and must be one number") from None
    if not math.isfinite(number):
        raise Misuse(f"the reward is {number}: a NaN or an infinity")
    return number


def send(message: Message, data: bytes = b"") -> None:
    line = json.dumps(message, default=plain)
    try:
        REPLIES.write(line.encode() + b"\n" + data)
        REPLIES.flush()
    except BrokenPipeError:
        os._exit(1)  # nrm has gone.


def outlive(number: int, _: FrameType | None) -> None:
    """A scheduler signals every process of a job. Serve on while nrm takes its last checkpoint and closes the input."""
    timer = threading.Timer(SIGNAL_GRACE, os._exit, [128 + number])
    timer.daemon = True
    timer.start()


def main() -> None:
    args = parse_arguments()
    for name in ("SIGTERM", "SIGINT", "SIGHUP"):
        if hasattr(signal, name):  # Windows has no SIGHUP.
            signal.signal(getattr(signal, name), outlive)
    try:
        server = Server(args)
        send(server.greeting)
        for line in REQUESTS:
            request = json.loads(line)
            reply, frames = {"reset": server.reset, "step": server.step, "render": server.render}[request["op"]](request)
            data = b"".join(frames)
            send({"bytes": len(data), **reply}, data)
    except Exception as error:
        if not isinstance(error, (Misuse, gym.error.UnregisteredEnv)):
            traceback.print_exc()
        send({"error": str(error) if isinstance(error, Misuse) else f"{type(error).__name__}: {error}"})
        sys.exit(1)
    for env in server.envs.values():
        if hasattr(env, "close"):
            env.close()


if __name__ == "__main__":
    main()
