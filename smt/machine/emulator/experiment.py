"""Runs the final object code on a counterexample, and compares what happens with the prediction."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from backend.errors import UnsupportedError
from smt import terms as bv
from smt.machine.emulator.linker import BASE, Image, link
from smt.machine.emulator.sandbox import Ending, Sandbox
from smt.machine.proof.claims import PAGE_BITS, Claim, subject_of
from smt.machine.proof.witness import registers_on_entry
from smt.machine.refinement import Attempt, MachineProver
from smt.proof.choosing import first_broken
from smt.proof.decide import assuming
from smt.proof.problem import Counterexample
from smt.terms import Assignment, Term
from smt.terms.core import subterms
from smt.terms.solver import UndecidedError
from smt.verdict import Kind

LOWEST_ADDRESS = 0x1000
RETURN_ADDRESS = BASE - 0x1000
MAX_GLOBAL = 1 << 20


@dataclass(frozen=True)
class Execution:
    confirmed: bool | None
    """None where the code could not be run on any witness."""
    account: str
    contradicts: bool = False
    """The run differs from the prediction for no reason that the semantics know: our bug."""


def run_witness(prover: MachineProver, code: bytes, shown: Mapping[str, str]) -> Execution:
    """Run the code of the snapshot that the prover has just refuted.

    `shown` are the inputs that the user sees. If the run needs others, its account gives them.
    """
    assert prover.refutation
    environment = prover.claims.environment
    globals_ = {known.label[1:]: known for _, known in environment.world.globals.values()}
    sizes = {name: min(Assignment()[known.size], MAX_GLOBAL) for name, known in globals_.items()}
    try:
        image = link(code, environment.target.name, sizes)
        found = _runnable_witness(prover, image)
        execution = _run(prover, found, image, placed=image.symbols.keys() >= globals_.keys())
    except UndecidedError:
        return Execution(None, "not run: no witness that the emulator can hold was found in time")
    except UnsupportedError as error:
        return Execution(None, f"not run: {error}")
    registers = registers_on_entry(environment, found)
    if registers.items() <= shown.items():
        return execution
    inputs = ", ".join(f"{name} = {value}" for name, value in registers.items())
    return replace(execution, account=f"{execution.account} (with {inputs})")


def _runnable_witness(prover: MachineProver, image: Image) -> Counterexample:
    assert prover.refutation
    (attempt, found), return_address = prover.refutation, prover.claims.environment.return_address
    if return_address not in subterms([found.obligation.violation]):
        found = replace(found, model=found.model.updated({return_address.data: RETURN_ADDRESS}))
    feasible = bv.all_of(_feasible(prover, image))
    if found.model[feasible]:
        return found
    prover.search.allow(prover.limits.timeout)
    sure = ~bv.any_of([doubt.condition for doubt in attempt.problem.doubts()])
    other = first_broken(prover.search, assuming(attempt.problem, feasible & sure))
    if other is None:
        raise UnsupportedError("every witness needs memory where the code or the stack is")
    return other


def _run(prover: MachineProver, found: Counterexample, image: Image, *, placed: bool) -> Execution:
    """`placed` says that every global lies where the witness has it."""
    assert prover.refutation and isinstance(found.obligation, Claim)
    attempt, claim = prover.refutation[0], found.obligation
    # A draw makes the model record each byte that it is asked for.
    model = Assignment(found.model.variables, found.model.functions, found.model.draw or _zero)
    sandbox = Sandbox(prover.claims.environment, attempt.run, model, image)
    touched = [each for each in prover.claims.specification.touched if model[each.running]]
    sandbox.prepare(touched, claim.sighting.seen if claim.sighting else claim.claim)
    stop = claim.sighting and claim.sighting.call
    ending = sandbox.run(model[stop.ordinal] if stop else None)
    exact = placed and not _reads_junk(attempt, claim)
    return _compare(claim, model, sandbox, ending, exact=exact, free=bool(attempt.problem.choices))


def _zero(unknown: Term, args: tuple[int, ...]) -> int:
    return 0


def _feasible(prover: MachineProver, image: Image) -> Iterator[Term]:
    """Globals lie where the linker put them, and other memory is clear of code and stack."""
    environment = prover.claims.environment
    known = [each for _, each in environment.world.globals.values()]
    for each in known:
        if each.label[1:] in image.symbols:
            yield bv.eq(each.base, image.symbols[each.label[1:]])
    yield bv.eq(environment.world.returning_calls, -1)
    yield bv.eq(environment.return_address, RETURN_ADDRESS)

    def taken(address: Term) -> Term:
        in_global = bv.any_of(
            [environment.world.objects.contains(k.number, address) for k in known]
        )
        in_image = bv.ult(address - RETURN_ADDRESS, len(image.data) + (2 << PAGE_BITS))
        unusable = ~bv.ult(address - LOWEST_ADDRESS, -2 * LOWEST_ADDRESS)
        return unusable | environment.in_stack(address) | (in_image & ~in_global)

    yield prover.claims.clear_of(taken)
    for access in prover.claims.specification.touched:
        yield bv.implies(access.running, bv.ule(access.size, MAX_GLOBAL))


def _reads_junk(attempt: Attempt, claim: Claim) -> bool:
    """Whether hardware is free to do otherwise than the model did."""
    junk = set(attempt.run.registers.unknowns.variables)
    return not junk.isdisjoint(subterms([claim.claim]))


def _compare(
    claim: Claim, model: Assignment, sandbox: Sandbox, ending: Ending, *, exact: bool, free: bool
) -> Execution:
    """With `free`, the source has choices, so only the predicted value is known to be wrong."""
    sighting = claim.sighting
    if ending.fault:
        if claim.kind is Kind.UB:
            return Execution(True, f"expected defined behaviour, seen {ending.fault}")
        return Execution(None, f"not run to the end: {ending.fault}")
    if sighting is None:
        if claim.kind is Kind.UB:
            return Execution(False, "the code ran without a fault on this witness")
        return Execution(None, "not run: the witness is about which calls or accesses are made")
    if ending.at_call != bool(sighting.call):
        return Execution(False, "the code took another path than predicted", exact)
    stack = sighting.call.stack if sighting.call else bv.const(0, 64)
    seen = model[sighting.expectation.look(sandbox, stack)]
    expected, predicted = model[sighting.expectation.value], model[sighting.seen]
    account = f"{subject_of(sighting, model)}: expected {expected:#x}, seen {seen:#x}"
    if seen == predicted:
        return Execution(True, account)
    if exact:
        return Execution(False, f"{account}, though the prover predicted {predicted:#x}", True)
    return Execution(seen != expected and not free, account)
