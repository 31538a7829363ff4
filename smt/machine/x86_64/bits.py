"""Shifts, rotations, counts and the bit manipulation of BMI."""

from collections.abc import Callable

from smt import terms as bv
from smt.machine.contents import ZERO, Choice, Layer
from smt.machine.cpu import Cpu, Lazy
from smt.machine.opcodes import family
from smt.machine.x86_64.flags import clear, result_flags
from smt.machine.x86_64.operands import MEMORY_OPERANDS, SIZE, inputs, output, sources
from smt.terms import Term

_SHIFTS = {"SHL": bv.shl, "SHR": bv.lshr, "SAR": bv.ashr}
_BIT_UPDATES: dict[str, Callable[[Term, Term], Term]] = {
    "S": lambda value, bit: value | bit,
    "R": lambda value, bit: value & ~bit,
    "C": lambda value, bit: value ^ bit,
}
_LOWEST_BIT: dict[str, Callable[[Term], Term]] = {
    "I": lambda value: value & -value,
    "R": lambda value: value & (value - 1),
    "MSK": lambda value: value ^ (value - 1),
}


def _count(cpu: Cpu, source: str, width: int) -> Term:
    """Masked to five bits also for a byte or a word, which can thus be shifted out whole."""
    count = bv.const(1, 8) if source == "1" else cpu.read("$cl" if source == "CL" else -1, 8)
    return bv.zext(bv.trunc(count, 6 if width == 64 else 5), width)


def _set_shift_flags(cpu: Cpu, count: Term, **given: Lazy) -> None:
    before = cpu.flags
    cpu.set_flags(**given)
    cpu.flags = Choice(bv.eq(count, 0), before, cpu.flags)


@family("x86_64", rf"(SHL|SHR|SAR){SIZE}([rm])(1|i|CL)")
def shift(cpu: Cpu, name: str, size: str, form: str, source: str) -> None:
    width = int(size)
    (value,), count = inputs(cpu, form, width), _count(cpu, source, width)
    result, junk = _SHIFTS[name](value, count), cpu.registers.junk()
    output(cpu, form, result)

    def carry() -> Term:
        last = bv.extract(_SHIFTS[name](value, count - 1), width - 1 if name == "SHL" else 0, 1)
        return _defined_if(bv.ult(count, width), last, lambda: junk.flag("c"))

    def overflow() -> Term:
        changed = bv.sign_bit(value) ^ bv.sign_bit(result)
        return _defined_if(bv.eq(count, 1), changed, lambda: junk.flag("v"))

    _set_shift_flags(cpu, count, **result_flags(result), c=carry, v=overflow)


def _defined_if(condition: Term, value: Term, junk: Lazy) -> Term:
    return value if condition is bv.TRUE else bv.ite(condition, value, junk())


@family("x86_64", r"(SHL|SHR|SAR)X(32|64)r([rm])")
def shift_without_flags(cpu: Cpu, name: str, size: str, form: str) -> None:
    (value,) = sources(cpu, 1, form, int(size))
    cpu.write(0, _SHIFTS[name](value, _count(cpu, "r", value.width)))


@family("x86_64", rf"RO([LR]){SIZE}([rm])(1|i|CL)")
def rotate(cpu: Cpu, direction: str, size: str, form: str, source: str) -> None:
    """LLVM takes a rotation to destroy the flags, so they are left as junk."""
    (value,) = inputs(cpu, form, int(size))
    funnel = bv.fshl if direction == "L" else bv.fshr
    output(cpu, form, funnel(value, value, _count(cpu, source, value.width)))


@family("x86_64", r"RORX(32|64)([rm])i")
def rotate_without_flags(cpu: Cpu, size: str, form: str) -> None:
    (value,) = sources(cpu, 1, form, int(size))
    cpu.write(0, bv.fshr(value, value, _count(cpu, "i", value.width)))


@family("x86_64", r"SH([LR])D(16|32|64)([rm]r)(i8|CL)")
def shift_double(cpu: Cpu, direction: str, size: str, form: str, source: str) -> None:
    width = int(size)
    (value, filler), count = inputs(cpu, form, width), _count(cpu, source, width)
    result = bv.fshl(value, filler, count) if direction == "L" else bv.fshr(filler, value, count)
    if width == 16:
        result = bv.ite(bv.eq(count, width), filler, result)
        result = _defined_if(bv.ule(count, width), result, lambda: cpu.junk(width))
    output(cpu, form, result)
    _set_shift_flags(cpu, count, **result_flags(result))


@family("x86_64", r"BSWAP(?:32|64)r")
def swap_bytes(cpu: Cpu) -> None:
    cpu.write(0, bv.reverse(cpu.read(1), 8))


@family("x86_64", r"BT([SRC]?)(16|32|64)(rr|[rm]i8)")
def test_bit(cpu: Cpu, update: str, size: str, form: str) -> None:
    width = int(size)
    value, index = inputs(cpu, form, width) if update else sources(cpu, 0, form, width)
    index &= width - 1
    if update:
        output(cpu, form, _BIT_UPDATES[update](value, bv.shl(bv.like(value, 1), index)))
    cpu.set_flags(c=lambda: bv.trunc(bv.lshr(value, index), 1))


@family("x86_64", r"BS([FR])(16|32|64)r([rm])")
def scan_bits(cpu: Cpu, direction: str, size: str, form: str) -> None:
    """A zero leaves the destination alone. LLVM 20 and later rely on that, by a tied input."""
    width = int(size)
    is_tied = len(cpu.operands) in (3, 2 + MEMORY_OPERANDS)
    (value,) = sources(cpu, 1 + is_tied, form, width)
    is_zero = bv.eq(value, 0)
    index = bv.ctz(value) if direction == "F" else bv.clz(value) ^ (width - 1)
    before = cpu.registers.content(cpu.register(1)) if is_tied else cpu.registers.junk()
    result = _defined_if(~is_zero, index, lambda: before.read(0, width))
    if width == 32:
        # Processors differ in whether a zero clears the top half.
        rest = Choice(is_zero, cpu.registers.zero_or(before), ZERO)
        cpu.registers.replace(cpu.register(0), Layer(result, 0, rest))
    else:
        cpu.write(0, result)
    cpu.set_flags(z=lambda: is_zero)


@family("x86_64", r"([LT])ZCNT(16|32|64)r([rm])")
def count_zeros(cpu: Cpu, end: str, size: str, form: str) -> None:
    (value,) = sources(cpu, 1, form, int(size))
    count = bv.clz(value) if end == "L" else bv.ctz(value)
    cpu.write(0, count)
    cpu.set_flags(c=lambda: bv.eq(value, 0), z=lambda: bv.eq(count, 0))


@family("x86_64", r"POPCNT(16|32|64)r([rm])")
def count_ones(cpu: Cpu, size: str, form: str) -> None:
    (value,) = sources(cpu, 1, form, int(size))
    cpu.write(0, bv.popcount(value))
    cpu.set_flags(z=lambda: bv.eq(value, 0), n=clear, c=clear, v=clear, p=clear)


def _write_with_flags(cpu: Cpu, result: Term, carry: Lazy) -> None:
    cpu.write(0, result)
    cpu.set_flags(n=lambda: bv.sign_bit(result), z=lambda: bv.eq(result, 0), c=carry, v=clear)


@family("x86_64", r"ANDN(32|64)(r[rm])")
def and_not(cpu: Cpu, size: str, form: str) -> None:
    a, b = sources(cpu, 1, form, int(size))
    _write_with_flags(cpu, ~a & b, clear)


@family("x86_64", r"BLS(I|R|MSK)(32|64)r([rm])")
def lowest_set_bit(cpu: Cpu, name: str, size: str, form: str) -> None:
    (value,) = sources(cpu, 1, form, int(size))
    test = bv.ne if name == "I" else bv.eq
    _write_with_flags(cpu, _LOWEST_BIT[name](value), lambda: test(value, 0))


def _low_bits(value: Term, count: Term) -> Term:
    return value & (bv.shl(bv.like(value, 1), count) - 1)


@family("x86_64", r"BZHI(32|64)r([rm])")
def zero_high_bits(cpu: Cpu, size: str, form: str) -> None:
    value, control = sources(cpu, 1, f"{form}r", int(size))
    count = control & 0xFF
    _write_with_flags(cpu, _low_bits(value, count), lambda: ~bv.ult(count, value.width))


@family("x86_64", r"BEXTR(32|64)r([rm])")
def extract_field(cpu: Cpu, size: str, form: str) -> None:
    value, control = sources(cpu, 1, f"{form}r", int(size))
    field = _low_bits(bv.lshr(value, control & 0xFF), bv.lshr(control, 8) & 0xFF)
    cpu.write(0, field)
    cpu.set_flags(z=lambda: bv.eq(field, 0), c=clear, v=clear)
