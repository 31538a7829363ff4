"""The x86-64 opcodes that the code generator emits, in AT&T syntax."""

from collections.abc import Iterator

from backend.builtin.machines.model import GENERIC, REGISTER_KINDS, Opcode, reads, writes

CONDITIONS = "o no b ae e ne be a s ns p np l ge le g".split()
ACCUMULATOR = {32: "$eax", 64: "$rax"}
UPPER_HALF = {32: "$edx", 64: "$rdx"}
"""The other register of a multiplication or a division."""
WITH_IMMEDIATE = {32: "32ri", 64: "64ri32"}
_SUFFIXES = {8: "b", 16: "w", 32: "l", 64: "q"}
_SETS_FLAGS, _READS_FLAGS = writes("$eflags"), reads("$eflags")
_ADDRESS = "ainin"
"""Base, scale, index, displacement and segment."""


def _moves(size: int) -> Iterator[tuple[str, Opcode]]:
    r, s = REGISTER_KINDS[size], _SUFFIXES[size]
    yield f"MOV{size}rr", Opcode(r * 2, f"mov{s} {{1}}, {{0}}")
    yield f"MOV{size}rm", Opcode(r + _ADDRESS, f"mov{s} {{1:address}}, {{0}}")
    yield f"MOV{size}mr", Opcode(_ADDRESS + r, f"mov{s} {{5}}, {{0:address}}")


def _extensions(sign: str, size: int, bits: int) -> Iterator[tuple[str, Opcode]]:
    r, word = REGISTER_KINDS[size], f"mov{sign.lower()}{_SUFFIXES[bits]}{_SUFFIXES[size]}"
    yield f"MOV{sign}X{size}rr{bits}", Opcode(r + REGISTER_KINDS[bits], f"{word} {{1}}, {{0}}")
    yield f"MOV{sign}X{size}rm{bits}", Opcode(r + _ADDRESS, f"{word} {{1:address}}, {{0}}")


def _arithmetic(size: int) -> Iterator[tuple[str, Opcode]]:
    r, s, ri = REGISTER_KINDS[size], _SUFFIXES[size], WITH_IMMEDIATE[size]

    def in_place(name: str, kind: str) -> Opcode:
        return Opcode(r + r + kind, f"{name.lower()}{s} {{2}}, {{0}}", _SETS_FLAGS, tied=True)

    for name in ("ADD", "SUB", "AND", "OR", "XOR"):
        yield f"{name}{size}rr", in_place(name, r)
        yield f"{name}{ri}", in_place(name, "i")
    yield f"IMUL{size}rr", in_place("IMUL", r)
    for name in ("SHL", "SHR", "SAR"):
        yield f"{name}{size}ri", in_place(name, "i")
        syntax, implicit = f"{name.lower()}{s} %cl, {{0}}", _SETS_FLAGS + reads("$cl")
        yield f"{name}{size}rCL", Opcode(r + r, syntax, implicit, tied=True)
    yield f"CMP{size}rr", Opcode(r + r, f"cmp{s} {{1}}, {{0}}", _SETS_FLAGS)
    yield f"CMP{ri}", Opcode(r + "i", f"cmp{s} {{1}}, {{0}}", _SETS_FLAGS)
    syntax = f"cmov{{3:condition}}{s} {{2}}, {{0}}"
    yield f"CMOV{size}rr", Opcode(r * 3 + "i", syntax, _READS_FLAGS, tied=True)
    pair = ACCUMULATOR[size], UPPER_HALF[size]
    for name, inputs in (("DIV", pair), ("IDIV", pair), ("MUL", pair[:1]), ("IMUL", pair[:1])):
        implicit = writes(*pair) + _SETS_FLAGS + reads(*inputs)
        yield f"{name}{size}r", Opcode(r, f"{name.lower()}{s} {{0}}", implicit)


_EXTENSIONS = [
    *[("S", size, bits) for size in (32, 64) for bits in _SUFFIXES if bits < size],
    *[("Z", 32, bits) for bits in (8, 16)],
]

OPCODES = {
    **GENERIC,
    **dict(entry for size in _SUFFIXES for entry in _moves(size)),
    **dict(entry for extension in _EXTENSIONS for entry in _extensions(*extension)),
    **dict(entry for size in (32, 64) for entry in _arithmetic(size)),
    "MOV32r0": Opcode("w", implicit=_SETS_FLAGS),
    "MOV32ri": Opcode("wi", "movl {1}, {0}"),
    "MOV64ri32": Opcode("xi", "movq {1}, {0}"),
    "MOV64ri": Opcode("xi", "movabsq {1}, {0}"),
    "LEA64_32r": Opcode("w" + _ADDRESS, "leal {1:address}, {0}"),
    "LEA64r": Opcode("x" + _ADDRESS, "leaq {1:address}, {0}"),
    "CDQ": Opcode("", "cltd", writes("$eax", "$edx") + reads("$eax")),
    "CQO": Opcode("", "cqto", writes("$rax", "$rdx") + reads("$rax")),
    "SETCCr": Opcode("bi", "set{1:condition} {0}", _READS_FLAGS),
    "JMP_1": Opcode("l", "jmp {0}", ends_block=True),
    "JCC_1": Opcode("li", "j{1:condition} {0}", _READS_FLAGS, ends_block=True),
    "TRAP": Opcode("", "ud2", ends_block=True),
    "RET": Opcode("i*", ends_block=True, returns=True),
    "RET64": Opcode("*", "retq", ends_block=True, returns=True),
}
