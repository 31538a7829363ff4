"""Run a function on a world's inputs, along every path at once."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from backend.errors import UnsupportedError
from backend.ir import model
from backend.ir.model import Argument, Block, Function, Instruction, Signature
from smt import terms as bv
from smt.flow import Flow, join
from smt.ir.attributes import annotated, constrained, object_behind
from smt.ir.behaviour import Behaviour, Doubt
from smt.ir.calls import assume_bundle, call
from smt.ir.constants import constant_value
from smt.ir.pointers import capture
from smt.ir.promises import initialized_offsets
from smt.ir.run import Guide, Run, State, apply_semantics
from smt.ir.stack import scoped_allocas
from smt.terms import Term
from smt.values import Scalar, Value, choose, lanewise, leaves, scalar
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
    guide: Guide | None = None,
) -> Behaviour:
    """`side` names this run's choices, to keep them apart from those of the other."""
    return _Execution(Run(function, world, side, flat=flat, guide=guide)).behaviour(unroll)


class _Execution:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.returns: list[tuple[Term, tuple[Value, State]]] = []
        self.local_to = _block_locals(run.function)

    def behaviour(self, unroll: int) -> Behaviour:
        run, seen = self.run, self.run.seen
        run.scoped = scoped_allocas(run.function)
        self._enter()
        flow = Flow(_successors, self._step, lambda test, a, b: a.merged(test, b), unroll)
        cuts = []
        for run.guard, run.state in flow.run(run.function.blocks[0], run.state):  # noqa: B020
            cuts.append(run.running)
        seen.cut = bv.any_of(cuts)
        if self.returns:
            run.guard, (seen.result, run.state) = join(self.returns, _merged_return)
            seen.returns, seen.memory = run.running, run.state.memory
        seen.defined = bv.all_of([condition for condition, _ in seen.requirements])
        if run.tables:
            hidden = [each for each in seen.accesses if each.obj.op != "const" and not each.writes]
            reads = bv.any_of(each.guard & run.objects.readonly(each.obj) for each in hidden)
            seen.doubts.append(Doubt(reads, "a constant global read through an unknown pointer"))
        return seen

    def _enter(self) -> None:
        run = self.run
        pairs = zip(run.function.signature.arguments, run.world.arguments, strict=True)
        for index, (argument, value) in enumerate(pairs):
            attributes = argument.attributes
            run.state.values[argument] = value = constrained(run, value, attributes)
            if "dereferenceable" in attributes or "dereferenceable_or_null" in attributes:
                # Passes rely on it to the end of the function, past any call.
                run.require(bv.eq(run.objects.freed_by(object_behind(run, scalar(value))), 0))
            if "dead_on_unwind" in attributes:
                run.doubt("the attribute dead_on_unwind", run.world.unwinds)
            for offsets in initialized_offsets(attributes):
                if len(offsets) > MAX_LEAVES:
                    raise UnsupportedError(f"initializes of over {MAX_LEAVES} bytes")
                run.state.unwritten |= {(index, offset) for offset in offsets}

    def _operand(self, operand: model.Value) -> Value:
        run = self.run
        value = (
            run.state.values.get(operand) if isinstance(operand, Instruction | Argument) else None
        )
        if value is None:
            return constant_value(run, operand)
        return lanewise(run.choices.use, value) if run.choices.any_undef else value

    def _step(self, block: Block, guard: Term, state: State) -> Iterator[tuple[Block, Term, State]]:
        run = self.run
        run.guard, run.state = guard, state
        *body, terminator = block.instructions
        for instruction in body:
            if instruction.opcode != "phi":
                state.values[instruction] = self._execute(instruction)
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
        else:
            direct = isinstance(operands[-1], Signature)
            value = call(
                run, instruction, [self._operand(o) for o in operands[: -1 if direct else None]]
            )
            for name, bundle in instruction.site.bundles if instruction.site else ():
                assume_bundle(run, name, [self._operand(each) for each in bundle])
        return annotated(run, instruction, value) if instruction.metadata else value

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
                self._return(operands[0] if operands else [])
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

    def _return(self, value: Value) -> None:
        run, signature = self.run, self.run.function.signature
        if run.state.unwritten:
            raise UnsupportedError("the attribute initializes, on bytes that may stay unwritten")
        run.state.live = dict.fromkeys(run.state.live, bv.FALSE)
        value = constrained(run, value, signature.result_attributes)
        run.require(bv.const("return" not in run.promises, 1))
        for leaf in leaves(value):
            capture(run, leaf, "return")
        for index, argument in enumerate(signature.arguments):
            if "returned" in argument.attributes:
                pairs = zip(leaves(value), leaves(run.world.arguments[index]), strict=True)
                run.require(
                    bv.all_of(a.poison | b.poison | bv.eq(a.bits, b.bits) for a, b in pairs)
                )
        self.returns.append((run.guard, (value, run.state.with_values({}))))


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
    home = {instruction: block for block, members in found.items() for instruction in members}
    for user, block in home.items():
        places = user.blocks if user.opcode == "phi" else None
        for index, operand in enumerate(user.uses()):
            defining = home.get(operand) if isinstance(operand, Instruction) else None
            if defining and defining is not (places[index] if places else block):
                found[defining].discard(operand)
    return found
