"""Remake the tables of README.md: make each benchmark's data from MNIST's files, and ground it on each seed.

Finished runs in the output folder are kept, so the command can be stopped and given again.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean
from typing import Any

Result = dict[str, Any]
MAKE_DATA = Path(__file__).resolve().parents[2] / "examples" / "mnist" / "make_data.py"

# In percent, from van Krieken et al., arXiv 2505.13138: the accuracy of sums, and Table 3.
PUBLISHED_SUMS = {1: "", 4: "92.5", 15: "77.3"}
PUBLISHED_SHORTCUTS = {
    "half": {"DeepProbLog": (98.24, 69.40, 86.67), "bears": (99.19, 36.81, 37.89), "NeSyDM": (99.12, 4.18, 11.74)},
    "evenodd": {"DeepProbLog": (70.77, 81.04, 85.44), "bears": (92.02, 28.82, 26.83), "NeSyDM": (98.27, 2.70, 5.77)},
}


class Bench:
    def __init__(self, nrm: str, out: Path, seeds: int, jobs: int) -> None:
        self.nrm, self.out, self.seeds, self.jobs = str(Path(shutil.which(nrm) or nrm).resolve()), out, range(seeds), jobs

    def call(self, *args: str) -> Result:
        done = subprocess.run([self.nrm, *args, "--json"], cwd=self.out, env=os.environ | {"GOMAXPROCS": "1"}, capture_output=True, text=True, check=False)
        if done.returncode > 1:
            sys.exit(done.stderr)
        return dict(json.loads(done.stdout))

    def make(self, run: str, name: str, *command: str) -> Result:
        """The result of a command that writes a run, with the diagnosis on any data that is out of distribution."""
        path = self.out / run / "result.json"
        if not path.exists():
            shutil.rmtree(path.parent, ignore_errors=True)
            self.call(*command, "--data", f"{name}-train.npz", "--test", f"{name}-test.npz", "--out", run)
        ood = self.call("diagnose", run, "--data", f"{name}-ood.npz") if (self.out / f"{name}-ood.npz").exists() else None
        return dict(json.loads(path.read_text())) | {"ood": ood}

    def ground(self, task: str, mitigation: str = "") -> list[Result]:
        name, more = Path(task).stem, ["--mitigate", mitigation] if mitigation else []
        with ThreadPoolExecutor(self.jobs) as pool:
            return list(pool.map(lambda seed: self.make(f"runs/{name}{mitigation}-{seed}", name, "ground", task, "--seed", str(seed), *more), self.seeds))

    def repair(self, name: str) -> list[Result]:
        with ThreadPoolExecutor(self.jobs) as pool:
            return list(pool.map(lambda seed: self.make(f"runs/{name}repaired-{seed}", name, "repair", f"runs/{name}-{seed}"), self.seeds))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def percent(results: list[Result], key: str) -> str:
    return f"{100 * mean(r[key] for r in results):.2f}"


def lowest(results: list[Result]) -> str:
    """The lowest recall and the lowest precision of any digit on any seed. Kept runs may lack them."""
    atoms = [atom for r in results for atom in r.get("atoms", [])]
    return ", ".join(f"{100 * min(atom[key] for atom in atoms):.1f}" for key in ("recall", "precision")) if atoms else ""


def addition(bench: Bench) -> None:
    header("Digits in a number", "Sums", "NeSyDM", "Digits", "Digits, worst seed", "Lowest recall, precision")
    for length, published in PUBLISHED_SUMS.items():
        results = bench.ground(f"sum{length}.toml")
        worst = min(r["accuracy"] for r in results)
        row(length, percent(results, "label_accuracy"), published, percent(results, "accuracy"), f"{100 * worst:.2f}", lowest(results))


def shortcuts(bench: Bench) -> None:
    header("Task", "Method", "Labels", "ECE", "OOD ECE", "Digits", "Lowest recall, precision", "Notes")
    for name, published in PUBLISHED_SHORTCUTS.items():
        plain = bench.ground(f"{name}.toml")
        rows = [("plain", plain, f"{plain[0]['maps']} maps; {sum(r['admitted'] for r in plain)} of {len(plain)} seeds learn one")]
        for mitigation in "bears", "mixture":
            aware = bench.ground(f"{name}.toml", mitigation)
            truth = ", ".join(f"{mean(r['truth_probability'][s] for r in aware):.2f}" for s in aware[0]["symbols"])
            rows.append((f"`{mitigation}`", aware, f"the truth gets {truth}"))
        if name == "half":
            repaired = bench.repair(name)
            rows.append(("`repair`", repaired, f"{max(r['labels'] for r in repaired)} label; {percent(repaired, 'accuracy')}% of digits"))
        for method, results, notes in rows:
            ood = percent([r["ood"] for r in results], "calibration_error")
            row(name, method, percent(results, "label_accuracy"), percent(results, "calibration_error"), ood, percent(results, "accuracy"), lowest(results), notes)
        for method, figures in published.items():
            row(name, method, *(f"{figure:.2f}" for figure in figures), "", "", "published")


def sequences(bench: Bench) -> None:
    header("Pattern", "Maps", "Digits", "Digits, worst seed", "Seeds that swap", "Seeds on an admitted map")
    for task in sorted(bench.out.glob("*.ltlf")):
        if task.stem == "choice":
            continue  # It accepts every sequence, so nrm refuses its data.
        results = bench.ground(task.name)
        swaps, worst = sum(r["mapping"] == {"a": "b", "b": "a"} for r in results), min(r["accuracy"] for r in results)
        row(task.stem, results[0]["maps"], percent(results, "accuracy"), f"{100 * worst:.2f}", swaps, sum(r["admitted"] for r in results))


def main() -> None:
    tables = {table.__name__: table for table in (addition, shortcuts, sequences)}
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("mnist", help="the folder of MNIST's four IDX files")
    flags.add_argument("--nrm", default="nrm")
    flags.add_argument("--out", type=Path, default=Path("runs/ground"))
    flags.add_argument("--seeds", type=int, default=5)
    flags.add_argument("--jobs", type=int, default=os.cpu_count())
    flags.add_argument("--only", choices=list(tables))
    args = flags.parse_args()
    if not (args.out / "made").exists():
        subprocess.run([sys.executable, MAKE_DATA, args.mnist, args.out], check=True)
        (args.out / "made").touch()
    for name in [args.only] if args.only else tables:
        tables[name](Bench(args.nrm, args.out, args.seeds, args.jobs))


if __name__ == "__main__":
    main()
