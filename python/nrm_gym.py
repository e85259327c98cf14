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
from collections.abc import Callable, Iterator, Mapping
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
EXACT_INTEGERS = 2**24  # float32 holds every integer up to this
UNBOUNDED = 1e30  # Some spaces write the largest float32 for infinity.
LONGEST_SPACES = 2**17  # characters: a greeting must fit in a megabyte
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


# Observations


class Part(NamedTuple):
    """A space that is no Dict or Tuple, and the keys that lead to it in an observation."""

    keys: tuple[str | int, ...]
    space: Space

    def read(self, observation: Any) -> Any:
        try:
            for key in self.keys:
                observation = observation[key]
        except (LookupError, TypeError):
            raise Misuse(f"an observation lacks the entry {list(self.keys)} of its space") from None
        return observation

    def numbers(self, observation: Any) -> Array:
        """Return a Box's values as they are, a one-hot array for a discrete space, or a text's encoding."""
        value, space = self.read(observation), self.space
        if isinstance(value, str):
            return encode_text(value)
        if isinstance(space, spaces.Box):
            array = np.asarray(value)
            if array.shape != space.shape:
                raise Misuse(f"wrong shape: an observation has {array.shape}, and its space has {space.shape}")
            return array
        if isinstance(space, spaces.Text) or not has_fixed_size(space):
            raise Misuse(f"cannot turn {value!r:.80} of {space} into numbers: choose an entry with --key, or use --render")
        if isinstance(space, (spaces.Discrete, spaces.MultiDiscrete)):
            index: Array = np.asarray(value) - space.start
            counts: Any = space.n if isinstance(space, spaces.Discrete) else space.nvec
            if (index < 0).any() or (index >= counts).any():
                raise Misuse(f"an observation is {value}, which is not in its space {space}")
        return np.asarray(spaces.flatten(space, value))

    def bounds(self) -> tuple[Array, Array]:
        box: Any = self.space if isinstance(self.space, spaces.Box) else spaces.flatten_space(self.space)
        return box.low.astype(float), box.high.astype(float)

    def fits_bytes(self) -> bool:
        """Report whether a byte tells all the values of an element apart."""
        if isinstance(self.space, spaces.Box):
            low, high = self.bounds()
            return self.space.dtype is not None and self.space.dtype.kind in "biu" and bool((high - low).max() <= 255)
        return isinstance(self.space, (spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary))


def has_fixed_size(space: Space) -> bool:
    try:
        return space.is_np_flattenable
    except NotImplementedError:
        return False


def parts_of(space: Space, keys: tuple[str | int, ...] = ()) -> Iterator[Part]:
    if isinstance(space, (spaces.Dict, spaces.Tuple)):
        for key, inner in space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces):
            yield from parts_of(inner, (*keys, key))
    else:
        yield Part(keys, space)


@functools.lru_cache(maxsize=4096)
def encode_text(text: str) -> Array:
    """Sum a fixed pseudo-random vector for each word and each pair of neighbours, so that order counts."""
    words = re.findall(r"\w+|\S", text)
    total = np.zeros(TEXT_FLOATS)
    for token in words + [" ".join(pair) for pair in zip(words, words[1:])]:
        total += np.frombuffer(hashlib.blake2b(token.encode(errors="replace"), digest_size=TEXT_FLOATS).digest(), np.int8)
    return total / 128


def picture_axes(space: Space, given: str | None) -> str:
    """Return a letter for each axis of a space that holds a picture, and "" for any other."""
    if not isinstance(space, spaces.Box) or given == "flat":
        return ""
    shape = space.shape
    if given:
        return given if len(given) == len(shape) else ""
    if len(shape) == 2 and space.dtype == np.uint8:
        return "hw"
    if len(shape) not in (3, 4):
        return ""
    stacked, (first, middle, last) = "t" * (len(shape) - 3), shape[-3:]
    if last <= 4 or first == middle:
        return stacked + "hwc"
    if first <= 4 or middle == last:
        return stacked + "chw"
    axes, other = ("chw", "hwc") if first < last else ("hwc", "chw")
    warnings.warn(f"taking the axes of {shape} for {stacked}{axes}: give --axes {stacked}{axes} or --axes {stacked}{other} to settle it")
    return stacked + axes


def byte_encoder(part: Part) -> Callable[[Any], Array]:
    """Return the function that scales a part's values from their bounds to 0..255, or squashes unbounded ones."""
    if not has_fixed_size(part.space) or isinstance(part.space, spaces.Text):
        raise Misuse(f"--bytes cannot hold {part.space}: leave it out, or choose an entry with --key")
    low, high = part.bounds()
    are_bytes = bool((low == 0).all() and (high == 255).all())
    bounded = (low > -UNBOUNDED) & (high < UNBOUNDED)
    low, span = np.where(bounded, low, 0), np.maximum(np.where(bounded, high, 1) - np.where(bounded, low, 0), 1e-30)
    if not isinstance(part.space, spaces.Box):
        return lambda observation: 255 * part.numbers(observation).astype(np.uint8)

    def encode(observation: Any) -> Array:
        array = part.numbers(observation)
        if are_bytes and array.dtype == np.uint8:
            return array
        check_finite(array)
        share = np.where(bounded, (array - low) / span, 0.5 + 0.5 * array / (1 + np.abs(array)))
        if share.min() < -0.01 or share.max() > 1.01:  # Less is lost to rounding anyway.
            warnings.warn("an observation is outside the bounds of its space, and is clipped to them")
        rounded: Array = np.rint(255 * share.clip(0, 1)).astype(np.uint8)
        return rounded

    return encode


def float_encoder(part: Part) -> Callable[[Any], Array]:
    def encode(observation: Any) -> Array:
        array = part.numbers(observation)
        if array.dtype.kind in "iu" and max(int(array.max()), -int(array.min())) > EXACT_INTEGERS:
            raise Misuse(f"an observation holds an integer past {EXACT_INTEGERS}, where float32 confuses neighbours: subtract an offset, or split it into digits")
        floats = array.astype("<f4", copy=False)
        check_finite(floats)
        return floats

    return encode


def check_finite(array: Array) -> None:
    if not np.isfinite(array).all():
        raise Misuse("an observation holds a NaN or an infinity")


class Encoder:
    """Turns an observation into the protocol's bytes: an array of height × width × channels, and then floats."""

    def __init__(self, space: Space, args: argparse.Namespace) -> None:
        self.shrink: int = args.shrink
        parts = list(parts_of(space))
        if args.axes and args.axes != "flat" and "".join(sorted(args.axes)) not in ("hw", "chw", "htw", "chtw"):
            raise Misuse(f"--axes {args.axes}: give h and w, and c or t or both, in the order of the picture's axes; or flat")
        axes = [picture_axes(part.space, args.axes) if not (args.bytes and part.keys) else "" for part in parts]
        if args.axes and args.axes != "flat" and not any(axes):
            raise Misuse(f"--axes {args.axes}: nothing in {space} has {len(args.axes)} axes")
        # The array holds the largest picture, and any others of its size. With no picture it holds all, if bytes can.
        sides = [tuple((p.space.shape or ())[a.index(side)] for side in "hw") if a else () for p, a in zip(parts, axes)]
        largest = max(sides, key=lambda pair: (len(pair), math.prod(pair)))
        chosen = [size == largest for size in sides]
        in_bytes = args.bytes or all(part.fits_bytes() for part in itertools.compress(parts, chosen))
        if not largest and not in_bytes:
            chosen = [False] * len(parts)
        encoder = byte_encoder if in_bytes else float_encoder
        self.layers = [(encoder(part), a) for part, a in itertools.compress(zip(parts, axes), chosen)]
        self.floats = [float_encoder(part) for part, is_chosen in zip(parts, chosen) if not is_chosen]
        self.dtype = "uint8" if in_bytes else "float32"

    def describe(self, observation: Any) -> Message:
        """Return the greeting's account of the observations."""
        floats = {"floats": sum(encode(observation).size for encode in self.floats)}
        return {**floats, "shape": self.array(observation).shape, "dtype": self.dtype} if self.layers else floats

    def array(self, observation: Any) -> Array:
        layers = []
        for encode, axes in self.layers:
            layer = encode(observation)
            if axes:
                layer = layer.transpose([axes.index(axis) for axis in "hwtc" if axis in axes])[:: self.shrink, :: self.shrink]
            layers.append(layer.reshape(*layer.shape[: 2 if axes else 0], -1))
        return layers[0] if len(layers) == 1 else np.concatenate(layers, axis=-1)

    def __call__(self, observation: Any) -> bytes:
        floats = b"".join([encode(observation).tobytes() for encode in self.floats])
        return self.array(observation).tobytes() + floats if self.layers else floats


# Actions


def make_decoder(space: Space) -> tuple[Message, Callable[[Any], Any]]:
    """Return the greeting's account of the actions, and the function that turns one of nrm's into a point of the space."""
    if isinstance(space, spaces.Discrete):
        first = int(space.start)
        return {"actions": int(space.n)}, lambda action: first + action
    if isinstance(space, (spaces.MultiDiscrete, spaces.MultiBinary)):
        counts, start = (space.nvec, space.start) if isinstance(space, spaces.MultiDiscrete) else (np.full(space.shape, 2), 0)
        return {"choices": counts.ravel().tolist()}, lambda choice: (np.reshape(choice, space.shape) + start).astype(space.dtype)
    if not isinstance(space, spaces.Box):
        raise Misuse(f"nrm takes Discrete, MultiDiscrete, MultiBinary or Box actions, and the environment has {space}")
    low, high = space.low.astype(float), space.high.astype(float)
    has_low, has_high = low > -UNBOUNDED, high < UNBOUNDED
    if not (has_low & has_high).all():
        warnings.warn("an action with no bounds gets values from -1 to 1, and one with a single bound those within 2 of it: bound the Box for others")
    low = np.where(has_low, low, np.where(has_high, high - 2, -1))
    high = np.where(has_high, high, low + 2)
    middle, half, is_whole = (low + high) / 2, (high - low) / 2, np.dtype(space.dtype).kind != "f"

    def decode(control: list[float]) -> Array:
        action = middle + half * np.array(control).reshape(space.shape)
        return np.asarray(np.rint(action) if is_whole else action, space.dtype)

    return {"controls": int(low.size)}, decode


# Spaces as JSON, which a run stores so that its agent can later take the environment's own observations


def write_spaces(observations: Space, actions: Space, args: argparse.Namespace) -> str:
    """Return the text, or "" for spaces that it cannot hold."""
    options = {name: getattr(args, name) for name in ("render", "key", "axes", "bytes", "shrink")}
    try:
        text = json.dumps({"observations": write_space(observations), "actions": write_space(actions), "options": options})
    except TypeError:
        return ""
    return text if len(text) <= LONGEST_SPACES else ""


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
    if isinstance(space, spaces.Text) or not has_fixed_size(space):
        return {"type": "Text"}  # Of such spaces, the encoder takes only strings.
    raise TypeError(space)


def write_bound(bound: Array) -> Any:
    """Keep one entry of each axis along which a bound is constant."""
    for axis in range(bound.ndim):
        first = bound.take([0], axis)
        bound = first if (bound == first).all() else bound
    return bound.tolist()


def read_space(written: Message) -> Space:
    kind = written["type"]
    if kind == "Dict":
        return spaces.Dict([(key, read_space(inner)) for key, inner in written["spaces"]])
    if kind == "Tuple":
        return spaces.Tuple(map(read_space, written["spaces"]))
    if kind == "Box":
        low, high = (np.broadcast_to(np.array(written[side], written["dtype"]), written["shape"]) for side in ("low", "high"))
        return spaces.Box(low, high, dtype=written["dtype"])
    if kind == "Text":
        return spaces.Text(1)
    make: Any = {"Discrete": spaces.Discrete, "MultiDiscrete": spaces.MultiDiscrete, "MultiBinary": spaces.MultiBinary}[kind]
    space: Space = make(**{name: value for name, value in written.items() if name != "type"})
    return space


# The protocol


class Server:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        env = make_env(args)
        self.envs, self.steps = {0: env}, {0: 0}
        actions, self.decode = make_decoder(env.action_space)
        space = env.observation_space
        entries = space.spaces if isinstance(space, spaces.Dict) else {}
        if args.key and args.key not in entries:
            raise Misuse(f"--key {args.key}: the observation is no Dict with that entry, but {space}")
        first = self.begin(env, 0, None)
        if args.render:
            space = spaces.Box(0, 255, np.shape(first), np.uint8)
        elif args.key:
            space = entries[args.key]
        self.encode = Encoder(space, args)
        metadata = getattr(env, "metadata", {})
        self.symbols = list_symbols(metadata.get("symbols", []) if args.symbols is None else args.symbols)
        self.pays: bool = args.rewards or not self.symbols
        self.greeting = {
            "protocol": "nrm-env",
            "version": 2,
            **self.encode.describe(first),
            **actions,
            "patch": args.patch or metadata.get("patch", 0),
            "horizon": args.horizon or default_horizon(env),
            "symbols": self.symbols,
            "rewards": self.pays,
            "spaces": write_spaces(space, env.action_space, args),
        }

    def view(self, env: Env, observation: Any) -> Any:
        if not self.args.render:
            return observation[self.args.key] if self.args.key else observation
        picture: Any = env.render()
        if not isinstance(picture, np.ndarray):
            raise Misuse(f"--render: render() gave {picture!r:.80}, and must give an array when render_mode is 'rgb_array'")
        return picture

    def begin(self, env: Env, seed: int, options: Message | None) -> Any:
        try:
            result = env.reset(seed=seed, options=options)
        except TypeError as error:
            if "reset() got an unexpected keyword" in str(error):
                raise Misuse("reset must be declared as reset(self, *, seed=None, options=None)") from None
            raise
        if not isinstance(result, tuple) or len(result) != 2 or not isinstance(result[1], Mapping):
            raise Misuse("reset must return (observation, info), as in Gymnasium and not the older Gym")
        return self.view(env, result[0])

    def reset(self, request: Message) -> tuple[Message, list[bytes]]:
        frames = []
        for slot, task, seed in zip(request["slots"], request["tasks"], request["seeds"]):
            if slot not in self.envs:
                env = make_env(self.args)
                if any(env is other for other in self.envs.values()):
                    raise Misuse(f"{self.args.env} gave the same environment twice: it must make a new one on each call")
                self.envs[slot] = env
            self.steps[slot] = 0
            frames.append(self.encode(self.begin(self.envs[slot], seed, {"task": task} if task and self.pays else None)))
        return {}, frames

    def step(self, request: Message) -> tuple[Message, list[bytes]]:
        frames, results = [], []
        for slot, action in zip(request["slots"], request.get("controls") or request["actions"]):
            env = self.envs[slot]
            result = env.step(self.decode(action))
            if not isinstance(result, (tuple, list)) or len(result) != 5 or not isinstance(result[4], (dict, Mapping)):
                raise Misuse("step must return (observation, reward, terminated, truncated, info), as in Gymnasium and not the older Gym")
            self.steps[slot] += 1
            if result[3] and self.steps[slot] < (self.args.horizon or 0):
                warnings.warn(f"the environment truncates episodes by itself before --horizon {self.args.horizon}: raise its own limit, perhaps with --kwargs")
            frames.append(self.encode(self.view(env, result[0])))
            results.append(result)
        _, rewards, terminated, truncated, infos = zip(*results)
        reply: Message = {"terminated": list(map(bool, terminated)), "truncated": list(map(bool, truncated))}
        reply["failed"] = [bool(info.get("is_failure")) for info in infos]
        if self.symbols:
            reply["symbols"] = list(map(read_symbol, infos))
        if self.pays:
            reply["rewards"] = list(map(read_reward, rewards))
            reply["success"] = [None if info.get("is_success") is None else bool(info["is_success"]) for info in infos]
        return reply, frames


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
    line = json.dumps(message, default=lambda value: np.asarray(value).item())  # NumPy's scalars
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
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, outlive)
    try:
        server = Server(args)
        send(server.greeting)
        for line in REQUESTS:
            request = json.loads(line)
            reply, frames = {"reset": server.reset, "step": server.step}[request["op"]](request)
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
