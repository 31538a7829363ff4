"""The code generator's passes. They know a target only through its `Machine`."""

from collections.abc import Callable

from backend.builtin.analysis import rematerialization
from backend.builtin.context import Context
from backend.builtin.machine_passes import (
    coalescer,
    frame_layout,
    isel,
    phi_elimination,
    pseudo_expansion,
    register_allocation,
    spilling,
    subregister_lowering,
    two_address,
    zext_elimination,
)
from backend.builtin.machines.aarch64.machine import SHIFT_DROPPED
from backend.builtin.machines.model import Machine
from backend.mir.model import Function

AFTER_SELECTION: dict[str, Callable[[Function, Machine, Context], None]] = {
    "zext-elimination": zext_elimination.eliminate_zero_extensions,
    "phi-node-elimination": phi_elimination.eliminate_phis,
    "lower-subregs": subregister_lowering.lower_subregisters,
    "twoaddressinstruction": two_address.rewrite_tied_operands,
    "register-coalescer": coalescer.coalesce,
    "regalloc": register_allocation.allocate_registers,
    "prologepilog": frame_layout.lay_out_frame,
    "postrapseudos": pseudo_expansion.expand_pseudos,
}
OPTIMIZATIONS = frozenset({"zext-elimination", "register-coalescer"})
"""The passes that `-O 0` leaves out."""

MACHINE_FAULTS = (
    isel.UNDEFINED_UPPER_HALF,
    isel.ASSERTION_TRUSTED,
    isel.LANE_TRUSTED,
    zext_elimination.TRUNCATE_IS_REAL,
    subregister_lowering.REST_NOT_KEPT,
    coalescer.MOVE_IS_COPY,
    coalescer.ONE_LANE_CHECKED,
    rematerialization.FLAGS_CLOBBERED,
    SHIFT_DROPPED,
    rematerialization.STALE_INPUT,
    spilling.NARROW_SPILL,
)
