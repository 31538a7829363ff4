"""Parses a machine function, as `llc` dumps it or as one YAML document of a .mir file."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from backend.errors import InputError
from backend.mir.lines import parse_line
from backend.mir.model import Block, FrameObject, Function, Label, PoolConstant
from backend.targets import Target

DUMP_HEADER = re.compile(r"^# Machine code for function (.*): ?(.*)$", re.M)
YAML_NAME = re.compile(r"""^name: +(['"]?)(.*?)\1 *$""", re.M)

_BLOCK = re.compile(r'bb\.(\d+)(?:\.("[^"]*"|[^\s:]*))?(?: \(.*\))?:(?:\s*;.*)?')
_FIRST_BLOCK = re.compile(r"^(?:\d+B)?\s*bb\.\d", re.M)
_BLOCK_NUMBER = re.compile(r"%bb\.(\d+)")
_FRAME_OBJECT = re.compile(
    r"^ +fi#(-?\d+): (?:id=\d+ )?(?:dead|(?:size=(\d+)|variable sized), align=(\d+)"
    r"(?:, fixed)?(?:, at location \[(SP(?:[-+]\d+)?)\])?)",
    re.M,
)
_CONSTANT = re.compile(r"^ +cp#(\d+): (.*), align=(\d+)$", re.M)
SIZES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "i128": 16, "float": 4, "double": 8}
"""Of the scalars that a pool constant is made of."""
_USUAL_ALIGNMENT = 16
_FLOATS = {4: "float", 8: "double"}
_JUMP_TABLE = re.compile(r"(%jump-table\.\d+):((?: +%bb\.\d+)*)")
_YAML_BODY = re.compile(r"^body: *\|.*\n((?:(?![A-Za-z]+:).*\n?)*+)", re.M)
"""It ends at the next key, if there is one."""


def parse_function(text: str, target: Target, origin: str = "<text>", line: int = 1) -> Function:
    """`line` is where the text starts in `origin`."""
    if header := DUMP_HEADER.search(text):
        first = _FIRST_BLOCK.search(text)
        start, end = first.start() if first else len(text), len(text)
        function = Function(header[1], target, properties=set(re.findall(r"\w+", header[2])))
        _read_dump_tables(text[:start], function)
    elif body := _YAML_BODY.search(text):
        start, end = body.span(1)
        function = _read_yaml_tables(text[: body.start()] + text[end:], target, f"{origin}:{line}")
    else:
        raise InputError(f"{origin}:{line}: not a machine function: it has no body")
    _read_body(text[start:end], function, origin, line + text.count("\n", 0, start))
    if not header:
        _infer_successors(function)
    numbers = {block.number for block in function.blocks}
    for block in function.blocks:
        if missing := set(block.successors) - numbers:
            raise InputError(f"{origin}:{line}: there is no block %bb.{min(missing)}")
    return function


def _read_dump_tables(text: str, function: Function) -> None:
    objects = _FRAME_OBJECT.findall(text)
    for position, (index, size, align, location) in enumerate(objects):
        if align:
            name = f"%fixed-stack.{position}" if index[0] == "-" else f"%stack.{index}"
            # LLVM takes the offset -1 for none, and does not print it.
            offset = int(location.removeprefix("SP") or 0) if location else -1
            function.frame[name] = FrameObject(int(size) if size else None, int(align), offset)
    for number, value, align in _CONSTANT.findall(text):
        function.constants[f"%const.{number}"] = PoolConstant(_typed(value, int(align)), int(align))
    function.jump_tables = {name: _numbers(row) for name, row in _JUMP_TABLE.findall(text)}


def _typed(constant: str, size: int) -> str:
    """A dump leaves out the type of a pool constant, but aligns it to its size."""
    if re.fullmatch(r"-?\d+", constant):
        return f"i{8 * size} {constant}"
    if re.fullmatch(r"0x[0-9A-F]+|-?\d\.\d+e.\d+", constant) and size in _FLOATS:
        return f"{_FLOATS[size]} {constant}"
    repeated = re.fullmatch(r"splat \((\w+) .*|zeroinitializer|undef|poison", constant)
    if repeated and (lane := repeated[1] or "i8") in SIZES:
        return f"<{size // SIZES[lane]} x {lane}> {constant}"
    return constant


def _read_yaml_tables(text: str, target: Target, position: str) -> Function:
    import yaml

    try:
        return _function_of(yaml.load(text, yaml.BaseLoader), target)
    except (yaml.YAMLError, KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{position}: the machine function's header is damaged: {error}") from None


def _function_of(header: dict[str, Any], target: Target) -> Function:
    function = Function(header["name"], target)
    function.classes = {f"%{row['id']}": row["class"] for row in header.get("registers") or ()}
    for key, prefix in (("fixedStack", "%fixed-stack"), ("stack", "%stack")):
        for row in header.get(key) or ():
            function.frame[f"{prefix}.{row['id']}"] = FrameObject(
                None if row.get("type") == "variable-sized" else int(row.get("size", 0)),
                int(row.get("alignment", 1)),
                int(row.get("offset", 0)) + target.convention.stack_start,
                row.get("name", ""),
            )
    for row in header.get("constants") or ():
        constant = PoolConstant(row["value"], int(row.get("alignment", _USUAL_ALIGNMENT)))
        function.constants[f"%const.{row['id']}"] = constant
    for row in (header.get("jumpTable") or {}).get("entries", ()):
        function.jump_tables[f"%jump-table.{row['id']}"] = _numbers(" ".join(row["blocks"]))
    return function


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, _BLOCK_NUMBER.findall(text)))


def _read_body(text: str, function: Function, origin: str, first_line: int) -> None:
    for number, raw in enumerate(text.split("\n"), first_line):
        # While slot indexes exist, a line starts with one.
        line = (raw.partition("\t")[2] if raw[:1].isdigit() else raw).strip()
        if not line or line[0] in ";#}" or line == "...":
            continue
        try:
            _read_line(line, function)
        except InputError as error:
            raise InputError(f"{origin}:{number}: {error}") from None


def _read_line(line: str, function: Function) -> None:
    if line.startswith("bb.") and (found := _BLOCK.fullmatch(line)):
        function.blocks.append(Block(int(found[1]), name=found[2] or ""))
        return
    if not function.blocks:
        raise InputError("an instruction comes before the first block")
    block = function.blocks[-1]
    if line.startswith("successors:"):
        block.successors += _numbers(line.partition(";")[0])
    elif line.startswith("liveins:"):
        block.live_ins += re.findall(r"\$\w+", line)
    else:
        instruction, classes, types, allocas = parse_line(line)
        block.instructions.append(instruction)
        function.classes.update(classes)
        function.types.update(types)
        for symbol, name in allocas.items():
            if symbol in function.frame:
                function.frame[symbol] = replace(function.frame[symbol], name=name)


def _infer_successors(function: Function) -> None:
    """A .mir file may leave them out. Adding the next block is harmless after a jump."""
    for block, following in zip_longest(function.blocks, function.blocks[1:]):
        if not block.successors:
            branches = [each for each in block.instructions if not each.opcode.endswith("PHI")]
            labels = [o for each in branches for o in each.operands if isinstance(o, Label)]
            numbers = [place.number for place in (*labels, following) if place]
            block.successors = list(dict.fromkeys(numbers))
