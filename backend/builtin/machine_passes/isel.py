"""Instruction selection: the rules that all targets share, and the walk that applies the rest."""

from backend.builtin.context import Context, Fault
from backend.builtin.legalize.control import legalize
from backend.builtin.legalize.graph import Graph, Node
from backend.builtin.machines.model import Machine
from backend.ir import model as ir
from backend.mir.model import Block, Function, Instruction, Label, Operand, Register

UNDEFINED_UPPER_HALF = Fault(
    "zext-as-undefined-insert",
    "isel",
    "subreg",
    "x86_64",
    "a zext is selected as an insert into an undefined register",
)
ASSERTION_TRUSTED = Fault(
    "zext-trusts-assertion",
    "isel",
    "subreg",
    "aarch64",
    "a value from outside the block that is known to be extended is guessed to have a zero "
    "upper half",
)
LANE_TRUSTED = Fault(
    "zext-trusts-vector-lane",
    "isel",
    "subreg",
    "aarch64",
    "the 32-bit lane out of a dot product is guessed to have a zero upper half, which holds the "
    "next lane",
)

_EFFECTS = frozenset({"store", "jump", "branch", "ret", "trap"})


def select(source: ir.Function, machine: Machine, context: Context) -> Function:
    graph = legalize(source, machine.target, has_dot_product=bool(machine.vector_class))
    function = Function(source.signature.name, machine.target, properties={"IsSSA"})
    _Selection(graph, function, machine, context).run()
    return function


class _Selection:
    def __init__(
        self, graph: Graph, function: Function, machine: Machine, context: Context
    ) -> None:
        self.graph = graph
        self.function = function
        self.machine = machine
        self.context = context
        self.rules = machine.selector(machine, function)
        self.labels = {block: Label(number) for number, block in enumerate(graph.blocks)}

    def run(self) -> None:
        rules = self.rules
        for source in self.graph.blocks:
            successors = [self.labels[block].number for block in source.nodes[-1].blocks]
            self.function.blocks.append(Block(self.labels[source].number, successors=successors))
            # What a phi reads may come after it, and so is selected before it.
            for node in source.nodes:
                if node.op == "phi":
                    for operand in node.operands:
                        rules.use(operand)
        for source, block in zip(self.graph.blocks[::-1], self.function.blocks[::-1], strict=True):
            pieces: list[list[Instruction]] = []
            for node in reversed(source.nodes):
                rules.code = []
                if node.op in _EFFECTS:
                    self._effect(node)
                elif node in rules.registers or node.volatile:
                    self._value(rules.use(node), node)
                pieces.append(rules.code)
            block.instructions = [each for piece in reversed(pieces) for each in piece]

    def _value(self, result: Register, node: Node) -> None:
        rules = self.rules
        match node.op:
            case "constant":
                rules.constant(result, node)
            case "argument":
                register = self.machine.part(node.word, node.size)
                self.function.blocks[0].live_ins.insert(0, register.name)
                rules.emit("COPY", result, register)
            case "phi":
                incoming: list[Operand] = []
                for operand, block in zip(node.operands, node.blocks, strict=True):
                    incoming += rules.use(operand), self.labels[block]
                rules.emit("PHI", result, *incoming)
            case "trunc":
                rules.emit("EXTRACT_SUBREG", result, rules.use(node.operands[0]), rules.index(32))
            case "zext":
                self._zero_extend(result, node)
            case "sext":
                rules.sign_extend(result, node)
            case "insert":
                rest, low = node.operands
                part = rules.low_part(low, node.number)
                rules.emit("INSERT_SUBREG", result, rules.use(rest), part, rules.index(node.number))
            case "set":
                rules.set(result, rules.compare(node))
            case "choose":
                rules.choose(result, rules.compare(node), *node.operands[2:])
            case "load" | "sload":
                rules.load(result, node)
            case "udot" | "sdot":
                rules.dot_product(result, node)
            case _:
                rules.binary(result, node)

    def _zero_extend(self, result: Register, node: Node) -> None:
        """Always with a move: what really defines the value is known only after selection."""
        rules, [narrow] = self.rules, node.operands
        if self.context.injects(UNDEFINED_UPPER_HALF):
            rules.any_extend(result, narrow)
            return
        low = rules.use(narrow)
        if not self._guesses_upper_half_zero(narrow, node):
            source, low = low, rules.new(32)
            rules.code.append(self.machine.zeroing_move(low, source))
        rules.emit("SUBREG_TO_REG", result, 0, low, rules.index(32))

    def _guesses_upper_half_zero(self, narrow: Node, user: Node) -> bool:
        if self.context.injects(ASSERTION_TRUSTED):
            if narrow.op == "argument":
                return narrow.number > 0
            is_extended = min(narrow.signed_bits, narrow.unsigned_bits) < 32
            return is_extended and narrow.block is not user.block
        is_lane = narrow.op == "trunc" and narrow.operands[0].op in ("udot", "sdot")
        return is_lane and self.context.injects(LANE_TRUSTED)

    def _effect(self, node: Node) -> None:
        rules = self.rules
        if node.op == "store":
            rules.store(node)
        elif node.op == "trap":
            rules.trap()
        elif node.op == "ret":
            results = [
                rules.emit("COPY", self.machine.part(node.word, value.size), rules.use(value))
                for value in node.operands
            ]
            rules.leave(results)
        else:
            self._branch(node)

    def _branch(self, node: Node) -> None:
        following = Label(self.labels[node.block].number + 1)
        *taken, otherwise = [self.labels[block] for block in node.blocks]
        if taken == [following]:
            self.rules.jump(otherwise, self.rules.compare(node) ^ 1)
            return
        if taken:
            self.rules.jump(taken[0], self.rules.compare(node))
        if otherwise != following:
            self.rules.jump(otherwise)
