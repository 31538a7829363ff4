"""Run a machine function along every path at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

from backend.errors import InputError, UnsupportedError
from backend.ir.types import IntType
from backend.mir.model import Function, Instruction, Label, Register, Symbol
from backend.targets.passing import pass_arguments, pass_result
from smt import terms as bv
from smt.flow import Flow, join
from smt.machine import library
from smt.machine.accesses import Accesses, Fault
from smt.machine.addresses import Addresses, label
from smt.machine.contents import Content, Layer, Seal, Unknowns, unsealed
from smt.machine.cpu import Cpu
from smt.machine.environment import TRAP, Call, Environment, Exposed
from smt.machine.path import RETURN_ADDRESS, Path, deliver, fetch
from smt.machine.registers import Registers
from smt.terms import Term
from smt.terms.solver import Budget


@dataclass
class Run:
    """All that a machine function can be seen to do."""

    function: Function
    addresses: Addresses
    accesses: Accesses
    registers: Registers
    cut: Term = bv.FALSE
    """A loop went past the bound."""
    returns: Term = bv.FALSE
    end: Path | None = None
    """None if no path returns."""
    returned: dict[str, None] = field(default_factory=dict)
    """The registers that a return instruction reads."""
    calls: list[Call] = field(default_factory=list)
    resumptions: list[tuple[Term, str, Path]] = field(default_factory=list)
    """After each call, of the runtime library too: its condition, its callee, and the state."""
    broken_promises: list[Term] = field(default_factory=list)
    trace: list[tuple[Term, Register, Content]] = field(default_factory=list)

    @property
    def faults(self) -> list[Fault]:
        return self.accesses.faults


@dataclass(frozen=True)
class Mode:
    unroll: int
    junk: str = "junk"
    """Starts the names of this run's unknowns."""
    strict: bool = False
    """See `Cpu`."""
    excused: Callable[[Term], bool] = lambda _: False
    """Whether nothing is demanded under a path condition. Dropping such a path has both sides
    join the same ones after a loop."""
    seal: Seal = unsealed


def execute(
    addresses: Addresses,
    environment: Environment,
    mode: Mode,
    budget: Budget,
    exposed: Sequence[Exposed] = (),
) -> Run:
    function = addresses.function
    if not function.blocks:
        raise InputError(f"{function.name} has no block")
    accesses = Accesses(environment, addresses, exposed)
    registers = Registers(function, Unknowns(mode.junk), environment.start.entry, mode.seal)
    run = Run(function, addresses, accesses, registers)
    _Execution(run, environment, mode, budget).explore()
    return run


class _Execution:
    """The `Surroundings` of the opcodes."""

    def __init__(self, run: Run, environment: Environment, mode: Mode, budget: Budget) -> None:
        self.run = run
        self.environment = environment
        self.mode = mode
        self.budget = budget
        self.target = environment.target
        self.registers = run.registers
        self.cpu = Cpu(self.registers, self, strict=mode.strict)
        blocks = run.function.blocks
        self.blocks = {block.number: block for block in blocks}
        self.following = {a.number: b.number for a, b in pairwise(blocks)}
        self.returns: list[tuple[Term, Path]] = []
        self.block = blocks[0]
        self.path = environment.start.copy()
        self.guard = self.remaining = bv.TRUE
        """The block's path condition, and what its branches so far add to that."""
        self.edges: list[tuple[int, Term, Path]] = []

    def explore(self) -> None:
        run, flow = self.run, Flow(self._successors, self._step, self._merge, self.mode.unroll)
        cuts = flow.run(self.block.number, self.path)
        run.cut = bv.any_of([self._alive(guard, path) for guard, path in cuts])
        if self.returns:
            guard, run.end = join(self.returns, self._merge)
            run.returns = self._alive(guard, run.end)
        del self.cpu  # It refers back to here, which would leave the run to the garbage collector.

    def _successors(self, number: int) -> list[int]:
        return self.blocks[number].successors

    def _merge(self, condition: Term, then: Path, otherwise: Path) -> Path:
        return then.merged(condition, otherwise, self.registers)

    def _alive(self, guard: Term, path: Path) -> Term:
        """The path is taken, and every call on it has returned."""
        if path.calls.op == "const" and not path.calls.data:
            return guard
        return guard & bv.ule(path.calls, self.environment.world.returning_calls)

    @property
    def running(self) -> Term:
        guard = self.guard if self.remaining is bv.TRUE else self.guard & self.remaining
        return self._alive(guard, self.path)

    def _step(self, number: int, guard: Term, path: Path) -> Iterator[tuple[int, Term, Path]]:
        self.budget.check()
        if self.mode.excused(self._alive(guard, path)):
            return
        self.block, self.guard, self.path = self.blocks[number], guard, path
        self.remaining, self.edges = bv.TRUE, []
        self.registers.written = path.written
        for instruction in self.block.instructions:
            self.run.accesses.notes = instruction.memory
            self.cpu.execute(instruction)
            self._record(instruction)
            if self.remaining is bv.FALSE:
                break
        else:
            if self.following.get(number) in self.block.successors:
                self.branch(bv.TRUE, self.following[number])
            elif self.environment.open_ended and number not in self.following:
                self.returns.append((self.guard & self.remaining, self.path))
            else:
                self._stop("runs off the end of a block")
        yield from self.edges

    def _record(self, instruction: Instruction) -> None:
        result = instruction.operands[0] if instruction.operands else None
        if isinstance(result, Register) and "def" in result.flags:
            place = self.target.registers.get(result.name)
            if content := self.path.written.get(place.whole if place else result.name):
                self.run.trace.append((self.guard, result, content))
        while self.cpu.broken_promises:
            self.run.broken_promises.append(self.running & self.cpu.broken_promises.pop())

    def _stop(self, what: str) -> None:
        self.run.faults.append(Fault(self.running, what))
        self.remaining = bv.FALSE

    def address_of(self, symbol: Symbol) -> Term:
        return self.run.addresses.of(symbol)

    def load(self, address: Term, size: int) -> Term:
        return self.run.accesses.load(self.path, self.running, address, size)

    def store(self, address: Term, value: Term) -> None:
        self.run.accesses.store(self.path, self.running, address, value)

    def copy(self, to: Term, start: Term, size: Term, *, may_overlap: bool) -> None:
        self.run.accesses.copy(self.path, self.running, to, start, size, may_overlap=may_overlap)

    def fill(self, to: Term, byte: Term, size: Term) -> None:
        self.run.accesses.store(self.path, self.running, to, byte, size)

    def fault_if(self, condition: Term, what: str) -> None:
        if condition is not bv.FALSE:
            self.run.faults.append(Fault(self.running & condition, what))

    def trap(self) -> None:
        nowhere = bv.const(0, 64)
        self._event(TRAP, nowhere, nowhere)
        self.remaining = bv.FALSE

    def branch(self, condition: Term, block: int) -> None:
        taken, self.remaining = self.remaining & condition, self.remaining & ~condition
        if taken is bv.FALSE:
            return
        if block not in self.block.successors:
            raise InputError(f"%bb.{block} is not among the successors of %bb.{self.block.number}")
        path = self.path.copy()
        for phi in self.blocks[block].instructions:
            if not phi.opcode.endswith("PHI"):
                break
            result, incoming = self._phi_operands(phi)
            path.written[result.name] = self.registers.copied(result, incoming)
            self.registers.undefined.clear()
        self.edges.append((block, taken, path))

    def _phi_operands(self, phi: Instruction) -> tuple[Register, Register]:
        result, *rest = phi.operands
        incoming = dict(zip(rest[1::2], rest[::2], strict=False)).get(Label(self.block.number))
        if not isinstance(result, Register) or not isinstance(incoming, Register):
            raise InputError(f"a PHI has no value for %bb.{self.block.number}")
        return result, incoming

    def jump(self, address: Term) -> None:
        if not self.run.function.jump_tables:
            raise UnsupportedError("an indirect branch")
        for block in self.block.successors:
            self.branch(bv.eq(address - self.run.addresses.label_base, label(block)), block)
        self._stop("jumps to no successor of its block")

    def jump_table_entry(self, table: Symbol, index: Term) -> Term:
        self.address_of(table)
        return self.run.addresses.jump_table_entry(table.name, index)

    def leave(self, address: Term | None = None) -> None:
        path, link = self.path.copy(), self.target.convention.link_register
        if address is None:
            stack = path.bits(self.target.stack_pointer)
            address = path.bits(link) if link else self.load(stack, 8)
        path.set(RETURN_ADDRESS, address)
        self.run.returned |= dict.fromkeys(use.name for use in self.cpu.instruction.uses())
        self.returns.append((self.guard & self.remaining, path))
        self.remaining = bv.FALSE

    def call(self, callee: Symbol | Term, *, tail: bool = False) -> None:
        path, convention = self.path, self.target.convention
        stack = path.bits(self.target.stack_pointer) + (convention.stack_start if tail else 0)
        if self.run.addresses.laid_out:
            self.fault_if(bv.ne(stack & 15, 0), "calls with a misaligned stack")
        if isinstance(callee, Symbol) and callee.offset:
            callee = self.address_of(callee)
        if isinstance(callee, Term):
            self._call_unknown("", callee, stack, tail)
        elif callee.name[0] == "@":
            self._call_unknown(callee.name[1:], self.address_of(Symbol(callee.name)), stack, tail)
        else:
            self._call_library(callee.name.removeprefix("<mcsymbol ").strip("&>"), stack, tail)
        if tail:
            self.leave()

    def tail_call_if(self, condition: Term, callee: Symbol | Term) -> None:
        path, remaining = self.path, self.remaining
        self.path, self.remaining = path.copy(), remaining & condition
        self.call(callee, tail=True)
        self.path, self.remaining = path, remaining & ~condition

    def _event(self, name: str, callee: Term, stack: Term) -> Call:
        path = self.path
        call = Call(
            self.running, path.calls, name, callee, path.copy(), stack, self.cpu.instruction
        )
        self.run.calls.append(call)
        return call

    def _call_unknown(self, name: str, callee: Term, stack: Term, tail: bool) -> None:
        call = self._event(name, callee, stack)
        self._clobber(stack, tail)
        self.environment.answer(call, self.path, self.run.accesses.exposed)
        self.path.calls += 1
        self.run.resumptions.append((call.running, name, self.path.copy()))

    def _call_library(self, name: str, stack: Term, tail: bool) -> None:
        path, convention, routine = self.path, self.target.convention, library.routine(name)
        if not routine and name not in ("memcpy", "memmove", "memset"):
            self._call_unknown(name, self.environment.library_address(name), stack, tail)
            return
        widths = routine.arguments if routine else (64, 8 if name == "memset" else 64, 64)
        places = pass_arguments(convention, [(IntType(width), ()) for width in widths])
        arguments = [fetch(path, place, stack) for (place,) in places]
        if routine:
            self.fault_if(routine.faults(*arguments), f"divides by zero in {name}")
            result, unspecified = routine.compute(*arguments), routine.unspecified(*arguments)
            if unspecified is not bv.FALSE:
                result = bv.ite(unspecified, self.cpu.junk(result.width), result)
        else:
            result = arguments[0]
            copy = partial(self.copy, may_overlap=name == "memmove")
            (self.fill if name == "memset" else copy)(*arguments)
        self._clobber(stack, tail)
        # RISC-V's library sign-extends 32 bits, as its convention has it.
        (place,) = pass_result(convention, IntType(result.width), ("signext",))
        deliver(path, [(place, result)], stack)
        self.run.resumptions.append((self.running, name, path.copy()))

    def _clobber(self, stack: Term, tail: bool) -> None:
        """A callee may ruin the registers that it need not save, and the red zone."""
        path, target, convention = self.path, self.target, self.target.convention
        kept = {target.stack_pointer, convention.link_register if tail else ""}
        saved = {target.place(name).whole: target.place(name) for name in convention.callee_saved}
        for whole in target.whole_registers:
            if whole in saved and saved[whole] != target.place(whole):
                part = path.bits(whole, 0, saved[whole].width)
                path.written[whole] = Layer(part, 0, self.registers.junk())
            elif whole not in saved and whole not in kept:
                path.written[whole] = self.registers.junk()
        if convention.red_zone and not tail and self.run.addresses.laid_out:
            junk = self.cpu.junk(8 * convention.red_zone)
            path.frame = path.frame.stored(stack - convention.red_zone, junk)
