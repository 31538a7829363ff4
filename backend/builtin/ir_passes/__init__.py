"""The passes on LLVM IR."""

from backend.builtin.context import IrPass

IR_PASSES: tuple[IrPass, ...] = ()
