"""Parses one machine instruction. Most lines recur in the next snapshot, so they are cached."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from backend.errors import InputError, UnsupportedError
from backend.mir.model import Instruction, Label, LowLevelType, Operand, Register, Symbol, Word

_REGISTER = re.compile(
    r"((?:[a-z-]+ )*)(\$\w+|%(?!(?:bb|stack|const|subreg|ir)\.)\w+)(?:\.(\w+))?(?::(\w+))?"
    r"(?:\(tied-def (\d+)\))?(?:\(([^()]+)\))?"
)
_SYMBOL = re.compile(
    r"(?:target-flags\((.*?)\) )?"
    r'(?:([@&])(?:"(.*)"|([^\s"]+))|(%(?:stack|fixed-stack|const|jump-table)\.\d+)(?:\.(.+?))?'
    r"|(<mcsymbol .*>))(?: ([+-]) (\d+))?"
)
_LABEL = re.compile(r"(?:target-flags\(.*?\) )?%bb\.(\d+)(?:\..*)?")
_HEAD = re.compile(r"(?:([^=\"]*?) = )?((?:[a-z][a-z-]* )*)([A-Za-z]\w*)(?: (.*))?")
_TYPE = re.compile(r"(?:<(\d+) x )?([spif])(\d+)>?")
_PIECE = re.compile(r'"[^"]*"|[(<\[]|[)>\]]|,')
_COMMENT = re.compile(r'("[^"]*")|\s*/\*.*?\*/|\s*;.*')
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2})")
_ANNOTATIONS = ("debug-location ", "debug-instr-number ", "pcsections ", "mmra ")
_FLAGS = {"implicit-def": ("implicit", "def")}


class Line(NamedTuple):
    """An instruction, and what its text says about the things that it names."""

    instruction: Instruction
    classes: dict[str, str]
    types: dict[str, LowLevelType]
    allocas: dict[str, str]


@lru_cache(maxsize=1 << 14)
def parse_line(text: str) -> Line:
    if ";" in text or "/*" in text:
        text = _COMMENT.sub(lambda found: found[1] or "", text)
    code, _, memory = text.removesuffix(" {").partition(" :: ")
    head = _HEAD.fullmatch(code.rstrip())
    if head is None:
        raise InputError(f"not a machine instruction: {text}")
    defs, flags, opcode, rest = head.groups("")
    pieces = [f"def {piece}" for piece in _split(defs)]
    if opcode == "CFI_INSTRUCTION":
        pieces.append(rest)
    else:
        pieces += [piece for piece in _split(rest) if not piece.startswith(_ANNOTATIONS)]
    parsed = [_operand(piece) for piece in pieces]
    operands = tuple([piece.operand for piece in parsed])
    return Line(
        Instruction(opcode, operands, frozenset(flags.split()), memory),
        {piece.name: piece.register_class for piece in parsed if piece.register_class},
        {piece.name: piece.type for piece in parsed if piece.type},
        {piece.name: piece.alloca for piece in parsed if piece.alloca},
    )


def _split(text: str) -> list[str]:
    """Cut at the commas outside all brackets and quotes."""
    pieces, depth, start = [], 0, 0
    for found in _PIECE.finditer(text):
        mark = found[0]
        if mark == "," and depth == 0:
            pieces.append(text[start : found.start()].strip())
            start = found.end()
        depth += (mark in "(<[") - (mark in ")>]")
    return [*pieces, text[start:].strip()] if text else []


class _Piece(NamedTuple):
    operand: Operand
    name: str = ""
    register_class: str = ""
    type: LowLevelType | None = None
    alloca: str = ""


@lru_cache(maxsize=1 << 13)
def _operand(text: str) -> _Piece:
    if text.removeprefix("-").isdecimal():
        return _Piece(int(text))
    if found := _REGISTER.fullmatch(text):
        words, name, sub, register_class, tied, type_ = found.groups("")
        flags = frozenset(flag for word in words.split() for flag in _FLAGS.get(word, (word,)))
        register = Register(name, sub, flags, int(tied) if tied else None)
        return _Piece(register, name, register_class, parse_type(type_) if type_ else None)
    if found := _LABEL.fullmatch(text):
        return _Piece(Label(int(found[1])))
    if found := _SYMBOL.fullmatch(text):
        words, sigil, quoted, plain, local, alloca, label, sign, offset = found.groups("")
        name = local or label or sigil + (plain or unescape(quoted))
        symbol = Symbol(name, int(sign + offset or 0), tuple(re.findall(r"[^, ]+", words)))
        return _Piece(symbol, name, alloca=alloca)
    return _Piece(Word(text))


def unescape(name: str) -> str:
    raw = _ESCAPE.sub(lambda found: bytes([int(found[1], 16)]), name.encode())
    return raw.decode(errors="surrogateescape")


def parse_type(text: str) -> LowLevelType:
    found = _TYPE.fullmatch(text)
    if found is None:
        raise UnsupportedError(f"the machine type {text}")
    return LowLevelType(int(found[1] or 1), 64 if found[2] == "p" else int(found[3]), text)
