"""The instructions that compute values. A vector becomes its lanes, and so does a struct."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce

from backend.builtin.legalize import intrinsics
from backend.builtin.legalize.graph import Graph
from backend.builtin.legalize.integers import Int, constant, register_size, regroup, to_signed
from backend.errors import UnsupportedError
from backend.ir import model as ir
from backend.ir.intrinsics import family
from backend.ir.types import (
    I8,
    PTR,
    ArrayType,
    IntType,
    StructType,
    Type,
    VectorType,
    scalar_of,
)
from backend.ir.vocabulary import INTEGER_OPERATIONS

MOST_LANES = 64
_ONE_IN_EACH_BYTE = 0x0101_0101_0101_0101


def lane_widths(type_: Type) -> list[int]:
    if isinstance(type_, IntType) and type_.width <= 64:
        return [type_.width]
    if type_ == PTR:
        return [64]
    if isinstance(type_, VectorType) and type_.count <= MOST_LANES:
        return lane_widths(type_.element) * type_.count
    if isinstance(type_, StructType) and all(isinstance(f, IntType) for f in type_.fields):
        return [width for field in type_.fields for width in lane_widths(field)]
    raise UnsupportedError(f"generating code for a value of type {type_}")


def _pieces(bits: int) -> list[int]:
    """The widths of the accesses that cover that many bits of memory."""
    words, rest = divmod(-(-bits // 8) * 8, 64)
    return [64] * words + [width for width in (32, 16, 8) if rest & width]


class Values:
    def __init__(self, function: ir.Function, graph: Graph, has_dot_product: bool) -> None:
        self.layout = function.layout
        self.graph = graph
        self.has_dot_product = has_dot_product
        self.parts: dict[ir.Value, list[Int]] = {}
        """The bits of each value, cut as they came: a loaded vector stays packed until needed."""
        self.users: dict[ir.Instruction, list[tuple[ir.Instruction, ir.Block]]] = {}
        for block in function.blocks:
            for user in block.instructions:
                for operand in user.operands:
                    if isinstance(operand, ir.Instruction) and operand.opcode == "load":
                        self.users.setdefault(operand, []).append((user, block))

    def bits(self, value: ir.Value) -> list[Int]:
        match value:
            case ir.Instruction() | ir.Argument() if value in self.parts:
                return self.parts[value]
            case ir.Constant():
                return [constant(self.graph, value.value, *lane_widths(value.type))]
            case ir.Filler():
                return [constant(self.graph, 0, width) for width in lane_widths(value.type)]
            case ir.Aggregate():
                return [part for member in value.members for part in self.bits(member)]
        raise UnsupportedError("generating code for a global or a constant expression")

    def lanes(self, value: ir.Value) -> list[Int]:
        parts, widths = self.bits(value), lane_widths(value.type)
        return parts if [part.width for part in parts] == widths else regroup(parts, widths)

    def scalar(self, value: ir.Value) -> Int:
        if isinstance(value.type, VectorType):
            raise UnsupportedError("generating code for a vector of addresses")
        return self.lanes(value)[0]

    def define(self, instruction: ir.Instruction, block: ir.Block) -> None:
        if instruction in self.parts:
            return
        if "atomic" in instruction.flags:
            raise UnsupportedError("generating code for an atomic access")
        if instruction.opcode == "load":
            self._load(instruction, block)
        elif rule := _RULES.get(instruction.opcode):
            self.parts[instruction] = rule(self, instruction)
        else:
            raise UnsupportedError(f"generating code for `{instruction.opcode}`")

    def _lanewise(self, operation: Callable[..., Int], operands: list[ir.Value]) -> list[Int]:
        """A scalar operand serves every lane."""
        columns = [self.lanes(operand) for operand in operands]
        count = max(map(len, columns))
        rows = zip(*[column * (count // len(column)) for column in columns], strict=True)
        return [operation(*row) for row in rows]

    def _binary(self, at: ir.Instruction) -> list[Int]:
        return self._lanewise(lambda x, y: x.binary(at.opcode, y), at.operands)

    def _compare(self, at: ir.Instruction) -> list[Int]:
        return self._lanewise(lambda x, y: x.compare(at.predicate, y), at.operands)

    def _select(self, at: ir.Instruction) -> list[Int]:
        return self._lanewise(Int.choose, at.operands)

    def _resize(self, at: ir.Instruction) -> list[Int]:
        width = lane_widths(at.type)[0]
        return [lane.extend(width, at.opcode == "sext") for lane in self.lanes(at.operands[0])]

    def _same_bits(self, at: ir.Instruction) -> list[Int]:
        """Also a `freeze`, since a register never holds poison."""
        if isinstance(at.type, VectorType):
            return self.bits(at.operands[0])
        return regroup(self.bits(at.operands[0]), lane_widths(at.type))

    def _address(self, at: ir.Instruction) -> list[Int]:
        address, offset = self.scalar(at.operands[0]), 0
        assert at.element is not None
        indexed: Type = ArrayType(0, at.element)
        for index in at.operands[1:]:
            if isinstance(indexed, StructType):
                field = self.scalar(index).node.number
                offset += self.layout.field_offsets(indexed)[field]
                indexed = indexed.fields[field]
                continue
            assert isinstance(indexed, ArrayType | VectorType)
            indexed = indexed.element
            stride = self.layout.alloc_size(indexed)
            if isinstance(index, ir.Constant):
                offset += to_signed(index.value, *lane_widths(index.type)) * stride
            else:
                address += self.scalar(index).sext(64) * stride
        return [address + offset]

    def _accesses(self, pointer: ir.Value, type_: Type) -> list[tuple[Int, int]]:
        if isinstance(type_, StructType):
            raise UnsupportedError("generating code for a struct in memory")
        base, widths = self.scalar(pointer), _pieces(sum(lane_widths(type_)))
        return [(base + sum(widths[:n]) // 8, width) for n, width in enumerate(widths)]

    def _load(self, load: ir.Instruction, block: ir.Block) -> None:
        extension = self._sole_sign_extension(load, block)
        parts = []
        for address, width in self._accesses(load.operands[0], load.type):
            result = lane_widths(extension.type)[0] if extension else width
            op = "sload" if extension else "load"
            node = self.graph.append(op, register_size(result), (address.node,), width)
            node.volatile = "volatile" in load.flags
            parts.append(Int(self.graph, node, result))
        widths = lane_widths((extension or load).type)
        stays_packed = len(widths) > 1 and sum(widths) % 8 == 0
        self.parts[extension or load] = parts if stays_packed else regroup(parts, widths)

    def _sole_sign_extension(self, load: ir.Instruction, block: ir.Block) -> ir.Instruction | None:
        """The `sext` that the load can do itself. Every other load zero-extends."""
        match self.users.get(load), load.type:
            case [(user, place)], IntType(8 | 16 | 32) if user.opcode == "sext" and place is block:
                return user
        return None

    def _store(self, store: ir.Instruction) -> list[Int]:
        value, pointer = store.operands
        accesses = self._accesses(pointer, value.type)
        pieces = regroup(self.bits(value), [width for _, width in accesses])
        for (address, width), piece in zip(accesses, pieces, strict=True):
            self.graph.append("store", 0, (address.node, piece.node), width)
        return []

    def _extract_element(self, at: ir.Instruction) -> list[Int]:
        lanes, index = self.lanes(at.operands[0]), self.scalar(at.operands[1]).zext(64)
        if index.node.constant is not None:
            return [lanes[index.node.number % len(lanes)]]
        found = lanes[0]
        for position, lane in enumerate(lanes[1:], 1):
            found = index.compare("eq", position).choose(lane, found)
        return [found]

    def _insert_element(self, at: ir.Instruction) -> list[Int]:
        lanes, new = self.lanes(at.operands[0]), self.scalar(at.operands[1])
        index = self.scalar(at.operands[2]).zext(64)
        if index.node.constant is not None:
            return [new if n == index.node.number else lane for n, lane in enumerate(lanes)]
        return [index.compare("eq", n).choose(new, lane) for n, lane in enumerate(lanes)]

    def _shuffle(self, at: ir.Instruction) -> list[Int]:
        lanes = self.lanes(at.operands[0]) + self.lanes(at.operands[1])
        return [lanes[index.node.number] for index in self.lanes(at.operands[2])]

    def _extract_value(self, at: ir.Instruction) -> list[Int]:
        return [self.lanes(at.operands[0])[at.indices[0]]]

    def _insert_value(self, at: ir.Instruction) -> list[Int]:
        fields, new = self.lanes(at.operands[0]), self.scalar(at.operands[1])
        return [new if n == at.indices[0] else field for n, field in enumerate(fields)]

    def _call(self, call: ir.Instruction) -> list[Int]:
        *arguments, callee = call.operands
        if not isinstance(callee, ir.Signature) or not callee.name.startswith("llvm."):
            raise UnsupportedError("generating code for a call")
        name = family(callee.name)
        if name in intrinsics.LANEWISE:
            width = lane_widths(call.type)[0]
            lanes = self._lanewise(intrinsics.LANEWISE[name], arguments)
            return [lane.sext(width) for lane in lanes]
        if name in intrinsics.WITH_OVERFLOW and len(lane_widths(call.type)) == 2:
            op, overflows = intrinsics.WITH_OVERFLOW[name]
            x, y = map(self.scalar, arguments)
            return [x.binary(op, y), overflows(x, y)]
        if name == "vector.reduce.add" and (product := self._dot_product(arguments[0])):
            return [product]
        if name.startswith("vector.reduce."):
            step = partial(intrinsics.combine, name.removeprefix("vector.reduce."))
            return [reduce(step, self.lanes(arguments[0]))]
        if name == "assume":
            return []
        raise UnsupportedError(f"generating code for @{callee.name}")

    def _dot_product(self, terms: ir.Value) -> Int | None:
        """The sum of `ext(a) * ext(b)` over bytes, or of `ext(a)` alone, eight at a time."""
        if not (self.has_dot_product and isinstance(terms, ir.Instruction)):
            return None
        kinds, vectors = set(), []
        for factor in terms.operands if terms.opcode == "mul" else [terms]:
            match factor:
                case ir.Instruction("zext" | "sext", VectorType(count, IntType(32)), [narrow]):
                    kinds.add(factor.opcode)
                    vectors.append(narrow)
                case _:
                    return None
        if len(kinds) > 1 or any(scalar_of(vector.type) != I8 for vector in vectors):
            return None
        words = [regroup(self.bits(vector), [64] * -(-count // 8)) for vector in vectors]
        if len(words) == 1:
            words.append([constant(self.graph, _ONE_IN_EACH_BYTE, 64)] * len(words[0]))
        operands = tuple(word.node for pair in zip(*words, strict=True) for word in pair)
        sums = self.graph.pure("udot" if "zext" in kinds else "sdot", 64, operands)
        return Int(self.graph, sums, 64).trunc(32)


_RULES: dict[str, Callable[[Values, ir.Instruction], list[Int]]] = {
    **dict.fromkeys(INTEGER_OPERATIONS, Values._binary),
    **dict.fromkeys(("trunc", "zext", "sext", "ptrtoint", "inttoptr"), Values._resize),
    **dict.fromkeys(("bitcast", "freeze"), Values._same_bits),
    "icmp": Values._compare,
    "select": Values._select,
    "getelementptr": Values._address,
    "store": Values._store,
    "extractelement": Values._extract_element,
    "insertelement": Values._insert_element,
    "shufflevector": Values._shuffle,
    "extractvalue": Values._extract_value,
    "insertvalue": Values._insert_value,
    "call": Values._call,
}
