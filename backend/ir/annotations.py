"""Which types the attributes and the metadata that constrain a value may go with."""

from __future__ import annotations

from backend.ir.model import Attributes, Constant, Instruction, Signature
from backend.ir.types import I64, VOID, IntType, PointerType, Type, scalar_of

_KINDS = {
    **dict.fromkeys(["signext", "zeroext", "range"], IntType),
    **dict.fromkeys(
        ["align", "nonnull", "dereferenceable", "dereferenceable_or_null"], PointerType
    ),
    **dict.fromkeys(["noalias", "nocapture", "captures", "byval", "initializes"], PointerType),
}
_WITH_A_SIZE = ("align", "dereferenceable", "dereferenceable_or_null")


def _attribute_error(attributes: Attributes, type_: Type) -> str:
    for name in attributes:
        if name in _KINDS:
            lane, argument = scalar_of(type_), str(attributes[name])
            if not isinstance(lane, _KINDS[name]):
                return f"{name} does not apply to {type_}"
            if name == "range" and not argument.startswith(f"{lane} "):
                return f"range({argument}) does not apply to {type_}"
    return ""


def signature_error(signature: Signature) -> str:
    for argument in signature.arguments:
        if cause := _attribute_error(argument.attributes, argument.type):
            return cause
    if signature.result is VOID and "noundef" in signature.result_attributes:
        return "noundef does not apply to void"
    return _attribute_error(signature.result_attributes, signature.result)


def annotation_error(node: Instruction) -> str:
    """What is wrong with an instruction's attributes or metadata, or nothing."""
    for kind, attached in node.metadata.items():
        types = [item.type if isinstance(item, Constant) else None for item in attached.items]
        lane = scalar_of(node.type)
        if kind == "range":
            if not (isinstance(lane, IntType) and set(types) == {lane} and len(types) % 2 == 0):
                return f"!range needs pairs of integers of type {lane}"
        elif kind in _WITH_A_SIZE and (types != [I64] or not isinstance(lane, PointerType)):
            return f"!{kind} goes with a pointer, and needs one i64"
    if node.site is None:
        return ""
    callee = node.operands[-1]
    causes = [
        *map(_attribute_error, node.site.argument_attributes, (v.type for v in node.operands)),
        _attribute_error(node.site.result_attributes, node.type),
        signature_error(callee) if isinstance(callee, Signature) else "",
    ]
    return max(causes)
