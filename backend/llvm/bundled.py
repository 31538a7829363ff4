"""The LLVM inside llvmlite. It runs in a worker, since a fatal error there ends the process."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from backend.compiler import Identity
from backend.errors import InputError
from backend.llvm.builds import fingerprint
from backend.llvm.driver import output_of, run_tool


@dataclass(frozen=True)
class Bundled:
    release: int = 22
    """That of the llvmlite which pyproject.toml pins."""

    def command(self, tool: str) -> list[str]:
        worker = Path(__file__).with_name("worker.py")
        return [sys.executable, "-I", "-S", str(worker), str(_package().parent), tool]

    @cached_property
    def identity(self) -> Identity:
        version = output_of(run_tool(self, "opt", ["-version"], "")).strip()
        libraries = _package().glob("binding/libllvmlite.*")
        return Identity("bundled", self.release, version, fingerprint(libraries))

    def check_arguments(self, arguments: Sequence[str]) -> None:
        """The library passes over an option that it does not know without a word."""
        if not arguments:
            return
        manual = output_of(run_tool(self, "opt", ["-help-hidden"], ""))
        known = {"mattr", "mcpu", *re.findall(r"^ +--?([\w.-]+)", manual, re.M)}
        for argument in arguments:
            if argument.lstrip("-").partition("=")[0] not in known:
                raise InputError(f"--llvm-arg={argument}: the bundled LLVM has no such option")


def _package() -> Path:
    spec = find_spec("llvmlite")
    if spec is None or spec.origin is None:
        raise InputError("the bundled LLVM is missing: pip install llvmlite")
    return Path(spec.origin).parent


BUNDLED = Bundled()
