"""Making a failing case small, and telling which small cases have one cause."""

from fuzzer.shrinking.causes import cause_of, outline_of
from fuzzer.shrinking.edits import BLURRING
from fuzzer.shrinking.plans import shrink
from fuzzer.shrinking.reducer import StillFails, reduce, size_of

__all__ = ["BLURRING", "StillFails", "cause_of", "outline_of", "reduce", "shrink", "size_of"]
