"""Checks that a pass left well-formed machine code. What the code means is for the prover."""

import re
from functools import cache
from typing import NamedTuple

from backend.builtin.machines.model import REGISTER_KINDS, Machine
from backend.mir.model import Block, Function, Instruction, Label, Operand, Register, Symbol
from backend.mir.printer import print_instruction

_CHOICES = {"a": "[xs]", "n": "[x-]", "*": ".*"}


class InvalidCodeError(Exception):
    pass


class _Facts(NamedTuple):
    defs: list[str]
    uses: list[str]
    """Both of virtual registers only."""
    ties_hold: bool


@cache
def _fits(kinds: str, signature: str) -> bool:
    return re.fullmatch("".join(_CHOICES.get(c, c) for c in signature), kinds) is not None


class Verifier:
    """Follows one function through the passes, and reads each instruction only once."""

    def __init__(self, function: Function, machine: Machine) -> None:
        self.function = function
        self.machine = machine
        self._facts: dict[Instruction, _Facts] = {}

    def verify(self) -> None:
        function = self.function
        defs: list[str] = []
        uses: list[str] = []
        must_tie = "TiedOpsRewritten" in function.properties
        for block in function.blocks:
            for instruction in block.instructions:
                facts = self._facts.get(instruction) or self._read(instruction)
                defs += facts.defs
                uses += facts.uses
                if must_tie and not facts.ties_hold:
                    raise self._error("tied operands differ", instruction)
            self._check_exits(block)
        if undefined := set(uses).difference(defs):
            raise InvalidCodeError(f"{min(undefined)} is used but never defined")
        if "IsSSA" in function.properties and len(defs) != len(set(defs)):
            raise InvalidCodeError("a register is defined twice in SSA form")
        if "NoVRegs" in function.properties and defs:
            raise InvalidCodeError(f"{defs[0]} is still virtual")

    def _check_exits(self, block: Block) -> None:
        """The jumps at the end, and the next block if control can fall into it."""
        exits: set[int] = set()
        falls_through = True
        for instruction in block.instructions[-2:]:
            form = self.machine.opcodes[instruction.opcode]
            if form.ends_block:
                exits.update(o.number for o in instruction.operands if isinstance(o, Label))
                falls_through = bool(form.implicit)
            elif exits or not falls_through:
                raise self._error("code follows the end of the block", instruction)
        if falls_through:
            exits.add(block.number + 1)
        if exits != set(block.successors) or max(exits, default=0) >= len(self.function.blocks):
            raise InvalidCodeError(f"the successors of bb.{block.number} are not where it goes")

    def _read(self, instruction: Instruction) -> _Facts:
        form = self.machine.opcodes.get(instruction.opcode)
        if form is None:
            raise self._error("unknown opcode", instruction)
        defs: list[str] = []
        uses: list[str] = []
        kinds, ties_hold = "", True
        for operand in instruction.operands:
            if type(operand) is Register:
                if "implicit" in operand.flags:
                    continue
                if operand.name[0] == "%":
                    (defs if "def" in operand.flags else uses).append(operand.name)
                if operand.tied is not None:
                    other = instruction.operands[operand.tied]
                    ties_hold = isinstance(other, Register) and other[:2] == operand[:2]
            kinds += self._kind(operand)
        # A copy may cross between the banks, but it keeps the width.
        if instruction.opcode == "COPY" and len(set(kinds.replace("d", "x"))) != 1:
            raise self._error("a copy changes the width", instruction)
        if not _fits(kinds, form.signature):
            raise self._error("the operands do not fit the opcode", instruction)
        facts = self._facts[instruction] = _Facts(defs, uses, ties_hold)
        return facts

    def _kind(self, operand: Operand) -> str:
        if type(operand) is not Register:
            return {int: "i", Label: "l", Symbol: "s"}.get(type(operand), "?")
        if operand.name == "$noreg":
            return "-"
        if self.machine.is_vector(operand, self.function):
            return "d"
        return REGISTER_KINDS[self.machine.width(operand, self.function)]

    def _error(self, problem: str, instruction: Instruction) -> InvalidCodeError:
        return InvalidCodeError(f"{problem}: {print_instruction(instruction, self.function)}")
