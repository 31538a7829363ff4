"""Write functions, and then all that they turned out to use."""

from __future__ import annotations

from collections.abc import Sequence

from backend.ir.intrinsics import feature_of, implied_operands
from backend.ir.model import Argument, Block, Function, Global, Instruction, Metadata, Signature
from backend.ir.names import spell, target_lines
from backend.ir.types import VOID
from backend.ir.vocabulary import ADDRESS_KEYWORDS, KEYWORD_ORDER, LINKAGES, is_calling_convention
from backend.ir.writer.instructions import InstructionWriter, address_space
from backend.releases import has


def local_names(function: Function) -> dict[Argument | Block | Instruction, str]:
    """Each local as it is printed. Missing, numeric and repeated names become numbers in order."""
    members: list[Argument | Block | Instruction] = [*function.signature.arguments]
    for block in function.blocks:
        members.append(block)
        members += [node for node in block.instructions if node.type != VOID]
    names, taken, number = {}, {""}, 0
    for member in members:
        if member.name in taken or member.name.isdigit():
            names[member] = f"%{number}"
            number += 1
        else:
            taken.add(member.name)
            names[member] = f"%{spell(member.name)}"
    return names


class ModuleWriter(InstructionWriter):
    def module(self, functions: Sequence[Function]) -> str:
        for function in functions:
            self.symbols[function.signature.name] = function.signature
            for member, name in local_names(function).items():
                self.locals[member] = name
                if isinstance(member, Block):
                    self.labels[function.signature.name, member.name] = name
        bodies = [self.function(function) for function in functions]
        variables, declarations, nodes = [], [], []
        while self.unwritten or self.unwritten_nodes:
            if not self.unwritten:
                nodes.append(self._node(self.unwritten_nodes.pop(0)))
            elif isinstance(symbol := self.unwritten.pop(), Global):
                variables.append(self._variable(symbol))
            else:
                declarations.append(self._declaration(symbol))
        header = target_lines(functions[0].triple, functions[0].layout.text) if functions else []
        types = [f"{name} = type {body}" for name, body in self.named_types.items()]
        groups = [f"attributes {name} = {{ {body} }}" for body, name in self.groups.items()]
        before = map("\n".join, [header, types, sorted(variables)])
        after = map("\n".join, [sorted(declarations), groups, nodes])
        return "\n\n".join(filter(None, [*before, *bodies, *after])) + "\n"

    def result_of(self, function: Function) -> str:
        return self.type(function.signature.result)

    def function(self, function: Function) -> str:
        signature = function.signature
        self.result = self.result_of(function)
        parameters = [self._parameter(argument) for argument in signature.arguments]
        lines = [
            f"define {self._header(signature, signature.keywords, self.result, parameters)} {{"
        ]
        for block, body in zip(function.blocks, self.bodies(function), strict=True):
            label = self.locals[block][1:]
            if block is not function.blocks[0]:
                lines.append("")
            if not label.isdigit() or (
                block is not function.blocks[0] and has(self.release, "numbered-parameters")
            ):
                lines.append(f"{label}:")
            lines += [f"  {line}" for line in body]
        return "\n".join([*lines, "}"])

    def bodies(self, function: Function) -> list[list[str]]:
        return [list(map(self.instruction, block.instructions)) for block in function.blocks]

    def _parameter(self, argument: Argument) -> str:
        words = [self.type_of(argument), *self.attributes(argument.attributes)]
        name = self.locals[argument]
        named = not name[1:].isdigit() or has(self.release, "numbered-parameters")
        return " ".join(words + [name] * named)

    def _header(
        self, signature: Signature, keywords: frozenset[str], result: str, parameters: list[str]
    ) -> str:
        listed = ", ".join(parameters + ["..."] * signature.variadic)
        words = [
            *_leading(keywords),
            *(word for word in keywords if is_calling_convention(word.partition("(")[0])),
            *self.attributes(signature.result_attributes),
            result,
            f"{self.symbol(signature)}({listed})",
            *keywords & ADDRESS_KEYWORDS,
            *address_space(signature.type),
            *self.attributes({k: v for k, v in signature.attributes.items() if k != "align"}),
            *self.attributes({k: v for k, v in signature.attributes.items() if k == "align"}),
        ]
        return " ".join(words)

    def _declaration(self, signature: Signature) -> str:
        if signature.name.startswith("llvm."):
            self.require(feature_of(signature.name))
            signature = self.as_declared(signature)
        parameters = [
            " ".join([self.parameter_type(a.type, a.attributes), *self.attributes(a.attributes)])
            for a in signature.arguments
        ]
        keywords = signature.keywords - (LINKAGES - {"extern_weak"})
        result = self.type(signature.result)
        return f"declare {self._header(signature, keywords, result, parameters)}"

    def as_declared(self, intrinsic: Signature) -> Signature:
        """LLVM gives an intrinsic its own attributes, whatever the text says."""
        implied = implied_operands(intrinsic.name, len(intrinsic.arguments), self.release)
        types = [each.type for each in implied] + [each.type for each in intrinsic.arguments]
        arguments = [Argument(type_, "") for type_ in types]
        return Signature(intrinsic.name, intrinsic.result, arguments, variadic=intrinsic.variadic)

    def _variable(self, variable: Global) -> str:
        keywords, initializer = variable.keywords, variable.initializer
        if initializer is None and not keywords & LINKAGES:
            keywords |= {"external"}
        content = self.type(variable.content)
        words = [self.symbol(variable), "=", *_leading(keywords), *keywords & ADDRESS_KEYWORDS]
        if "alias" in keywords and initializer is not None:
            aliased = self.typed(initializer, self.type_of(variable))
            return " ".join([*words, "alias", f"{content}, {aliased}"])
        words += [*address_space(variable.type), *keywords & {"externally_initialized"}]
        words.append("constant" if "constant" in keywords else "global")
        words.append(content if initializer is None else self.typed(initializer, content))
        return " ".join(words) + (f", align {variable.align}" if variable.align else "")

    def _node(self, node: Metadata) -> str:
        items, distinct = node.items, ""
        if items and items[0] is node:
            # A loop's node: the empty tuples in it stand for debug locations.
            items = [item for item in items if not isinstance(item, Metadata) or item.items]
            distinct = "distinct "
        return f"{self.metadata(node)} = {distinct}!{{{', '.join(map(self.metadata, items))}}}"


def _leading(keywords: frozenset[str]) -> list[str]:
    return [word for group in KEYWORD_ORDER for word in keywords & group]
