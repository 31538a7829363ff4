"""The registry of opcode families. A family is a pattern, and its groups go to the function:

@family("aarch64", r"(U|S)DIV[WX]r")
def divide(cpu: Cpu, sign: str) -> None: ...
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import TypeVar

from backend.errors import UnsupportedError

Semantics = Callable[..., None]
S = TypeVar("S", bound=Semantics)

_FAMILIES: defaultdict[str, list[tuple[str, Semantics]]] = defaultdict(list)


def family(package: str, pattern: str) -> Callable[[S], S]:
    """`package` is a target's name, `generic` for the G_ opcodes, or `common`.

    The pattern must match the whole opcode. A group that matches nothing gives "".
    """

    def register(semantics: S) -> S:
        _FAMILIES[package].append((pattern, semantics))
        return semantics

    return register


@cache
def decode(target: str, opcode: str) -> tuple[Semantics, tuple[str, ...]]:
    for package in ("common", "generic" if opcode.startswith("G_") else target):
        for pattern, semantics in families(package):
            if found := re.fullmatch(pattern, opcode):
                return semantics, found.groups("")
    raise UnsupportedError(f"the opcode {opcode}")


@cache
def families(package: str) -> list[tuple[str, Semantics]]:
    """Every module of the package registers its families as it is imported."""
    module = import_module(f"smt.machine.{package}")
    for each in iter_modules(getattr(module, "__path__", ())):
        import_module(f"{module.__name__}.{each.name}")
    return _FAMILIES[package]
