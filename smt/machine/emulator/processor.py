"""A unicorn processor whose registers go by their names in machine IR.

Unicorn has no AVX, so a ymm register stands for its low half.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import unicorn
from unicorn import arm64_const, riscv_const, x86_const

from backend.targets import Target
from smt.machine.emulator import riscv_extensions


class _Architecture(NamedTuple):
    arch: int
    mode: int
    model: int
    constants: Any
    prefix: str
    program_counter: str
    flag_bits: dict[str, int]
    misread: str = ""
    """The opcodes that unicorn runs wrongly and without complaint."""


_ARCHITECTURES = {
    "aarch64": _Architecture(
        unicorn.UC_ARCH_ARM64,
        unicorn.UC_MODE_ARM,
        arm64_const.UC_CPU_ARM64_MAX,
        arm64_const,
        "UC_ARM64_REG_",
        "$pc",
        {"n": 31, "z": 30, "c": 29, "v": 28},
    ),
    "x86_64": _Architecture(
        unicorn.UC_ARCH_X86,
        unicorn.UC_MODE_64,
        x86_const.UC_CPU_X86_HASWELL,
        x86_const,
        "UC_X86_REG_",
        "$rip",
        {"c": 0, "p": 2, "z": 6, "n": 7, "v": 11},
        misread=r"V[A-Z]\w+|BZHI32\w+",
    ),
    "riscv64": _Architecture(
        unicorn.UC_ARCH_RISCV,
        unicorn.UC_MODE_RISCV64,
        riscv_const.UC_CPU_RISCV64_ANY,
        riscv_const,
        "UC_RISCV_REG_",
        "$pc",
        {},
    ),
}


class Processor:
    def __init__(self, target: Target) -> None:
        self._architecture = _ARCHITECTURES[target.name]
        self.flag_bits = self._architecture.flag_bits
        self.misread = self._architecture.misread
        self.unicorn: Any = unicorn.Uc(self._architecture.arch, self._architecture.mode)
        self.unicorn.ctl_set_cpu_model(self._architecture.model)
        if self._architecture.arch == unicorn.UC_ARCH_RISCV:
            self.unicorn.hook_add(unicorn.UC_HOOK_INTR, self._run_extension)

    def _run_extension(self, *_: object) -> None:
        """Unicorn has stepped past the instruction that trapped."""
        word = int.from_bytes(self.unicorn.mem_read(self.program_counter - 4, 4), "little")
        written = riscv_extensions.compute(word, lambda number: self[f"$x{number}"])
        if written is None:
            raise unicorn.UcError(unicorn.UC_ERR_EXCEPTION)
        if written[0]:
            self[f"$x{written[0]}"] = written[1]

    def _number(self, register: str) -> Any:
        name = self._architecture.prefix + register[1:].upper().replace("YMM", "XMM")
        return getattr(self._architecture.constants, name)

    def __getitem__(self, register: str) -> int:
        return int(self.unicorn.reg_read(self._number(register)))

    def __setitem__(self, register: str, value: int) -> None:
        self.unicorn.reg_write(self._number(register), value)

    @property
    def program_counter(self) -> int:
        return self[self._architecture.program_counter]
