"""Print functions as the text that a given LLVM release reads."""

from __future__ import annotations

from collections.abc import Iterable

from backend.ir.model import Function
from backend.ir.writer.module import ModuleWriter
from backend.ir.writer.typed_pointers import TypedPointerWriter
from backend.releases import LATEST, has


def print_module(functions: Iterable[Function], release: int = LATEST) -> str:
    """The functions, with the types, globals and declarations that they use.

    The first function gives the triple and the layout. A flag, attribute or intrinsic that the
    release lacks raises InputError.
    """
    writer = ModuleWriter(release) if has(release, "ptr") else TypedPointerWriter(release)
    return writer.module(list(functions))
