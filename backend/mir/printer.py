"""Prints a machine function as LLVM dumps it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile

from backend.mir.model import Block, Function, Instruction, Label, Operand, Register, Symbol

_MARKS = ("internal", "undef", "dead", "killed", "early-clobber", "renamable")


def print_function(function: Function) -> str:
    lines = [
        f"# Machine code for function {function.name}: {', '.join(sorted(function.properties))}",
        *_tables(function),
    ]
    for block in function.blocks:
        lines += ["", *_block(block, function)]
    return "\n".join([*lines, "", f"# End machine code for function {function.name}.", ""])


def _tables(function: Function) -> Iterator[str]:
    if function.frame:
        yield "Frame Objects:"
    fixed = sum(symbol.startswith("%fixed") for symbol in function.frame)
    first = {"%fixed-stack": -fixed, "%stack": 0}
    indexes = {first[s.partition(".")[0]] + int(s.partition(".")[2]): s for s in function.frame}
    for index, symbol in sorted(indexes.items()):
        slot = function.frame[symbol]
        size = "variable sized" if slot.size is None else f"size={slot.size}"
        where = "" if slot.offset is None else f", at location [SP{slot.offset:+}]"
        yield f"  fi#{index}: {size}, align={slot.align}{', fixed' * (index < 0)}{where}"
    if function.jump_tables:
        yield "Jump Tables:"
    for symbol, numbers in function.jump_tables.items():
        yield f"{symbol}: {' '.join(f'%bb.{number}' for number in numbers)}"
    if function.constants:
        yield "Constant Pool:"
    for symbol, (value, align) in function.constants.items():
        yield f"  cp#{symbol.partition('.')[2]}: {value}, align={align}"


def _block(block: Block, function: Function) -> Iterator[str]:
    yield f"bb.{block.number}{'.' * bool(block.name)}{block.name}:"
    if block.successors:
        yield f"  successors: {', '.join(f'%bb.{number}' for number in block.successors)}"
    if block.live_ins:
        yield f"  liveins: {', '.join(block.live_ins)}"
    for instruction in block.instructions:
        yield f"  {print_instruction(instruction, function)}"


def print_instruction(instruction: Instruction, function: Function) -> str:
    defs = [*takewhile(_is_explicit_def, instruction.operands)]
    rest = instruction.operands[len(defs) :]
    left = ", ".join([_operand(operand, function).removeprefix("def ") for operand in defs])
    words = [
        f"{left} =" if defs else "",
        *sorted(instruction.flags),
        instruction.opcode,
        ", ".join([_operand(operand, function) for operand in rest]),
        f":: {instruction.memory}" if instruction.memory else "",
    ]
    return " ".join(filter(None, words))


def _is_explicit_def(operand: Operand) -> bool:
    return isinstance(operand, Register) and operand.is_def and "implicit" not in operand.flags


def _operand(operand: Operand, function: Function) -> str:
    if isinstance(operand, Register):
        return _register(operand, function)
    if isinstance(operand, int):
        return str(operand)
    if isinstance(operand, Label):
        return f"%bb.{operand.number}"
    return _symbol(operand, function) if isinstance(operand, Symbol) else operand.text


def _register(register: Register, function: Function) -> str:
    text = f"{register.name}.{register.sub}" if register.sub else register.name
    if register.name in function.classes:
        text += f":{function.classes[register.name]}"
    if register.tied is not None:
        text += f"(tied-def {register.tied})"
    if register.name in function.types:
        text += f"({function.types[register.name].text})"
    if not register.flags:
        return text
    role = "-".join([word for word in ("implicit", "def") if word in register.flags])
    return " ".join(filter(None, [role, *[m for m in _MARKS if m in register.flags], text]))


def _symbol(symbol: Symbol, function: Function) -> str:
    text = symbol.name
    if text[0] in "@&" and not re.fullmatch(r"[\w.$-]+", text[1:], re.ASCII):
        raw = text[1:].encode(errors="surrogateescape")
        escaped = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in raw)
        text = f'{text[0]}"{"".join(escaped)}"'
    elif text in function.frame and function.frame[text].name:
        text += f".{function.frame[text].name}"
    if symbol.offset:
        text += f" {'-' if symbol.offset < 0 else '+'} {abs(symbol.offset)}"
    return f"target-flags({', '.join(symbol.flags)}) {text}" if symbol.flags else text
