"""The shapes, by family. Importing a family registers it, and the first shapes are the simplest.

A shape is a function of the builder and one value, its subject. It leaves its result unused, so
the next shape is likely to take it up.
"""

from fuzzer.strategies.features import SHAPES
from fuzzer.strategies.shapes import arithmetic, casts, control, idioms, memory, twins, vectors

__all__ = ["SHAPES", "arithmetic", "casts", "control", "idioms", "memory", "twins", "vectors"]
