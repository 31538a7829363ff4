"""What the code generator knows of each target: its opcodes, selection rules and hooks."""

from backend.builtin.machines.aarch64.machine import AArch64
from backend.builtin.machines.model import Machine
from backend.builtin.machines.x86_64.machine import X86

MACHINES: dict[str, Machine] = {machine.target.name: machine for machine in (AArch64(), X86())}
