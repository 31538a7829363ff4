"""A whole function: its arguments and result, its phis and its branches."""

from backend.builtin.legalize.graph import Block, Graph, Node
from backend.builtin.legalize.integers import Int, register_size
from backend.builtin.legalize.values import Values, lane_widths
from backend.errors import UnsupportedError
from backend.ir import model as ir
from backend.ir.cfg import reverse_postorder
from backend.ir.types import PTR, VOID, IntType, Type
from backend.targets import Target
from backend.targets.passing import Location, Passing, pass_arguments, pass_result


def legalize(function: ir.Function, target: Target, has_dot_product: bool) -> Graph:
    return _Legalizer(function, target, has_dot_product).run()


def _in_register(type_: Type, passings: list[Passing]) -> Location:
    if not isinstance(type_, IntType) and type_ != PTR:
        raise UnsupportedError(f"generating code to pass {type_}")
    location = passings[0].locations[0]
    if not location.register:
        raise UnsupportedError("generating code for an argument on the stack")
    return location


class _Legalizer:
    def __init__(self, function: ir.Function, target: Target, has_dot_product: bool) -> None:
        self.signature = function.signature
        self.target = target
        self.graph = Graph(target.merging_widths | {32})
        self.values = Values(function, self.graph, has_dot_product)
        self.blocks = {block: Block() for block in reverse_postorder(function)}
        self.incoming: list[tuple[ir.Instruction, Block, list[Int]]] = []

    def run(self) -> Graph:
        for source, block in self.blocks.items():
            self.graph.enter(block)
            if len(self.graph.blocks) == 1:
                self._receive_arguments()
            for instruction in source.instructions[:-1]:
                if instruction.opcode == "phi":
                    self.values.parts[instruction] = [
                        Int(self.graph, self.graph.append("phi", register_size(width)), width)
                        for width in lane_widths(instruction.type)
                    ]
                else:
                    self.values.define(instruction, source)
            self._leave(source)
        for phi, block, lanes in self.incoming:
            for merged, lane in zip(self.values.parts[phi], lanes, strict=True):
                merged.node.operands += (lane.node,)
                merged.node.blocks += (block,)
        return self.graph

    def _receive_arguments(self) -> None:
        arguments = self.signature.arguments
        passings = pass_arguments(
            self.target.convention, [(argument.type, argument.attributes) for argument in arguments]
        )
        for argument, passing in zip(arguments, passings, strict=True):
            location = _in_register(argument.type, passing)
            [width] = lane_widths(argument.type)
            node = self.graph.append("argument", register_size(width), word=location.register)
            if "signext" in argument.attributes:
                node.number = node.signed_bits = width
            elif "zeroext" in argument.attributes:
                node.number = node.unsigned_bits = width
            self.values.parts[argument] = [Int(self.graph, node, width)]

    def _leave(self, source: ir.Block) -> None:
        exit_ = source.instructions[-1]
        match exit_.opcode, exit_.operands:
            case "br", []:
                self._go(source, "jump", exit_.blocks)
            case "br", [condition]:
                self._branch(source, self.values.scalar(condition), *exit_.blocks)
            case "switch", [subject, *cases]:
                value = self.values.scalar(subject)
                for case, destination in zip(cases, exit_.blocks[1:], strict=True):
                    matches = value.compare("eq", self.values.scalar(case)).node
                    rest = Block()
                    self._go(source, "branch", [destination], matches).blocks += (rest,)
                    self.graph.enter(rest)
                self._go(source, "jump", exit_.blocks[:1])
            case "ret", _:
                self._return(exit_)
            case "unreachable", _:
                self.graph.append("trap", 0)
            case _:
                raise UnsupportedError(f"generating code for `{exit_.opcode}`")

    def _branch(self, source: ir.Block, condition: Int, taken: ir.Block, other: ir.Block) -> None:
        if taken is other:
            self._go(source, "jump", [taken])
        else:
            self._go(source, "branch", [taken, other], condition.as_comparison())

    def _go(
        self, source: ir.Block, op: str, destinations: list[ir.Block], test: Node | None = None
    ) -> Node:
        for destination in destinations:
            for phi in destination.instructions:
                if phi.opcode != "phi":
                    break
                lanes = self.values.lanes(phi.operands[phi.blocks.index(source)])
                self.incoming.append((phi, self.graph.blocks[-1], lanes))
        operands, predicate = (test.operands, test.word) if test else ((), "")
        node = self.graph.append(op, 0, operands, word=predicate)
        node.blocks = tuple(self.blocks[destination] for destination in destinations)
        return node

    def _return(self, exit_: ir.Instruction) -> None:
        type_ = self.signature.result
        if type_ == VOID:
            self.graph.append("ret", 0)
            return
        passing = pass_result(self.target.convention, type_, self.signature.result_attributes)
        location = _in_register(type_, passing)
        result = self.values.scalar(exit_.operands[0]).extend(location.width, passing[0].signed)
        self.graph.append("ret", 0, (result.node,), word=location.register)
