"""All that is said about one call: at the call, on the callee, and by the C standard."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property

from backend.ir.model import Attributes, CallSite, Instruction, Signature
from backend.ir.vocabulary import is_calling_convention
from smt.ir import library
from smt.ir.attributes import CONVENTION
from smt.ir.promises import promises


class Site:
    def __init__(self, instruction: Instruction, caller: Collection[str] = ()) -> None:
        """`caller` names the attributes of the function that makes the call."""
        self.caller = caller
        *self.operands, callee = instruction.operands
        self.instruction = instruction
        self.own = instruction.site or CallSite()
        self.name = callee.name if isinstance(callee, Signature) else ""
        self.is_intrinsic = self.name.startswith("llvm.")
        # LLVM knows an intrinsic's attributes, whatever its declaration says.
        self.declared = callee if isinstance(callee, Signature) and not self.is_intrinsic else None

    @cached_property
    def is_library(self) -> bool:
        if not self.declared or not self.declared.keywords.isdisjoint(("internal", "private")):
            return False
        plain = "nobuiltin" in self.own.attributes or "nobuiltin" in self.declared.attributes
        plain |= '"no-builtins"' in self.caller or f'"no-builtin-{self.name}"' in self.caller
        return library.is_library_function(self.name) and (
            not plain or "builtin" in self.own.attributes
        )

    @property
    def attributes(self) -> list[Attributes]:
        declared = [self.declared.attributes] if self.declared else []
        standard = [library.function_attributes(self.name)] if self.is_library else []
        return [self.own.attributes, *declared, *standard]

    @property
    def result_attributes(self) -> list[Attributes]:
        declared = [self.declared.result_attributes] if self.declared else []
        standard = [library.result_attributes(self.name)] if self.is_library else []
        return [self.own.result_attributes, *declared, *standard]

    def argument_attributes(self, index: int) -> list[Attributes]:
        found = list(self.own.argument_attributes[index : index + 1])
        if self.declared and index < len(self.declared.arguments):
            argument = self.declared.arguments[index]
            found.append(argument.attributes)
            if self.is_library:
                found.append(library.argument_attributes(self.name, index, argument.type))
        return found

    def has(self, *names: str) -> bool:
        return any(name in attributes for attributes in self.attributes for name in names)

    def promises(self) -> frozenset[str]:
        arguments = [
            (operand.type, _together(self.argument_attributes(index)))
            for index, operand in enumerate(self.operands)
        ]
        result = _together(self.result_attributes)
        found = frozenset().union(*[promises(each, result, arguments) for each in self.attributes])
        return found.union(
            f"read uninitialized {index} {own['initializes']}"
            for index, (_, own) in enumerate(arguments)
            if "initializes" in own
        )

    def convention(self) -> tuple[object, ...]:
        """How the arguments and the result are passed."""
        sets = [self.result_attributes, *map(self.argument_attributes, range(len(self.operands)))]
        return passing(self.instruction.flags, [_together(each) for each in sets])

    def fits_callee(self) -> bool:
        """Whether the call has its callee's type and calling convention."""
        if not self.declared:
            return True
        passed = [operand.type for operand in self.operands]
        expected = [argument.type for argument in self.declared.arguments]
        return (
            self.instruction.type == self.declared.result
            and (passed[: len(expected)] if self.declared.variadic else passed) == expected
            and passing(self.instruction.flags, []) == passing(self.declared.keywords, [])
        )


def passing(keywords: Collection[str], values: list[Attributes]) -> tuple[object, ...]:
    """A calling convention, with the attributes that bear on how each value is passed."""
    named = frozenset(word for word in keywords if is_calling_convention(word.split()[0]))
    # A `byval` copy's size and alignment are part of the convention.
    return named - {"ccc"}, *[
        (CONVENTION.intersection(each), "byval" in each and (each["byval"], each.get("align")))
        for each in values
    ]


def _together(sets: list[Attributes]) -> Attributes:
    return {name: detail for attributes in sets for name, detail in attributes.items()}
