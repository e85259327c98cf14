"""Builds the wheel: the Python package, and the Go binary as its `nrm` command.

pip calls this as a PEP 517 backend. `python3 python/build_wheel.py DIR [OS-ARCH...]` builds for other platforms too.
It needs only Go and the standard library. A general backend would have to be downloaded, and then taught the same things.
"""

from __future__ import annotations

import base64
import hashlib
import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MODULE = "github.com/nrm/nrm"

# The Linux binary links glibc with no versioned symbol. macOS 13 is the oldest that this Go supports.
TAGS = {
    "linux-amd64": "manylinux2014_x86_64",
    "linux-arm64": "manylinux2014_aarch64",
    "darwin-amd64": "macosx_13_0_x86_64",
    "darwin-arm64": "macosx_13_0_arm64",
    "windows-amd64": "win_amd64",
}

METADATA = """\
Metadata-Version: 2.4
Name: nrm
Version: {version}
Summary: Neuro-symbolic reinforcement learning with neural reward machines
License-Expression: MIT
License-File: LICENSE
Requires-Python: >=3.10
Requires-Dist: gymnasium>=1.0
Requires-Dist: numpy
Description-Content-Type: text/markdown

{readme}"""

ENTRY_POINTS = "[console_scripts]\nnrm-gym = nrm._environment:serve\n"


def describe(*options: str) -> str:
    """Return what git calls the checkout, or "" outside one."""
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        return ""
    return subprocess.run(["git", "describe", "--always", "--dirty", *options], cwd=ROOT, capture_output=True, text=True).stdout.strip()


def version() -> str:
    """Return 1.2.3 at the tag v1.2.3, 1.2.3.post4+gCOMMIT four commits later, and 0+gCOMMIT before any tag."""
    if (ROOT / "PKG-INFO").exists():
        return str(re.findall(r"^Version: (.*)", (ROOT / "PKG-INFO").read_text("utf-8"), re.MULTILINE)[0])
    return version_of(describe("--tags", "--long", "--match=v[0-9]*"))


def version_of(description: str) -> str:
    match = re.fullmatch(r"(?:v([\d.]+\d|\d)(?:[-.]?(a|b|rc)[a-z]*\.?(\d+))?.*-(\d+)-g)?([0-9a-f]+)(-dirty)?", description)
    if not match:
        return "0"
    number, stage, count, distance, commit, dirty = match.groups("")
    if distance == "0" and not dirty:
        return number + stage + count
    return (f"{number}{stage}{count}.post{distance}" if number else "0") + f"+g{commit}" + dirty.replace("-", ".")


def metadata() -> str:
    return METADATA.format(version=version(), readme=(ROOT / "README.md").read_text("utf-8"))


def go(*args: str, **variables: str) -> bytes:
    """Run Go with the settings of the Makefile, for the host unless told otherwise."""
    if not shutil.which("go"):
        raise SystemExit("Building nrm needs Go 1.26 or later on the PATH: install it from https://go.dev/dl, or install a wheel of nrm.")
    toolchain = re.findall(r"^go (\S+)", (ROOT / "go.mod").read_text(), re.MULTILINE)[0]
    settings = {"GOTOOLCHAIN": f"go{toolchain}", "GOEXPERIMENT": "simd", "CGO_ENABLED": "0", "GOOS": "", "GOARCH": ""}
    return subprocess.run(["go", *args], cwd=ROOT, env={**os.environ, **settings, **variables}, stdout=subprocess.PIPE, check=True).stdout


def build_binary(system: str, architecture: str) -> bytes:
    stamps = {"commit": describe("--abbrev=40", "--exclude=*"), "release": describe("--tags") or version()}
    flags = "-s -w " + " ".join(f"-X {MODULE}/internal/version.{name}={value}" for name, value in stamps.items())
    with tempfile.TemporaryDirectory() as folder:
        binary = Path(folder, "nrm")
        go("build", "-trimpath", "-ldflags", flags, "-o", str(binary), "./cmd/nrm", GOOS=system, GOARCH=architecture)
        return binary.read_bytes()


def package_files() -> dict[str, bytes]:
    files = {f"nrm/{path.name}": path.read_bytes() for path in sorted((ROOT / "python" / "nrm").glob("*.py"))}
    # In a checkout adapter.py is a link, which Git for Windows does not make.
    return files | {"nrm/adapter.py": (ROOT / "python" / "nrm_gym.py").read_bytes(), "nrm/py.typed": b""}


def write_wheel(folder: str, platform: str, package: dict[str, bytes]) -> str:
    if platform not in TAGS:
        raise SystemExit(f"nrm has no wheel for {platform}: choose from {', '.join(TAGS)}")
    system, architecture = platform.split("-")
    name, tag = f"nrm-{version()}", f"py3-none-{TAGS[platform]}"
    info, command = f"{name}.dist-info", f"{name}.data/scripts/nrm" + ".exe" * (system == "windows")
    files = package | {
        command: build_binary(system, architecture),
        f"{info}/licenses/LICENSE": (ROOT / "LICENSE").read_bytes(),
        f"{info}/licenses/THIRD_PARTY_LICENSES": go("run", "-trimpath", "./scripts/licences", system, architecture),
        f"{info}/METADATA": metadata().encode(),
        f"{info}/entry_points.txt": ENTRY_POINTS.encode(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: nrm\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
    }
    digests = {path: base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=") for path, data in files.items()}
    record = "".join(f"{path},sha256={digests[path]},{len(data)}\n" for path, data in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    Path(folder).mkdir(parents=True, exist_ok=True)
    wheel = Path(folder, f"{name}-{tag}.whl")
    draft = wheel.with_suffix(".draft")
    with zipfile.ZipFile(draft, "w") as archive:
        for path, data in files.items():
            entry = zipfile.ZipInfo(path)  # It has a fixed date, so that a build repeats.
            entry.create_system, entry.external_attr = 3, (0o100755 if path == command else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=1)  # Level 6 saves a tenth, in three times as long.
    draft.replace(wheel)
    return wheel.name


def host() -> str:
    return "-".join(go("env", "GOHOSTOS", "GOHOSTARCH").decode().split())


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    return write_wheel(wheel_directory, host(), package_files())


def build_editable(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    return write_wheel(wheel_directory, host(), {"nrm.pth": os.fsencode(ROOT / "python") + b"\n"})


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name, info = f"nrm-{version()}", metadata().encode()
    tracked = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    with tarfile.open(Path(sdist_directory, f"{name}.tar.gz"), "w:gz", dereference=True) as archive:
        for path in map(os.fsdecode, tracked.split(b"\0")[:-1]):
            archive.add(ROOT / path, f"{name}/{path}")
        entry = tarfile.TarInfo(f"{name}/PKG-INFO")
        entry.size = len(info)
        archive.addfile(entry, io.BytesIO(info))
    return f"{name}.tar.gz"


if __name__ == "__main__":
    for wanted in sys.argv[2:] or [host()]:
        print(Path(sys.argv[1], write_wheel(sys.argv[1], wanted, package_files())))
