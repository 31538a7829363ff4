"""The targets, as data: registers, subregisters, classes and calling conventions."""

from backend.errors import UnsupportedError
from backend.targets.aarch64 import AARCH64
from backend.targets.model import Target as Target
from backend.targets.riscv64 import RISCV64
from backend.targets.x86_64 import X86_64

TARGETS = {target.name: target for target in (AARCH64, X86_64, RISCV64)}
_OTHER_NAMES = {"arm64": AARCH64, "amd64": X86_64, "x86-64": X86_64}


def target_of(name_or_triple: str) -> Target:
    known = TARGETS | _OTHER_NAMES
    target = known.get(name_or_triple) or known.get(name_or_triple.partition("-")[0])
    if target is None:
        raise UnsupportedError(f"machine code for {name_or_triple or 'no target'}")
    return target
