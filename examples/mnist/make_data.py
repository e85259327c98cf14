"""Make the image benchmarks' tasks and data from MNIST's four IDX files.

    python make_data.py MNIST_FOLDER OUT_FOLDER [NAME...]

Each benchmark gets NAME.toml or NAME.ltlf, NAME-train.npz and NAME-test.npz. Test files hold test images alone.
"""

import gzip
import itertools
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Images = NDArray[np.uint8]
Numbers = NDArray[np.int64]
Splits = dict[str, tuple[Images, Numbers]]

# Declare templates: the formula, and a regular expression of the sequences that it accepts.
PATTERNS = {
    "existence": ("F a", ".*a.*"),
    "absence2": ("!F(a & X F a)", "b*a?b*"),
    "exactly1": ("F a & !F(a & X F a)", "b*ab*"),
    "init": ("a & true", "a.*"),
    "choice": ("F a | F b", ".+"),
    "exclusive-choice": ("!(F a <-> F b)", "a+|b+"),
    "responded-existence": ("F a -> F b", ".*b.*"),
    "co-existence": ("F a <-> F b", ".*(ab|ba).*"),
    "response": ("G(a -> F b)", ".*b"),
    "precedence": ("G(b -> O a)", "a.*"),
    "succession": ("G(a -> F b) & G(b -> O a)", "a.*b"),
    "alternate-response": ("G(a -> X(!a U b))", "(a?b)+"),
    "alternate-precedence": ("G(b -> Y(!b S a))", "(ab?)+"),
    "alternate-succession": ("G(a -> X(!a U b)) & G(b -> Y(!b S a))", "(ab)+"),
    "chain-response": ("G(a -> X b)", "(a?b)+"),
    "chain-precedence": ("G(b -> Y a)", "(ab?)+"),
    "chain-succession": ("G(a -> X b) & G(b -> Y a)", "(ab)+"),
    "not-co-existence": ("!(F a & F b)", "a+|b+"),
    "not-succession": ("G(a -> !F b)", "b*a*"),
    "not-chain-succession": ("G(a -> !X b)", "b*a*"),
}


def read_idx(folder: Path, name: str, header: int) -> Images:
    path = next(folder.glob(name + "*"))
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return np.frombuffer(data, np.uint8, offset=header)


def draw(digits: Numbers, wanted: Numbers) -> Numbers:
    """An image of each wanted digit. None is used twice until all of its digit have been."""
    rng, chosen = np.random.default_rng(0), np.zeros_like(wanted)
    for digit in np.unique(wanted):
        chosen[wanted == digit] = np.resize(rng.permutation(np.flatnonzero(digits == digit)), (wanted == digit).sum())
    return chosen


def addition(length: int, splits: Splits, out: Path) -> None:
    """Two numbers, each with its first digit first. Each image is in one sum."""
    names = [f"{number}{place}" for number in "ab" for place in reversed(range(length))]
    weights = np.array([10 ** int(name[1:]) for name in names])
    label = " + ".join(f"{weight} * {name}" for weight, name in zip(weights, names, strict=True))
    out.with_suffix(".toml").write_text(f'concepts = {names}\nvalues = {list(range(10))}\nlabel = "{label}"\n')
    for split, (images, digits) in splits.items():
        chosen = np.random.default_rng(0).permutation(len(digits))[: len(digits) // len(names) * len(names)].reshape(-1, len(names))
        np.savez(f"{out}-{split}.npz", inputs=images[chosen], labels=digits[chosen] @ weights, concepts=digits[chosen])


def some_sums(values: int, pairs: list[list[int]], splits: Splits, out: Path) -> None:
    """The sums of some pairs in both orders, and as NAME-ood.npz those of all other pairs."""
    every = [list(pair) for pair in itertools.product(range(values), repeat=2)]
    seen = [pair for pair in every if sorted(pair) in pairs]
    out.with_suffix(".toml").write_text(f'concepts = ["a", "b"]\nvalues = {list(range(values))}\nlabel = "a + b"\nseen = {seen}\n')
    for name, split, listed, each in ("train", "train", seen, 420), ("test", "test", seen, 60), ("ood", "test", [p for p in every if p not in seen], 60):
        (images, digits), concepts = splits[split], np.repeat(listed, each, axis=0)
        np.savez(f"{out}-{name}.npz", inputs=images[draw(digits, concepts)], labels=concepts.sum(1), concepts=concepts)


def sequences(formula: str, accepted: str, splits: Splits, out: Path) -> None:
    """Every sequence of 1 to 4 symbols, 20 times over, with a written as 0 and b as 1."""
    out.with_suffix(".ltlf").write_text(formula + "\n")
    words = ["".join(word) for length in range(1, 5) for word in itertools.product("ab", repeat=length)] * 20
    symbols = np.array(["ab".index(letter) for word in words for letter in word])
    for split, (images, digits) in splits.items():
        np.savez(
            f"{out}-{split}.npz",
            next_observations=images[draw(digits, symbols)],
            timeouts=[step == len(word) - 1 for word in words for step in range(len(word))],
            accepted=[re.fullmatch(accepted, word) is not None for word in words],
            symbols=symbols,
            symbol_names=["a", "b"],
        )


BENCHMARKS: dict[str, Callable[[Splits, Path], None]] = {
    **{f"sum{length}": partial(addition, length) for length in (1, 2, 4, 15)},
    "half": partial(some_sums, 5, [[0, 0], [0, 1], [2, 3], [2, 4]]),
    "evenodd": partial(some_sums, 10, [[0, 6], [2, 8], [4, 6], [4, 8], [1, 5], [3, 7], [1, 9], [3, 9]]),
    **{name: partial(sequences, *pattern) for name, pattern in PATTERNS.items()},
}


def main() -> None:
    if len(sys.argv) < 3 or not set(sys.argv[3:]) <= set(BENCHMARKS):
        sys.exit(f"{__doc__}\nThe names are {', '.join(BENCHMARKS)}.")
    mnist, out = Path(sys.argv[1]), Path(sys.argv[2])
    splits = {
        split: (read_idx(mnist, f"{stem}-images", 16).reshape(-1, 28, 28), read_idx(mnist, f"{stem}-labels", 8).astype(np.int64))
        for split, stem in (("train", "train"), ("test", "t10k"))
    }
    out.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[3:] or BENCHMARKS:
        BENCHMARKS[name](splits, out / name)


if __name__ == "__main__":
    main()
