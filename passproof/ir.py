"""The model of LLVM IR and its edits, for a pass that is written in Python."""

from backend.ir.edit import clone, erase, insert_before, remove_dead_code, replace_uses, users
from backend.ir.model import Argument, Block, Constant, Function, Instruction, Value
from backend.ir.types import IntType, PointerType, Type

__all__ = [
    "Argument",
    "Block",
    "Constant",
    "Function",
    "Instruction",
    "IntType",
    "PointerType",
    "Type",
    "Value",
    "clone",
    "erase",
    "insert_before",
    "remove_dead_code",
    "replace_uses",
    "users",
]
