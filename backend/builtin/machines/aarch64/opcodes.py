"""The AArch64 opcodes that the code generator emits, and how they encode immediates."""

from collections.abc import Iterator
from functools import cache

from backend.builtin.machines.model import GENERIC, Opcode, reads, writes

LETTERS = {32: "W", 64: "X"}
CONDITIONS = "eq ne hs lo mi pl vs vc hi ls ge lt gt le".split()
_SUFFIXES = {8: "BB", 16: "HH", 32: "W", 64: "X"}
_SETS_FLAGS, _READS_FLAGS = writes("$nzcv"), reads("$nzcv")
_THREE = "{0}, {1}, {2}"


def access_name(op: str, bits: int, size: int) -> str:
    """`LDRBB`, `LDRSHX` or `STRW`: the opcode without its addressing mode."""
    if op == "sload":
        return "LDRSW" if bits == 32 else f"LDRS{_SUFFIXES[bits][0]}{LETTERS[size]}"
    return f"{'LDR' if op == 'load' else 'STR'}{_SUFFIXES[bits]}"


def unscaled(name: str) -> str:
    return f"{name[:2]}U{name[2:]}i"


def _arithmetic(size: int) -> Iterator[tuple[str, Opcode]]:
    w, r = LETTERS[size], LETTERS[size].lower()
    for name in ("ADD", "SUB", "ADDS", "SUBS"):
        flags = _SETS_FLAGS if name.endswith("S") else ()
        yield f"{name}{w}rr", Opcode(r * 3, f"{name.lower()} {_THREE}", flags)
        syntax = f"{name.lower()} {{0}}, {{1}}, #{{2}}, lsl #{{3}}"
        yield f"{name}{w}ri", Opcode(f"{r}{r}ii", syntax, flags)
    for name in ("AND", "ORR", "EOR"):
        yield f"{name}{w}rr", Opcode(r * 3, f"{name.lower()} {_THREE}")
        yield f"{name}{w}ri", Opcode(f"{r}{r}i", f"{name.lower()} {{0}}, {{1}}, {{2:mask{size}}}")
    yield f"ORR{w}rs", Opcode(r * 3 + "i", f"orr {_THREE}, lsl #{{3}}")
    for name in ("LSLV", "LSRV", "ASRV", "UDIV", "SDIV"):
        yield f"{name}{w}r", Opcode(r * 3, f"{name.lower()} {_THREE}")
    for name in ("MADD", "MSUB"):
        yield f"{name}{w}rrr", Opcode(r * 4, f"{name.lower()} {_THREE}, {{3}}")
    for name in ("UBFM", "SBFM"):
        yield f"{name}{w}ri", Opcode(f"{r}{r}ii", f"{name.lower()} {{0}}, {{1}}, #{{2}}, #{{3}}")
    for name in ("CSEL", "CSINC"):
        syntax = f"{name.lower()} {_THREE}, {{3:condition}}"
        yield f"{name}{w}r", Opcode(r * 3 + "i", syntax, _READS_FLAGS)
    yield f"MOVi{size}imm", Opcode(f"{r}i")
    for name in ("MOVZ", "MOVN"):
        yield f"{name}{w}i", Opcode(f"{r}ii", f"{name.lower()} {{0}}, #{{1}}, lsl #{{2}}")
    yield f"MOVK{w}i", Opcode(f"{r}{r}ii", "movk {0}, #{2}, lsl #{3}", tied=True)


def _accesses(op: str, bits: int, size: int) -> Iterator[tuple[str, Opcode]]:
    name, r = access_name(op, bits, size), LETTERS[size].lower()
    narrow = {8: "b", 16: "h", 32: "w"}[bits] if bits < size else ""
    kind, suffix = name[:2].lower(), "s" * (op == "sload") + narrow
    step = bits // 8
    yield f"{name}ui", Opcode(f"{r}ai", f"{kind}r{suffix} {{0}}, [{{1}}, #{{2:times{step}}}]")
    yield unscaled(name), Opcode(f"{r}xi", f"{kind}ur{suffix} {{0}}, [{{1}}, #{{2}}]")
    indexed = f"{kind}r{suffix} {{0}}, [{{1}}, {{2}}, lsl #{{4:times{step.bit_length() - 1}}}]"
    yield f"{name}roX", Opcode(f"{r}xxii", indexed)


_ACCESSES = [
    *[(op, bits, max(bits, 32)) for op in ("load", "store") for bits in _SUFFIXES],
    *[("sload", bits, size) for size in LETTERS for bits in _SUFFIXES if bits < size],
]

OPCODES = {
    **GENERIC,
    **dict(entry for size in LETTERS for entry in _arithmetic(size)),
    **dict(entry for access in _ACCESSES for entry in _accesses(*access)),
    "BFMXri": Opcode("xxxii", "bfm {0}, {2}, #{3}, #{4}", tied=True),
    "UMULHrr": Opcode("xxx", f"umulh {_THREE}"),
    "SMULHrr": Opcode("xxx", f"smulh {_THREE}"),
    "MOVID": Opcode("di", "movi {0}, #{1}"),
    "FMOVXDr": Opcode("dx", "fmov {0}, {1}"),
    "FMOVDXr": Opcode("xd", "fmov {0}, {1}"),
    "ORRv8i8": Opcode("ddd", "orr {0:8b}, {1:8b}, {2:8b}"),
    "UDOTv8i8": Opcode("dddd", "udot {0:2s}, {2:8b}, {3:8b}", tied=True),
    "SDOTv8i8": Opcode("dddd", "sdot {0:2s}, {2:8b}, {3:8b}", tied=True),
    "ADDPv2i32": Opcode("ddd", "addp {0:2s}, {1:2s}, {2:2s}"),
    "B": Opcode("l", "b {0}", ends_block=True),
    "Bcc": Opcode("il", "b.{0:condition} {1}", _READS_FLAGS, ends_block=True),
    "BRK": Opcode("i", "brk #{0}", ends_block=True),
    "RET_ReallyLR": Opcode("", ends_block=True, returns=True),
    "RET": Opcode("x", "ret", ends_block=True, returns=True),
}


def arithmetic_immediate(value: int) -> tuple[int, int] | None:
    """Twelve bits, and their shift."""
    for shift in (0, 12):
        if value >= 0 and value & ~(0xFFF << shift) == 0:
            return value >> shift, shift
    return None


def mask_of(code: int, size: int) -> int:
    """A logical immediate: a run of ones, rotated within an element, which is repeated."""
    element = 1 << (code >> 6 & 0x40 | ~code & 0x3F).bit_length() - 1
    run, rotation = (2 << code % element) - 1, code >> 6 & 0x3F
    rotated = (run >> rotation | run << element - rotation) % (1 << element)
    return rotated * ((1 << size) - 1) // ((1 << element) - 1)


@cache
def mask_codes(size: int) -> dict[int, int]:
    codes = [
        (element & 0x40) << 6 | rotation << 6 | -2 * element & 0x3F | length
        for element in (2, 4, 8, 16, 32, 64)
        if element <= size
        for rotation in range(element)
        for length in range(element - 1)
    ]
    return {mask_of(code, size): code for code in codes}
