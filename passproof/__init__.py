"""Test your own pass: draw LLVM IR functions with Hypothesis, and prove that the pass is right.

@given(functions(focus="gep"))
def test_my_pass(f):
    assert_refines(f, my_pass(f))
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Code",
    "InputError",
    "Proof",
    "RefinementError",
    "Specimen",
    "UndecidedError",
    "UnsupportedError",
    "assert_refines",
    "functions",
    "parse",
    "prove",
]

if TYPE_CHECKING:
    from backend.errors import InputError, UnsupportedError
    from passproof.proofs import Code, Proof, prove
    from passproof.specimens import Specimen, parse
    from passproof.testing import RefinementError, UndecidedError, assert_refines, functions
else:

    def __getattr__(name):
        """Loads on first use, so that `python -m passproof` starts as fast as `passproof`."""
        if name in __all__:
            for module in ("backend.errors", ".specimens", ".proofs", ".testing"):
                if value := getattr(import_module(module, __name__), name, None):
                    return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__
