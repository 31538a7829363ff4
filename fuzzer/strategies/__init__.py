"""Hypothesis strategies that build valid LLVM IR functions by construction."""

from fuzzer.strategies.corpus import read_corpus
from fuzzer.strategies.drawing import draw_batch, functions
from fuzzer.strategies.feedback import burden_of, patterns_of
from fuzzer.strategies.recipe import FOCUSES, Recipe
from fuzzer.strategies.swarm import Swarm

__all__ = [
    "FOCUSES",
    "Recipe",
    "Swarm",
    "burden_of",
    "draw_batch",
    "functions",
    "patterns_of",
    "read_corpus",
]
