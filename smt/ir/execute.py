"""Run a function on a world's inputs, along every path at once."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from backend.errors import UnsupportedError
from backend.ir import model
from backend.ir.edit import homes
from backend.ir.model import Argument, Block, Function, Instruction, Signature
from smt import terms as bv
from smt.flow import Flow, join
from smt.ir.attributes import annotated, constrained, object_behind, promised_size
from smt.ir.behaviour import Behaviour, Doubt
from smt.ir.calls import assume_bundle, call
from smt.ir.constants import constant_value
from smt.ir.leaving import leave
from smt.ir.promises import initialized_offsets
from smt.ir.run import Guide, Run, State, apply_semantics
from smt.ir.sealing import deep_values, sealed
from smt.ir.stack import by_value, handed_on, scoped_allocas
from smt.memory import origin
from smt.memory.typed import Place
from smt.terms import Term
from smt.values import Scalar, Value, choose, lanewise, scalar
from smt.world import MAX_LEAVES, World

LABEL_WIDTH = 16

Edge = tuple[Block, Term]


def execute(
    function: Function,
    world: World,
    side: str,
    unroll: int,
    *,
    flat: bool = False,
    seals: bool = False,
    guide: Guide | None = None,
) -> Behaviour:
    """`side` names this run's choices, to keep them apart from those of the other."""
    return _Execution(Run(function, world, side, flat=flat, guide=guide), seals).behaviour(unroll)


class _Execution:
    def __init__(self, run: Run, seals: bool) -> None:
        self.run = run
        self.deep = deep_values(run.function) if seals else set()
        self.returns: list[tuple[Term, tuple[Value, State]]] = []
        self.local_to = _block_locals(run.function)

    def behaviour(self, unroll: int) -> Behaviour:
        run, seen = self.run, self.run.seen
        if any(each.opcode == "alloca" for each in run.function.instructions()):
            run.scoped, run.handed_on = scoped_allocas(run.function), handed_on(run.function)
        self._enter()
        flow = Flow(_successors, self._step, lambda test, a, b: a.merged(test, b), unroll)
        cuts = []
        for guard, state in flow.run(run.function.blocks[0], run.state):
            run.guard, run.state = guard, state
            cuts.append(run.running)
        seen.cut = bv.any_of(cuts)
        if self.returns:
            run.guard, (seen.result, run.state) = join(self.returns, _merged_return)
            seen.returns, seen.memory = run.running, run.state.memory
        seen.defined = bv.all_of([condition for condition, _ in seen.requirements])
        if run.tables:
            reads = (a.guard & self._hides_table(a.obj) for a in seen.accesses if not a.writes)
            reason = "a constant global read through an unknown pointer"
            seen.doubts.append(Doubt(bv.any_of(reads), reason))
        return seen

    def _hides_table(self, obj: Term) -> Term:
        if obj.op == "ite":
            return bv.ite(obj.args[0], *map(self._hides_table, obj.args[1:]))
        return bv.FALSE if obj.op == "const" else self.run.objects.readonly(obj)

    def _enter(self) -> None:
        run = self.run
        pairs = zip(run.function.signature.arguments, run.world.arguments, strict=True)
        for index, (argument, value) in enumerate(pairs):
            attributes = argument.attributes
            if "byval" in attributes:
                value = self._own_copy(index, argument, scalar(value))
            run.state.values[argument] = value = constrained(run, value, attributes)
            if promised_size(run, attributes) or "dereferenceable_or_null" in attributes:
                # Passes rely on it to the end of the function, past any call.
                run.require(bv.eq(run.objects.freed_by(object_behind(run, scalar(value))), 0))
            if f"unwind with argument {index}" in run.promises:
                run.doubt("an argument that is dead on unwinding", run.world.unwinds)
            if attributes.get("dead_on_return"):
                raise UnsupportedError("dead_on_return with a size")
            for offsets in initialized_offsets(attributes):
                if len(offsets) > MAX_LEAVES:
                    raise UnsupportedError(f"initializes of over {MAX_LEAVES} bytes")
                run.state.unwritten |= {(index, offset) for offset in offsets}

    def _own_copy(self, index: int, argument: Argument, original: Scalar) -> Scalar:
        source = Place(original.bits, object_behind(self.run, original))
        copy = by_value(self.run, f"byval({index})", argument.attributes, source)
        assert copy.origin
        return Scalar(copy.bits, origin=origin.of_object(origin.object_of(copy.origin), index + 1))

    def _operand(self, operand: model.Value) -> Value:
        run = self.run
        value = (
            run.state.values.get(operand) if isinstance(operand, Instruction | Argument) else None
        )
        if value is None:
            return constant_value(run, operand)
        return run.choices.use_whole(value)

    def _step(self, block: Block, guard: Term, state: State) -> Iterator[tuple[Block, Term, State]]:
        run = self.run
        run.guard, run.state = guard, state
        *body, terminator = block.instructions
        for instruction in body:
            if instruction.opcode != "phi":
                state.values[instruction] = self._execute(instruction)
            if instruction in self.deep:
                state.values[instruction] = sealed(scalar(state.values[instruction]))
            run.seen.trace.append((run.guard, instruction, state.values[instruction]))
            if run.guard is bv.FALSE:
                return
        run.visit(terminator)
        annotated(run, terminator, [])
        conditions: dict[Block, Term] = {}
        for successor, condition in self._edges(terminator):
            conditions[successor] = conditions.get(successor, bv.FALSE) | condition
        dropped = self.local_to.get(block, ())
        for successor, condition in conditions.items():
            if condition is not bv.FALSE:
                values = {key: value for key, value in state.values.items() if key not in dropped}
                yield successor, condition, state.with_values(values | self._phis(block, successor))

    def _execute(self, instruction: Instruction) -> Value:
        run, operands = self.run, instruction.operands
        run.visit(instruction)
        if instruction.opcode != "call":
            value = apply_semantics(run, instruction, [self._operand(each) for each in operands])
            return annotated(run, instruction, value) if instruction.metadata else value
        passed = operands[:-1] if isinstance(operands[-1], Signature) else operands
        value = call(run, instruction, [self._operand(each) for each in passed])
        for name, bundle in instruction.site.bundles if instruction.site else ():
            assume_bundle(run, name, [self._operand(each) for each in bundle])
        return value

    def _phis(self, block: Block, successor: Block) -> dict[Instruction | Argument, Value]:
        values: dict[Instruction | Argument, Value] = {}
        for phi in successor.instructions:
            if phi.opcode != "phi":
                break
            self.run.visit(phi)
            if phi.flags:
                raise UnsupportedError("fast-math flags")
            value = self._operand(phi.operands[phi.blocks.index(block)])
            values[phi] = lanewise(partial(self.run.observed, "phi"), value)
        return values

    def _edges(self, terminator: Instruction) -> list[Edge]:
        run, blocks = self.run, terminator.blocks
        operands = [self._operand(operand) for operand in terminator.operands]
        match terminator.opcode, operands:
            case "ret", _:
                value = leave(run, operands[0] if operands else [])
                self.returns.append((run.guard, (value, run.state.with_values({}))))
                return []
            case "unreachable", _:
                run.require(bv.FALSE)
                return []
            case "br", []:
                return [(blocks[0], bv.TRUE)]
            case "br", [Scalar() as test]:
                taken = run.settled(run.observed("branch", test)).bits
                return [(blocks[0], taken), (blocks[1], ~taken)]
            case "switch", [Scalar() as subject, *cases]:
                bits = run.settled(run.observed("branch", subject)).bits
                hits = [bv.eq(bits, scalar(case).bits) for case in cases]
                return list(zip(blocks, [~bv.any_of(hits), *hits], strict=True))
            case "indirectbr", [Scalar() as address]:
                label = bv.apply("label", LABEL_WIDTH, run.settled(address).bits)
                hits = [bv.eq(label, run.world.labels[block.name]) for block in blocks]
                run.seen.destinations += [block.name for block in blocks]
                run.require(bv.any_of(hits))
                return list(zip(blocks, hits, strict=True))
        raise UnsupportedError(terminator.opcode)


def _successors(block: Block) -> list[Block]:
    return block.successors


def _merged_return(
    condition: Term, a: tuple[Value, State], b: tuple[Value, State]
) -> tuple[Value, State]:
    return choose(condition, a[0], b[0]), a[1].merged(condition, b[1])


def _block_locals(function: Function) -> dict[Block, set[Instruction]]:
    """The values that only their own block uses. Leaving them behind keeps the merges small."""
    if len(function.blocks) == 1:
        return {}
    found = {block: set(block.instructions) for block in function.blocks}
    home = homes(function)
    for user, block in home.items():
        places = user.blocks if user.opcode == "phi" else None
        for index, operand in enumerate(user.uses()):
            defining = home.get(operand) if isinstance(operand, Instruction) else None
            if defining and defining is not (places[index] if places else block):
                found[defining].discard(operand)
    return found
