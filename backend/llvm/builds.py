"""Finding installed builds of LLVM, and telling them apart."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from backend import process
from backend.compiler import Identity
from backend.errors import InputError
from backend.releases import OLDEST

SETTING = "PASSPROOF_LLVM_PATH"

_USUAL_PLACES = (
    ("/usr/lib", "llvm-[0-9]*"),
    ("/usr/lib64", "llvm[0-9]*"),
    ("/usr/lib/llvm", "[0-9]*"),
    ("/opt/homebrew/opt", "llvm*"),
    ("/usr/local/opt", "llvm*"),
    ("/home/linuxbrew/.linuxbrew/opt", "llvm*"),
    ("~/llvm", "*"),
    ("~/.llvm", "*"),
    ("~", ".llvm"),
)
_RELEASE_IN_NAME = re.compile(r"(?:llvm[-@]?)?(\d+)")
_SAMPLES, _SAMPLE_BYTES = 64, 4096


@dataclass(frozen=True)
class Build:
    folder: Path
    """Holds opt and llc."""

    @classmethod
    def at(cls, place: Path) -> Build | None:
        for folder in (place, place / "bin"):
            if all(os.path.isfile(folder / tool) for tool in ("opt", "llc")):
                return _build(folder.resolve())
        return None

    def command(self, tool: str) -> list[str]:
        return [str(self.folder / tool)]

    @cached_property
    def version(self) -> str:
        outcome = process.run([*self.command("opt"), "--version"])
        found = re.search(r"LLVM version (\d+\.\S+)", outcome.stdout.decode(errors="replace"))
        if not found:
            cause = outcome.stderr.strip() or "it prints no LLVM version"
            raise InputError(f"{self.folder / 'opt'} does not work: {cause}")
        return found[1]

    @property
    def release(self) -> int:
        return int(self.version.partition(".")[0])

    @cached_property
    def identity(self) -> Identity:
        libraries = self.folder.parent / "lib"
        shared = [*libraries.glob("libLLVM*.so*"), *libraries.glob("libLLVM*.dylib")]
        files = [self.folder / "opt", self.folder / "llc", *shared]
        return Identity("llvm", self.release, self.version, fingerprint(files))


_build = cache(Build)


def fingerprint(files: Iterable[Path]) -> str:
    """A digest of sizes and evenly spaced samples. The first sample holds a binary's build id."""
    digests = []
    for path in {file.resolve() for file in files if file.is_file()}:
        size = path.stat().st_size
        digest = hashlib.sha256(str(size).encode())
        with path.open("rb", buffering=0) as file:
            for offset in range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES)):
                digest.update(os.pread(file.fileno(), _SAMPLE_BYTES, offset))
        digests.append(digest.digest())
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()[:16]


def open_build(wanted: str) -> Build:
    """The build that `--llvm RELEASE|DIR` names."""
    if wanted.isdecimal():
        build = next(builds_of(int(wanted)), None) if int(wanted) >= OLDEST else None
        if build is None:
            raise InputError(_advice(int(wanted)))
    elif (build := Build.at(Path(os.path.expanduser(wanted)))) is None:
        raise InputError(
            f"--llvm {wanted}: expected `bundled`, a release such as 22, "
            "or a folder that holds opt and llc, itself or in bin/"
        )
    if build.release < OLDEST:
        raise InputError(_advice(build.release))
    return build


def builds_of(release: int | None = None) -> Iterator[Build]:
    """The working builds of `release`, or of any, with those of the user's setting first."""
    seen = set()
    for place in _places():
        named = _RELEASE_IN_NAME.fullmatch(place.name)
        if release is not None and named and int(named[1]) != release:
            continue
        if (build := Build.at(place)) is None or build in seen:
            continue
        seen.add(build)
        try:
            found = build.release
        except InputError:
            continue
        if release in (None, found):
            yield build


def _places() -> Iterator[Path]:
    for entry in _entries(SETTING):
        yield entry
        yield from sorted(entry.glob("*"))
    for entry in _entries("PATH"):
        for tool in sorted(entry.glob("opt*")):
            if re.fullmatch(r"opt(-\d+)?", tool.name):
                folder = tool.resolve().parent
                yield folder.parent if folder.name == "bin" else folder
    for parent, pattern in _USUAL_PLACES:
        yield from sorted(Path(os.path.expanduser(parent)).glob(pattern))


def _entries(variable: str) -> list[Path]:
    entries = filter(None, os.environ.get(variable, "").split(os.pathsep))
    return [Path(entry) for entry in map(os.path.expanduser, entries) if os.path.isdir(entry)]


def _advice(release: int) -> str:
    if release < OLDEST:
        return f"LLVM {release} is too old: the oldest release that passproof drives is {OLDEST}"
    return (
        f"LLVM {release} was not found. Install it with one of\n"
        f"  sudo apt-get install llvm-{release}\n"
        f"  brew install llvm@{release}\n"
        f"  micromamba create -p ~/llvm/{release} -c conda-forge llvm-tools={release}\n"
        f"or name its folder in --llvm or {SETTING}. `--llvm bundled` needs no installing."
    )
