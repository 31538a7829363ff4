"""Adding, comparing, logic, multiplying and dividing."""

import operator
from functools import partial

from smt import terms as bv
from smt.machine.contents import Choice, Flags
from smt.machine.cpu import Cpu
from smt.machine.opcodes import family
from smt.machine.x86_64.flags import difference_flags, logic_flags, result_flags, sum_flags
from smt.machine.x86_64.operands import (
    ACCUMULATOR,
    SIZE,
    UPPER_HALF,
    address,
    inputs,
    output,
    sources,
)
from smt.terms import Term

BINARY = rf"{SIZE}(rr|rm|mr|[rm]i(?:8|32)?)(?:_REV|_NOREX)?"
_LOGIC = {"AND": operator.and_, "OR": operator.or_, "XOR": operator.xor}
_ARITHMETIC = {"ADD": (operator.add, sum_flags), "SUB": (operator.sub, difference_flags)}


def _add(cpu: Cpu, name: str, a: Term, b: Term) -> Term:
    """Only `nsw` is a promise: selection keeps `nuw` when it turns `x + -1` into `x - 1`."""
    operation, flags = _ARITHMETIC[name]
    cpu.set_flags(**flags(a, b))
    return cpu.promising(operation(a, b), nsw=lambda: bv.overflows(f"s{name.lower()}", a, b))


@family("x86_64", rf"(ADD|SUB){BINARY}")
def add(cpu: Cpu, name: str, size: str, form: str) -> None:
    output(cpu, form, _add(cpu, name, *inputs(cpu, form, int(size))))


@family("x86_64", rf"NEG{SIZE}([rm])")
def negate(cpu: Cpu, size: str, form: str) -> None:
    (value,) = inputs(cpu, form, int(size))
    output(cpu, form, _add(cpu, "SUB", bv.like(value, 0), value))


@family("x86_64", rf"(INC|DEC){SIZE}([rm])")
def step(cpu: Cpu, name: str, size: str, form: str) -> None:
    (value,), before = inputs(cpu, form, int(size)), cpu.flags
    output(cpu, form, _add(cpu, "ADD" if name == "INC" else "SUB", value, bv.like(value, 1)))
    after = cpu.flags
    changed = {flag: partial(after.flag, flag) for flag in ("n", "z", "v", "p", "lt", "le")}
    cpu.set_flags(**changed, c=lambda: before.flag("c"))


@family("x86_64", rf"ADD{BINARY}_DB")
def add_disjoint(cpu: Cpu, size: str, form: str) -> None:
    """It becomes an or or an add, which differ by the bits that the operands share."""
    a, b = inputs(cpu, form, int(size))
    is_or, junk = cpu.registers.junk(), cpu.registers.junk()
    value, shared = a | b, a & b
    if shared is not bv.like(a, 0):
        value = bv.ite(is_or.read(0, 1), value, a + b)
    cpu.write(0, value)
    cpu.flags = Choice(is_or, Flags(logic_flags(a | b), junk), Flags(sum_flags(a, b), junk))


def _with_carry(cpu: Cpu, name: str, a: Term, b: Term) -> Term:
    carry, operation = cpu.flags.flag("c"), operator.add if name == "ADC" else operator.sub
    result: Term = operation(operation(a, b), bv.zext(carry, a.width))

    def with_carry(predicate: str) -> Term:
        return bv.ite(carry, bv.compare(f"{predicate}e", a, b), bv.compare(f"{predicate}t", a, b))

    if name == "ADC":
        cpu.set_flags(
            **result_flags(result),
            c=lambda: bv.overflows("uadd", a, b) | carry & bv.eq(a + b, -1),
            v=lambda: bv.sign_bit((a ^ result) & (b ^ result)),
        )
    else:
        cpu.set_flags(
            **result_flags(result),
            c=lambda: with_carry("ul"),
            v=lambda: with_carry("sl") ^ bv.sign_bit(result),
            lt=lambda: with_carry("sl"),
        )
    return result


@family("x86_64", rf"(ADC|SBB){BINARY}")
def add_with_carry(cpu: Cpu, name: str, size: str, form: str) -> None:
    output(cpu, form, _with_carry(cpu, name, *inputs(cpu, form, int(size))))


@family("x86_64", rf"SETB_C{SIZE}r")
def spread_carry(cpu: Cpu, size: str) -> None:
    """An `sbb` of a register from itself."""
    zero = bv.const(0, int(size))
    cpu.write(0, _with_carry(cpu, "SBB", zero, zero))


@family("x86_64", rf"CMP{BINARY}")
def compare(cpu: Cpu, size: str, form: str) -> None:
    cpu.set_flags(**difference_flags(*sources(cpu, 0, form, int(size))))


@family("x86_64", rf"TEST{BINARY}")
def test(cpu: Cpu, size: str, form: str) -> None:
    a, b = sources(cpu, 0, form, int(size))
    cpu.set_flags(**logic_flags(a & b))


@family("x86_64", rf"(AND|OR|XOR){BINARY}")
def logic(cpu: Cpu, name: str, size: str, form: str) -> None:
    result = _LOGIC[name](*inputs(cpu, form, int(size)))
    output(cpu, form, result)
    cpu.set_flags(**logic_flags(result))


@family("x86_64", rf"NOT{SIZE}([rm])")
def complement(cpu: Cpu, size: str, form: str) -> None:
    output(cpu, form, ~inputs(cpu, form, int(size))[0])


@family("x86_64", r"LEA(?:64_)?(16|32|64)r")
def effective_address(cpu: Cpu, size: str) -> None:
    cpu.write(0, address(cpu, 1, int(size)))


def _high_product(a: Term, b: Term, is_signed: bool) -> Term:
    a, b = (bv.extend(factor, 2 * factor.width, is_signed) for factor in (a, b))
    return bv.split(a * b, a.width // 2)[1]


def _set_product_flags(cpu: Cpu, a: Term, b: Term, is_signed: bool) -> None:
    overflows = partial(bv.overflows, "smul" if is_signed else "umul", a, b)
    cpu.set_flags(c=overflows, v=overflows)


@family("x86_64", r"IMUL(16|32|64)(?:(rr|rm)|r([rm]i(?:8|32)?))")
def multiply(cpu: Cpu, size: str, tied_form: str, immediate_form: str) -> None:
    a, b = sources(cpu, 1, tied_form or immediate_form, int(size))
    cpu.write(0, a * b)
    _set_product_flags(cpu, a, b, True)


@family("x86_64", rf"(I?)MUL{SIZE}([rm])")
def multiply_wide(cpu: Cpu, signed: str, size: str, form: str) -> None:
    width = int(size)
    a, (b,) = cpu.read(ACCUMULATOR[width]), sources(cpu, 0, form, width)
    cpu.write(ACCUMULATOR[width], a * b)
    cpu.write(UPPER_HALF[width], _high_product(a, b, bool(signed)))
    _set_product_flags(cpu, a, b, bool(signed))


@family("x86_64", r"MULX(32|64)(H?)r([rm])")
def multiply_without_flags(cpu: Cpu, size: str, high_only: str, form: str) -> None:
    width = int(size)
    a, (b,) = cpu.read(UPPER_HALF[width]), sources(cpu, 1 if high_only else 2, form, width)
    if not high_only:
        cpu.write(1, a * b)
    cpu.write(0, _high_product(a, b, False))


@family("x86_64", rf"(I?)DIV{SIZE}([rm])")
def divide(cpu: Cpu, signed: str, size: str, form: str) -> None:
    width, is_signed = int(size), bool(signed)
    quotient_of, remainder_of = (bv.sdiv, bv.srem) if is_signed else (bv.udiv, bv.urem)
    (divisor,) = sources(cpu, 0, form, width)
    high, low = cpu.read(UPPER_HALF[width]), cpu.read(ACCUMULATOR[width])
    # Compiled code only extends the dividend, and then this is the very division of the IR.
    if high is (bv.ashr(low, width - 1) if is_signed else bv.like(low, 0)):
        quotient, remainder = quotient_of(low, divisor), remainder_of(low, divisor)
        too_big = bv.eq(low, 1 << (width - 1)) & bv.eq(divisor, -1) if is_signed else bv.FALSE
    else:
        wide = bv.concat(high, low), bv.extend(divisor, 2 * width, is_signed)
        exact = quotient_of(*wide)
        quotient, remainder = bv.trunc(exact, width), bv.trunc(remainder_of(*wide), width)
        too_big = bv.ne(exact, bv.extend(quotient, 2 * width, is_signed))
    cpu.world.fault_if(bv.eq(divisor, 0), "divides by zero")
    cpu.world.fault_if(too_big, "overflows in a division")
    cpu.write(ACCUMULATOR[width], quotient)
    cpu.write(UPPER_HALF[width], remainder)
