"""Addresses, loads and stores."""

import re

from backend.errors import UnsupportedError
from backend.mir.lines import parse_type
from smt import terms as bv
from smt.machine.cpu import Cpu
from smt.machine.generic.values import any_extended, is_true, lanewise, read, write
from smt.machine.lanes import extend
from smt.machine.opcodes import family
from smt.terms import Term

_ACCESS = re.compile(r"\b(?:load|store) (?:[a-z_]+(?:\(\"[^\"]*\"\))? )*(?:(\d+)|\(([^()]+)\))")
"""Up to LLVM 12 it has a number of bytes, and after that a type."""


@family("generic", r"G_FRAME_INDEX|G_GLOBAL_VALUE|G_CONSTANT_POOL|G_JUMP_TABLE")
def address(cpu: Cpu) -> None:
    cpu.write(0, cpu.read(1))


@family("generic", r"G_PTR_ADD|G_GEP")
def add_offset(cpu: Cpu) -> None:
    def lane(base: Term, offset: Term) -> Term:
        offset = bv.sext(offset, base.width)
        return cpu.promising(
            base + offset,
            nuw=lambda: bv.overflows("uadd", base, offset),
            nusw=lambda: bv.overflows("uadd", base, offset) ^ bv.sign_bit(offset),
        )

    lanewise(cpu, lane, 1, 2)


@family("generic", r"G_PTRMASK")
def mask(cpu: Cpu) -> None:
    lanewise(cpu, lambda pointer, bits: pointer & bv.zext(bits, pointer.width), 1, 2)


@family("generic", r"G_PTR_MASK")
def clear_low_bits(cpu: Cpu) -> None:
    cpu.write(0, cpu.read(1) & -(1 << cpu.imm(2) % 64))


def _width_in_memory(cpu: Cpu, position: int) -> int:
    """Of one lane. It may be less than in the register."""
    found = _ACCESS.search(cpu.instruction.memory)
    if not found:
        raise UnsupportedError(f"a {cpu.instruction.opcode} of unknown size")
    width = 8 * int(found[1]) if found[1] else parse_type(found[2]).width
    return min(width, cpu.width(position)) // cpu.type(position).lanes


def _load(cpu: Cpu, extension: str, at: Term) -> None:
    type_, width = cpu.type(0), _width_in_memory(cpu, 0)
    bits = bv.trunc(cpu.world.load(at, -(-width * type_.lanes // 8)), width * type_.lanes)
    lanes = bv.split(bits, width)
    if extension:
        write(cpu, 0, [extend(extension, lane, type_.lane_width) for lane in lanes])
    else:
        write(cpu, 0, [any_extended(cpu, lane, type_.lane_width) for lane in lanes])


def _store(cpu: Cpu, position: int, at: Term) -> None:
    """The legalizer fills the last byte with zeros."""
    width = _width_in_memory(cpu, position)
    bits = bv.join(bv.trunc(lane, width) for lane in read(cpu, position))
    cpu.world.store(at, bv.zext(bits, -(-bits.width // 8) * 8))


def _advance(cpu: Cpu, result: int) -> Term:
    """Move the pointer, and give the address of the access: the new one if it moves first."""
    base = cpu.read(2)
    moved = base + bv.sext(cpu.read(3), base.width)
    cpu.write(result, moved)
    return bv.ite(is_true(cpu.read(4)), moved, base)


@family("generic", r"G_(INDEXED_|)(?:([SZ])EXT)?LOAD")
def load(cpu: Cpu, advances: str, extension: str) -> None:
    _load(cpu, extension, _advance(cpu, 1) if advances else cpu.read(1))


@family("generic", r"G_(INDEXED_|)STORE")
def store(cpu: Cpu, advances: str) -> None:
    _store(cpu, 1 if advances else 0, _advance(cpu, 0) if advances else cpu.read(1))


@family("generic", r"G_MEMCPY(?:_INLINE)?|G_MEM(MOVE)")
def copy(cpu: Cpu, moves: str) -> None:
    cpu.world.copy(cpu.read(0), cpu.read(1), bv.zext(cpu.read(2), 64), may_overlap=bool(moves))


@family("generic", r"G_MEMSET")
def fill(cpu: Cpu) -> None:
    cpu.world.fill(cpu.read(0), cpu.read(1, 8), bv.zext(cpu.read(2), 64))


@family("generic", r"G_(?:AARCH64_)?PREFETCH")
def prefetch(cpu: Cpu) -> None:
    """It has no effect that a program can see, and never faults."""
