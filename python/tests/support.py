"""What the tests share. cmd/nrm/python_test.go runs them, as does `python3 -m unittest discover python/tests` after `make build`."""

import atexit
import functools
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "python"), str(ROOT / "examples" / "gymnasium")]

from courier import Courier, PaidCourier  # noqa: E402, F401

import nrm  # noqa: E402

TASK = "F(parcel & F house) & G !dog"

_folder = tempfile.TemporaryDirectory(prefix="nrm's tests ")
atexit.register(_folder.cleanup)
FOLDER = Path(_folder.name)


@functools.cache
def courier_run() -> nrm.Run:
    return nrm.train(TASK, env=Courier, until=0.95, out=FOLDER / "courier", quiet=True)


def descendants(pid: int) -> list[int]:
    children = [int(child) for task in Path(f"/proc/{pid}/task").glob("*") for child in (task / "children").read_text().split()]
    return children + [pid for child in children for pid in descendants(child)]


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] not in "ZX"
    except OSError:
        return False
