"""Every fault that `--inject` knows. Each is declared in its pass, beside what it switches off."""

from backend.builtin.context import Fault
from backend.builtin.ir_passes import IR_PASSES
from backend.builtin.machine_passes import MACHINE_FAULTS
from backend.errors import InputError

FAULTS: tuple[Fault, ...] = (
    *dict.fromkeys(fault for each in IR_PASSES for fault in each.faults),
    *MACHINE_FAULTS,
)


def fault_named(name: str) -> Fault:
    for fault in FAULTS:
        if fault.name == name:
            return fault
    raise InputError(f"unknown fault '{name}': `passproof faults` lists them")
