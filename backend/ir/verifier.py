"""Check that a function is well formed: its blocks, types, phis and dominance."""

from __future__ import annotations

from collections import Counter

from backend.errors import InputError
from backend.ir.annotations import annotation_error, signature_error
from backend.ir.cfg import Dominators, predecessors
from backend.ir.model import Argument, Block, Function, Instruction, Value
from backend.ir.types import VOID
from backend.ir.typing_rules import RULES, type_error
from backend.ir.vocabulary import FLAGS, TERMINATORS

_OWN_KEYWORDS = ("call", "load", "store")
"""Their flags also hold calling conventions and atomic orderings."""


class _RuleError(Exception):
    def __init__(self, node: Instruction | None, cause: str) -> None:
        self.line = node.line if node else 0
        self.cause = cause


def verify(function: Function, origin: str = "", line: int = 0) -> None:
    """Raise InputError for the first rule that the function breaks."""
    try:
        _check_blocks(function)
        if cause := signature_error(function.signature):
            raise _RuleError(None, cause)
        distant_uses = _check_instructions(function)
        if distant_uses:
            _check_dominance(function, distant_uses)
    except _RuleError as fault:
        place = origin or f"@{function.signature.name}"
        line = fault.line or line
        raise InputError(f"{place}{f':{line}' if line else ''}: {fault.cause}") from None


def _check_blocks(function: Function) -> None:
    blocks = set(function.blocks)
    if not blocks:
        raise _RuleError(None, "a function needs a block")
    for block in function.blocks:
        last = block.instructions[-1] if block.instructions else None
        if last is None or last.opcode not in TERMINATORS:
            raise _RuleError(last, f"block %{block.name} does not end with a terminator")
        for successor in last.blocks:
            if successor not in blocks:
                raise _RuleError(last, f"block %{successor.name} is not in the function")
            if successor is function.blocks[0]:
                raise _RuleError(last, "nothing may branch to the entry block")
        if last.opcode == "ret":
            returned = last.operands[0].type if last.operands else VOID
            if returned is not function.signature.result and returned != function.signature.result:
                cause = f"the function returns {function.signature.result}, not {returned}"
                raise _RuleError(last, cause)


Use = tuple[Instruction, Instruction | Argument, Block, bool]
"""A user, its operand, the block where that must be at hand, and whether only at its end."""


def _check_instructions(function: Function) -> list[Use]:
    """Check each instruction, and collect the uses of values from outside their own block."""
    distant: list[Use] = []
    sources: dict[Block, list[Block]] = {}
    arguments = function.signature.arguments
    for block in function.blocks:
        defined: set[Value] = set(arguments)
        previous = "phi"
        for node in block.instructions:
            opcode = node.opcode
            if opcode not in RULES or previous in TERMINATORS:
                raise _RuleError(node, f"{opcode} is not an instruction that can stand here")
            if not RULES[opcode](node):
                raise _RuleError(node, type_error(node))
            if node.flags and not node.flags <= FLAGS[opcode] and opcode not in _OWN_KEYWORDS:
                raise _RuleError(node, f"{opcode} cannot be {min(node.flags - FLAGS[opcode])}")
            if (node.site or node.metadata) and (cause := annotation_error(node)):
                raise _RuleError(node, cause)
            if opcode == "phi":
                if previous != "phi":
                    raise _RuleError(node, "a phi must come before all else in its block")
                sources = sources or predecessors(function)
                _check_edges(node, sources[block])
                for operand, source in zip(node.operands, node.blocks, strict=True):
                    if isinstance(operand, Instruction | Argument):
                        distant.append((node, operand, source, True))
            else:
                for operand in node.uses() if node.site else node.operands:
                    if (type(operand) is Instruction or type(operand) is Argument) and (
                        operand not in defined
                    ):
                        distant.append((node, operand, block, False))
            defined.add(node)
            previous = opcode
    return distant


def _check_edges(phi: Instruction, sources: list[Block]) -> None:
    if Counter(phi.blocks) != Counter(sources):
        names = ", ".join(f"%{source.name}" for source in sources) or "none"
        raise _RuleError(phi, f"a phi needs one value for each edge into its block: {names}")
    chosen: dict[Block, Value] = {}
    for value, source in zip(phi.operands, phi.blocks, strict=True):
        first = chosen.setdefault(source, value)
        if first != value and not (isinstance(value, Instruction) and not value.name):
            raise _RuleError(phi, f"a phi has two different values for %{source.name}")


def _check_dominance(function: Function, uses: list[Use]) -> None:
    home = {node: block for block in function.blocks for node in block.instructions}
    dominators = Dominators(function)
    arguments = set(function.signature.arguments)
    for user, operand, block, at_end in uses:
        if isinstance(operand, Argument) or operand not in home:
            if operand in arguments or (isinstance(operand, Instruction) and not operand.name):
                continue
            raise _RuleError(user, f"%{operand.name} is not in the function")
        too_late = home[operand] is block and not at_end and block in dominators.parent
        if too_late or not dominators.dominates(home[operand], block):
            raise _RuleError(user, f"%{operand.name} does not dominate this use of it")
