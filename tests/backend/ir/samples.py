"""Modules to read, and LLVM's opinion of a text."""

from pathlib import Path

import llvmlite.binding as llvm

from backend.ir.listing import ModuleText

SAMPLES = {path.stem: path.read_text() for path in (Path(__file__).parent / "modules").iterdir()}


def functions_of(text):
    return [listing.function for listing in ModuleText(text).definitions.values()]


def only_function(text):
    (function,) = functions_of(text)
    return function


def as_llvm_prints(text):
    """Raises RuntimeError unless the text is valid."""
    module = llvm.parse_assembly(text, llvm.create_context())
    module.verify()
    return str(module)
