"""The built-in compiler's passes over LLVM IR."""

from functools import partial

from backend.builtin.context import IrPass
from backend.builtin.ir_passes import codegenprepare, gep_offsets

IR_PASSES = (
    *(
        IrPass(spelling, partial(gep_offsets.run, form=form), gep_offsets.FAULTS)
        for spelling, form in gep_offsets.FORMS.items()
    ),
    IrPass("codegenprepare", codegenprepare.run, codegenprepare.FAULTS, codegenprepare.SWITCHES),
)
