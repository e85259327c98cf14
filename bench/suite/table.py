"""Train on each environment of the suite with default settings, and print one table of the results beside the goals.

    python3 bench/suite/table.py                        # every environment, on three seeds
    python3 bench/suite/table.py --quick                # a few environments, on one seed
    python3 bench/suite/table.py Hall control --peers   # an environment and a group, with the peers too
    python3 bench/suite/table.py -- --without shaping   # what follows -- goes to nrm train

The environments run in the Python that runs this program, and those that it cannot import are skipped.
Finished runs are kept, apart for each binary and each set of flags, so the command can be stopped and given again.
"""

import argparse
import hashlib
import importlib.util
import json
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import mean, median
from typing import Any

Result = dict[str, Any]

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
ADAPTER = ROOT / "python" / "nrm_gym.py"

PICTURES_PEER = ("pictures_peer.py",)
CONTROL_PEER = ("control_peer.py", "--learn-atoms")
PEER_INTERVAL = 10_000  # A peer is evaluated only at multiples of this many steps.


@dataclass(frozen=True)
class Case:
    """An environment, and its goal: a rate of success, within a number of the steps that learning uses."""

    group: str
    file: str
    name: str
    success: float
    steps: int
    peer: tuple[str, ...] = ()
    own_rewards: bool = False
    env_reward: float = 0
    quick: bool = False

    @property
    def maker(self) -> str:
        return f"{HERE / self.file}:{self.name}"


CASES = (
    Case("pictures", "pictures.py", "Orchard", 0.95, 200_000, PICTURES_PEER),
    Case("pictures", "pictures.py", "Hall", 0.95, 200_000, PICTURES_PEER),
    Case("pictures", "pictures.py", "Meadow", 0.95, 120_000, PICTURES_PEER, quick=True),
    Case("pictures", "pictures.py", "Crossing", 0.95, 150_000, PICTURES_PEER, quick=True),
    Case("pictures", "pictures.py", "Arm", 0.95, 250_000, PICTURES_PEER),
    Case("pictures", "simulators.py", "pendulum_pixels", 0.95, 150_000),
    Case("control", "simulators.py", "pendulum", 0.95, 15_000, CONTROL_PEER, quick=True),
    Case("control", "simulators.py", "reacher", 0.95, 60_000, CONTROL_PEER, quick=True),
    Case("control", "simulators.py", "cheetah", 0.95, 200_000, (*CONTROL_PEER, "--gamma", "0.99")),
    Case("control", "simulators.py", "lander", 0.9, 500_000, (*CONTROL_PEER, "--gamma", "0.99", "--env-reward", "0.02"), env_reward=0.003),
    Case("minigrid", "simulators.py", "unlock", 0.95, 200_000, own_rewards=True, quick=True),
    Case("minigrid", "simulators.py", "red_blue_doors", 0.95, 500_000, own_rewards=True),
    Case("minigrid", "simulators.py", "lava_crossing", 0.95, 1_000_000, own_rewards=True),
    Case("unseen", "unseen.py", "Catch", 0.95, 200_000, PICTURES_PEER),
    Case("unseen", "unseen.py", "Vault", 0.95, 200_000, PICTURES_PEER),
    Case("unseen", "unseen.py", "Boiler", 0.95, 200_000, PICTURES_PEER),
    Case("unseen", "unseen.py", "Rink", 0.95, 200_000, PICTURES_PEER),
    Case("detectors", "detectors.py", "orchard_noisy", 0.95, 200_000),
    Case("detectors", "detectors.py", "orchard_swapped", 0.95, 200_000),
    Case("detectors", "detectors.py", "reacher_noisy", 0.95, 60_000),
    Case("detectors", "detectors.py", "reacher_swapped", 0.95, 60_000),
)
# These groups are no part of the suite, and run only when they are named.
EXTRA_GROUPS = ("unseen", "detectors")

COLUMNS = ("Environment", "Learner", "Goal", "Met", "Success", "Steps (k)", "`env_steps` (k)", "Seconds", "Verdicts", "`task_grounded`", "Recall/precision")


class Failed(Exception):
    """A program ended with an error."""


class NotInstalled(Exception):
    """An environment or a peer needs a package that this Python lacks."""


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def describe(case: Case) -> Result:
    """The environment's task and atoms."""
    done = subprocess.run([sys.executable, HERE / "task.py", case.maker], capture_output=True, text=True, check=False)
    if done.returncode == 0:
        return dict(json.loads(last_line(done.stdout)))
    missing = re.search(r"^[\w.]*(?:ModuleNotFoundError|DependencyNotInstalled): (.*)", done.stderr, re.MULTILINE)
    if missing:
        raise NotInstalled(missing[1])
    raise Failed(last_line(done.stderr))


class Suite:
    def __init__(self, args: argparse.Namespace, train_flags: list[str]) -> None:
        self.args = args
        self.train_flags = train_flags
        self.cores = max(1, (os.cpu_count() or 1) // args.jobs)
        digest = hashlib.sha256(args.nrm.read_bytes() + ADAPTER.read_bytes()).hexdigest()[:10]
        self.folder = args.out.resolve() / digest
        self.folder.mkdir(parents=True, exist_ok=True)
        # With copies, a build or an edit during a long job changes none of its runs.
        self.nrm = self.folder / "nrm"
        self.adapter = self.folder / ADAPTER.name
        for source, copy in (args.nrm, self.nrm), (ADAPTER, self.adapter):
            if not copy.exists():
                shutil.copy(source, copy)

    def result(self, name: str, command: list[str], writes_run: bool) -> Result:
        """What a command prints as JSON. It is run only if no earlier job has kept that."""
        digest = hashlib.sha256(shlex.join(command).encode()).hexdigest()[:6]
        run = self.folder / f"{name}-{digest}"
        kept, log = run.with_suffix(".json"), run.with_suffix(".log")
        if kept.exists():
            return dict(json.loads(kept.read_text()))
        if writes_run:
            shutil.rmtree(run, ignore_errors=True)
            command = [*command, "--out", str(run)]
        variables = os.environ | {"GOMAXPROCS": str(self.cores), "NRM_BINARY": str(self.nrm)}
        began = time.monotonic()
        with log.open("w") as stderr:
            print(shlex.join(command), file=stderr, flush=True)
            done = subprocess.run(command, env=variables, stdout=subprocess.PIPE, stderr=stderr, text=True, check=False)
        # For nrm, an exit code of 1 only says that the goal was missed.
        if done.returncode not in (0, 1) or not done.stdout.strip():
            raise Failed(f"{last_line(log.read_text())} (see {log})")
        result = dict(json.loads(last_line(done.stdout)))
        if writes_run:
            result["seconds"] = time.monotonic() - began  # A peer gives the time of its training alone.
        unfinished = run.with_suffix(".part")
        unfinished.write_text(json.dumps(result))
        unfinished.replace(kept)
        print(f"{name}: success {result['success']:.3f} after {result['steps']:,} steps", file=sys.stderr)
        return result

    def train(self, case: Case, task: str, seed: int) -> Result:
        world = [sys.executable, str(self.adapter), case.maker]
        if case.own_rewards:
            world.append("--rewards")
        steps = self.args.steps or round(self.args.budget * case.steps)
        command = [str(self.nrm), "train", task, "--world", "exec:" + shlex.join(world), "--seed", str(seed), "--json"]
        if case.env_reward:
            command += ["--env-reward", str(case.env_reward)]
        command += ["--until", str(case.success), "--steps", str(steps), *self.train_flags]
        return self.result(f"{case.name}-{seed}", command, writes_run=True)

    def train_peer(self, case: Case, atoms: list[str], seed: int) -> Result:
        if importlib.util.find_spec("torch") is None:
            raise NotInstalled("No module named 'torch'")
        script, *flags = case.peer
        command = [sys.executable, str(HERE / script), case.maker, *flags, "--seed", str(seed), "--threads", str(self.cores)]
        if self.args.steps:
            command += ["--steps", str(math.ceil(self.args.steps / PEER_INTERVAL) * PEER_INTERVAL)]
        result = self.result(f"{case.name}-peer-{seed}", command, writes_run=False)
        figures = zip(atoms, result.get("recall", []), result.get("precision", []))
        return result | {"atoms": [{"name": name, "recall": recall, "precision": precision} for name, recall, precision in figures]}


def spread(results: list[Result], key: str, digits: int, unit: int = 1) -> str:
    """A median, with the least and the most."""
    values = [result[key] / unit for result in results if key in result]
    if not values:
        return ""
    if len(values) == 1:
        return f"{values[0]:.{digits}f}"
    return f"{median(values):.{digits}f} ({min(values):.{digits}f}–{max(values):.{digits}f})"


def how_many(answers: list[bool]) -> str:
    return f"{sum(answers)} of {len(answers)}" if answers else ""


def by_atom(results: list[Result]) -> str:
    """Each atom's recall and precision, as means over the seeds that have the figure."""
    atoms = [atom for result in results for atom in result.get("atoms") or []]

    def figure(name: str, key: str) -> str:
        values = [atom[key] for atom in atoms if atom["name"] == name and atom.get(key) is not None]
        return f"{mean(values):.2f}" if values else "–"

    names = dict.fromkeys(atom["name"] for atom in atoms)
    return ", ".join(f"{name} {figure(name, 'recall')}/{figure(name, 'precision')}" for name in names)


def cells(case: Case, learner: str, results: list[Result]) -> list[str]:
    verdicts = Counter(result["verdict"] for result in results if "verdict" in result)
    return [
        case.name,
        learner,
        f"{case.success}, {case.steps // 1000}k",
        how_many([result["success"] >= case.success and result["steps"] <= case.steps for result in results]),
        spread(results, "success", 3),
        spread(results, "steps", 0, unit=1000),
        spread(results, "env_steps", 0, unit=1000),
        spread(results, "seconds", 0),
        ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items())),
        how_many([result["task_grounded"] for result in results if result.get("task_grounded") is not None]),
        by_atom(results),
    ]


def print_row(row: Sequence[str]) -> None:
    print("|", " | ".join(row), "|", flush=True)


def parse(words: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """This program's arguments, and those after -- for nrm train."""
    split = words.index("--") if "--" in words else len(words)
    flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    known = [*dict.fromkeys(case.group for case in CASES), *(case.name for case in CASES)]
    flags.add_argument("names", nargs="*", metavar="NAME", help="groups and environments (default: the suite): " + ", ".join(known))
    flags.add_argument("--quick", action="store_true", help="use one seed and, if none are named, a few environments")
    flags.add_argument("--seeds", type=int, help="the number of seeds (default: 3)")
    flags.add_argument("--first-seed", type=int, default=0)
    flags.add_argument("--budget", type=float, default=1, help="let nrm take this many times the goal's steps (default: 1)")
    flags.add_argument("--steps", type=int, help="let every run take this many steps instead")
    flags.add_argument("--peers", action="store_true", help="also train the peers, each to a success of 0.9 or for 300,000 steps")
    flags.add_argument("--only-peers", action="store_true")
    flags.add_argument("--jobs", type=int, default=1, help="runs at once, which share the cores (default: 1)")
    flags.add_argument("--nrm", type=Path, default=ROOT / "bin" / "nrm", help="the binary")
    flags.add_argument("--out", type=Path, default=Path("runs/suite"), help="the folder that keeps the runs")
    args = flags.parse_intermixed_args(words[:split])
    if args.seeds is None:
        args.seeds = 1 if args.quick else 3
    for name in args.names:
        if name not in known:
            flags.error(f"unknown environment {name!r}: choose from {', '.join(known)}")
    for name in "seeds", "jobs", "budget", "steps":
        value = getattr(args, name)
        if value is not None and value <= 0:
            flags.error(f"--{name} must be positive")
    if not args.nrm.is_file():
        flags.error(f"{args.nrm} does not exist: run make build, or give --nrm")
    return args, words[split + 1 :]


def chosen(args: argparse.Namespace) -> list[Case]:
    if args.names:
        return [case for case in CASES if case.name in args.names or case.group in args.names]
    return [case for case in CASES if case.group not in EXTRA_GROUPS and (case.quick or not args.quick)]


def main() -> int:
    args, train_flags = parse(sys.argv[1:])
    suite = Suite(args, train_flags)
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    learners: dict[str, Callable[[Case, int], Result]] = {}
    described = cache(describe)
    if not args.only_peers:
        learners[f"`{shlex.join(['nrm', *train_flags])}`"] = lambda case, seed: suite.train(case, described(case)["task"], seed)
    if args.peers or args.only_peers:
        learners["peer"] = lambda case, seed: suite.train_peer(case, described(case)["atoms"], seed)

    pool = ThreadPoolExecutor(args.jobs)
    rows = [(case, learner) for case in chosen(args) for learner in learners if learner != "peer" or case.peer]
    jobs = {(case, learner): [pool.submit(learners[learner], case, seed) for seed in seeds] for case, learner in rows}
    print_row(COLUMNS)
    print("|---" * len(COLUMNS) + "|")
    skipped, failed = [], []
    try:
        for case, learner in rows:
            try:
                print_row(cells(case, learner, [job.result() for job in jobs[case, learner]]))
            except NotInstalled as cause:
                skipped.append(f"Skipped {case.name} with {learner}, as a package is not installed: {cause}")
            except Failed as cause:
                failed.append(f"FAILED {case.name} with {learner}: {cause}")
    finally:
        pool.shutdown(cancel_futures=True)
    print(f"\nSeeds {seeds[0]} to {seeds[-1]}, on {suite.cores} cores each. The runs are in {suite.folder}.", *skipped, *failed, sep="\n")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
