"""The flags that operations set, and the conditions that test them.

SF, ZF, CF, OF and PF go by the names n, z, c, v and p. No compiled code reads AF.
"""

from backend.errors import UnsupportedError
from backend.releases import has
from smt import terms as bv
from smt.machine.cpu import Cpu, Lazy
from smt.terms import Term

_CONDITIONS = str.split("O NO B AE E NE BE A S NS P NP L GE LE G")
"""In the order of their codes: each odd one negates the one before."""
_TESTED = ("v", "c", "z", "be", "n", "p", "lt", "le")
_OLD_ORDER = sorted(_CONDITIONS)
"""LLVM 8 numbers them alphabetically."""

CONDITION = f"({'|'.join(_CONDITIONS)})"


def holds(cpu: Cpu, name: str, position: int = -1) -> Term:
    """LLVM 8 names most conditions in the opcode. Without a name, it is an operand."""
    code = _CONDITIONS.index(name or _named_by(cpu.imm(position), cpu.registers.function.release))
    flag = cpu.flags.flag(_TESTED[code >> 1])
    return ~flag if code & 1 else flag


def _named_by(code: int, release: int) -> str:
    if not 0 <= code < len(_CONDITIONS):
        raise UnsupportedError(f"the condition code {code}")
    return (_CONDITIONS if has(release, "x86-hardware-condition-codes") else _OLD_ORDER)[code]


def clear() -> Term:
    return bv.FALSE


def result_flags(result: Term) -> dict[str, Lazy]:
    return {
        "n": lambda: bv.sign_bit(result),
        "z": lambda: bv.eq(result, 0),
        "p": lambda: ~bv.trunc(bv.popcount(bv.trunc(result, 8)), 1),
    }


def logic_flags(result: Term) -> dict[str, Lazy]:
    return result_flags(result) | {"c": clear, "v": clear, "le": lambda: bv.sle(result, 0)}


def sum_flags(a: Term, b: Term) -> dict[str, Lazy]:
    return result_flags(a + b) | {
        "c": lambda: bv.overflows("uadd", a, b),
        "v": lambda: bv.overflows("sadd", a, b),
    }


def difference_flags(a: Term, b: Term) -> dict[str, Lazy]:
    return result_flags(a - b) | {
        "z": lambda: bv.eq(a, b),
        "c": lambda: bv.ult(a, b),
        "v": lambda: bv.overflows("ssub", a, b),
        "be": lambda: bv.ule(a, b),
        "lt": lambda: bv.slt(a, b),
        "le": lambda: bv.sle(a, b),
    }
