"""Which operands each opcode takes, and the type that it gives."""

from __future__ import annotations

from collections.abc import Callable

from backend.ir.intrinsics import fits_intrinsic
from backend.ir.model import Aggregate, Constant, Filler, Instruction, Signature, Value
from backend.ir.types import (
    I1,
    I32,
    VOID,
    ArrayType,
    FloatType,
    IntType,
    OtherType,
    PointerType,
    StructType,
    Type,
    VectorType,
    member_at,
    scalar_of,
    with_lanes_of,
)
from backend.ir.vocabulary import FLAGS, FLOAT_OPERATIONS, INTEGER_OPERATIONS, PREDICATES

Rule = Callable[[Instruction], bool]


def result_type(node: Instruction) -> Type:
    """The type that follows from the operands, or void where they make no sense."""
    types = [operand.type for operand in node.operands]
    match node.opcode, types:
        case "getelementptr", [base, *indices]:
            for index in indices:
                if isinstance(index, VectorType):
                    return VectorType(index.count, scalar_of(base))
            return base
        case "select", [_, chosen, _]:
            return chosen
        case "icmp" | "fcmp", [compared, _]:
            return with_lanes_of(compared, I1)
        case "extractelement", [VectorType(element=element), _]:
            return element
        case "shufflevector", [VectorType(element=element), _, VectorType(count=count)]:
            return VectorType(count, element)
        case "extractvalue", [whole]:
            return _member(whole, node.indices)
    return types[0]


def _member(whole: Type, path: tuple[int, ...]) -> Type:
    for index in path:
        whole = VOID if isinstance(whole, VectorType) else member_at(whole, index) or VOID
    return whole if path else VOID


def field_number(index: Value) -> int | None:
    """The field that a `getelementptr` index selects: a constant, or the same one in each lane."""
    if isinstance(index, Aggregate) and len(set(index.members)) == 1:
        return field_number(index.members[0])
    if isinstance(index, Filler) and index.word == "zeroinitializer":
        return 0
    return index.value if isinstance(index, Constant) else None


def _lanes(type_: Type) -> int:
    return type_.count if isinstance(type_, VectorType) else 0


def _arithmetic(kind: type, arity: int) -> Rule:
    def rule(node: Instruction) -> bool:
        type_, operands = node.type, node.operands
        return (
            len(operands) == arity
            and (operands[0].type is type_ or operands[0].type == type_)
            and (operands[-1].type is type_ or operands[-1].type == type_)
            and (type(type_) is kind or type(scalar_of(type_)) is kind)
        )

    return rule


def _cast(source_kind: type, target_kind: type, growth: int = 0) -> Rule:
    def rule(node: Instruction) -> bool:
        if len(node.operands) != 1:
            return False
        source, target = node.operands[0].type, node.type
        if type(source) is VectorType and type(target) is VectorType:
            if source.count != target.count:
                return False
            source, target = source.element, target.element
        if type(source) is not source_kind or type(target) is not target_kind:
            return False
        return not growth or (_width(target) - _width(source)) * growth > 0

    return rule


def _width(type_: Type) -> int:
    if type(type_) is IntType or type(type_) is FloatType:
        return type_.width
    return type_.count * _width(type_.element) if isinstance(type_, VectorType) else 0


def _bitcast(node: Instruction) -> bool:
    source, target = node.operands[0].type, node.type
    if isinstance(scalar_of(source), PointerType):
        lanes = (_lanes(source) or 1, _lanes(target) or 1)
        return scalar_of(source) == scalar_of(target) and lanes[0] == lanes[1]
    special = isinstance(source, OtherType) or isinstance(target, OtherType)
    return len(node.operands) == 1 and (special or _width(source) == _width(target) != 0)


def _compare(node: Instruction) -> bool:
    kinds = (FloatType,) if node.opcode == "fcmp" else (IntType, PointerType)
    return (
        len(node.operands) == 2
        and node.operands[0].type == node.operands[1].type
        and isinstance(scalar_of(node.operands[0].type), kinds)
        and node.type == with_lanes_of(node.operands[0].type, I1)
        and node.predicate in PREDICATES[node.opcode]
    )


def _getelementptr(node: Instruction) -> bool:
    base, *indices = node.operands
    if type(scalar_of(base.type)) is not PointerType or node.type != result_type(node):
        return False
    for operand in node.operands:
        if type(operand.type) is VectorType and operand.type.count != _lanes(node.type):
            return False
    integers = all(type(scalar_of(index.type)) is IntType for index in indices)
    return integers and indexed_type(node.element, indices[1:]) is not None


def indexed_type(indexed: Type | None, path: list[Value]) -> Type | None:
    """Where the indices of a `getelementptr`, less the first, lead."""
    for index in path:
        if isinstance(indexed, StructType):
            number = field_number(index)
            valid = number is not None and scalar_of(index.type) == I32
            indexed = member_at(indexed, number or 0) if valid else None
        else:
            indexed = indexed.element if isinstance(indexed, ArrayType | VectorType) else None
    return indexed


def _shuffle(node: Instruction) -> bool:
    match node.operands:
        case [left, right, Aggregate() | Filler() as mask] if left.type == right.type:
            lanes = mask.members if isinstance(mask, Aggregate) else ()
            bound = 2 * _lanes(left.type)
            return (
                isinstance(mask.type, VectorType)
                and mask.type.element == I32
                and bound > 0
                and node.type == result_type(node)
                and all(
                    isinstance(lane, Filler) or (isinstance(lane, Constant) and lane.value < bound)
                    for lane in lanes
                )
            )
    return False


def _switch(node: Instruction) -> bool:
    value, *cases = node.operands
    return (
        isinstance(value.type, IntType)
        and all(isinstance(case, Constant) and case.type == value.type for case in cases)
        and len(set(cases)) == len(cases) == len(node.blocks) - 1
    )


def _call(node: Instruction) -> bool:
    *passed, callee = node.operands
    if isinstance(callee, Signature) and callee.name.startswith("llvm."):
        types = [value.type for value in passed]
        declared = [argument.type for argument in callee.arguments]
        return (
            node.type == callee.result
            and declared == (types[: len(declared)] if callee.variadic else types)
            and fits_intrinsic(callee.name, node.type, passed)
        )
    return isinstance(callee.type, PointerType)


def _by_shape(node: Instruction) -> bool:
    """The opcodes whose rule is one pattern over the operands' types."""
    match node.opcode, [operand.type for operand in node.operands]:
        case "load", [PointerType()]:
            return node.type != VOID
        case "store", [_, PointerType()]:
            return True
        case "br", [] | [IntType(width=1)]:
            return len(node.blocks) == len(node.operands) + 1
        case "select", [condition, first, second]:
            return first == second == node.type and condition in (I1, with_lanes_of(first, I1))
        case "phi", incoming:
            return incoming == [node.type] * len(node.blocks)
        case "freeze", [frozen]:
            return frozen == node.type != VOID
        case "alloca", [] | [IntType()]:
            return node.element is not None and isinstance(node.type, PointerType)
        case "extractelement", [VectorType(element=element), IntType()]:
            return node.type == element
        case "insertelement", [VectorType() as vector, lane, IntType()]:
            return node.type == vector and lane == vector.element
        case "extractvalue", [whole]:
            return node.type == _member(whole, node.indices) != VOID
        case "insertvalue", [whole, part]:
            return node.type == whole and part == _member(whole, node.indices) != VOID
        case ("indirectbr", [PointerType()]) | ("unreachable", []):
            return True
    return False


RULES: dict[str, Rule] = {
    **dict.fromkeys(FLAGS, _by_shape),
    **dict.fromkeys(INTEGER_OPERATIONS, _arithmetic(IntType, 2)),
    **dict.fromkeys(FLOAT_OPERATIONS, _arithmetic(FloatType, 2)),
    **dict.fromkeys(PREDICATES, _compare),
    **dict.fromkeys(["zext", "sext"], _cast(IntType, IntType, +1)),
    **dict.fromkeys(["fptoui", "fptosi"], _cast(FloatType, IntType)),
    **dict.fromkeys(["uitofp", "sitofp"], _cast(IntType, FloatType)),
    **dict.fromkeys(["ptrtoint", "ptrtoaddr"], _cast(PointerType, IntType)),
    "fneg": _arithmetic(FloatType, 1),
    "trunc": _cast(IntType, IntType, -1),
    "fptrunc": _cast(FloatType, FloatType, -1),
    "fpext": _cast(FloatType, FloatType, +1),
    "inttoptr": _cast(IntType, PointerType),
    "addrspacecast": _cast(PointerType, PointerType),
    "bitcast": _bitcast,
    "getelementptr": _getelementptr,
    "shufflevector": _shuffle,
    "switch": _switch,
    "call": _call,
    "ret": lambda node: len(node.operands) <= 1,
}


def type_error(node: Instruction) -> str:
    """What is wrong with an instruction's operands, or nothing."""
    if RULES[node.opcode](node):
        return ""
    name, operands = node.opcode, node.operands
    if name == "call" and isinstance(operands[-1], Signature):
        name, operands = f"call of @{operands[-1].name}", operands[:-1]
    types = ", ".join(str(operand.type) for operand in operands)
    gives = "" if node.type == VOID else f" to give {node.type}"
    return f"invalid operands for {name}: ({types}){gives}"
