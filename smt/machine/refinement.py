"""Judges the machine snapshots of one function, each against the same source."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from backend.errors import UnsupportedError
from backend.ir import model as ir
from backend.ir.layout import DataLayout
from backend.ir.types import VOID
from backend.mir.model import Function
from backend.targets import Target
from smt import terms as bv
from smt.ir import execute as ir_execution
from smt.ir.behaviour import Behaviour
from smt.ir.sealing import needs_seals, sealing_like
from smt.machine.addresses import Addresses
from smt.machine.contents import Seal, unsealed
from smt.machine.environment import Environment
from smt.machine.execution import Mode, Run, execute
from smt.machine.proof.allocas import place_allocas, specify_in_place
from smt.machine.proof.bytewise import by_byte
from smt.machine.proof.claims import Claim, Claims, Sighting
from smt.machine.proof.demands import specify
from smt.machine.proof.earlier import choices_of, specify_earlier
from smt.machine.proof.source import SourceEnvironment
from smt.machine.proof.specification import Expectation
from smt.machine.proof.witness import describe, values_of
from smt.proof.choosing import first_broken
from smt.proof.decide import assuming, decide
from smt.proof.problem import Counterexample, Goal, Problem
from smt.proof.search import Search
from smt.prover import coverage, guarded, is_vacuous
from smt.terms import Term
from smt.terms.core import RULES, forget_terms, subterms
from smt.terms.solver import UndecidedError
from smt.values import leaves
from smt.verdict import Limits, Status, Verdict
from smt.world import World


@dataclass(frozen=True)
class Attempt:
    """One snapshot's run, and what there is to prove about it."""

    run: Run
    problem: Problem
    claims: Sequence[Claim]


class MachineProver:
    """Its terms last until another prover starts, so use one at a time."""

    def __init__(self, source: ir.Function | Function, target: Target, limits: Limits) -> None:
        self.source = source
        self.target = target
        self.limits = limits
        self._least_timeout = limits.timeout / 16
        self.refutation: tuple[Attempt, Counterexample] | None = None
        """The latest one."""
        self._verdicts: dict[tuple[frozenset[Goal], Term], Verdict] = {}
        self._accepted: dict[tuple[Term, Expectation], Term] = {}
        """What the last snapshot that was not refuted had in each place."""
        self._seals = isinstance(source, ir.Function) and needs_seals(source, limits)
        self._seal: Seal = unsealed
        self._undecided: set[Goal] = set()
        self._by_placement: dict[frozenset[tuple[Term, Term]], Claims] = {}

    @cached_property
    def search(self) -> Search:
        forget_terms()
        source = self.source
        if isinstance(source, Function):
            signature = ir.Signature(source.name, VOID, [])
            source = ir.Function(signature, [], DataLayout.parse(self.target.layout))
        return Search(World(source), plain=self.limits.plain)

    @cached_property
    def claims(self) -> Claims:
        source, world, budget = self.source, self.search.world, self.search.budget
        if isinstance(source, Function):
            environment = Environment(self.target, world)
            specification = specify_earlier(source, environment, self.limits, budget)
            return Claims(specification, environment, self.search)
        if source.layout.big_endian or source.layout.pointer_width() != 64:
            raise UnsupportedError("machine code for this data layout")
        behaviour = self._run_source()
        if self._seals:
            self._seal = sealing_like(behaviour, self.search.samples)
        informed = SourceEnvironment(self.target, world, behaviour)
        return Claims(specify(informed), informed, self.search)

    def _run_source(self) -> Behaviour:
        assert isinstance(self.source, ir.Function)
        world, unroll = self.search.world, self.limits.unroll
        return ir_execution.execute(
            self.source, world, "source", unroll, flat=True, seals=self._seals
        )

    def check(self, function: Function, *, framed: bool, alone: bool = False) -> Verdict:
        """`framed` says that the frame is laid out, so that callee-saved registers must be kept.

        What was left undecided about an earlier snapshot is that one's burden, unless `alone`.
        """
        return self._guarded(lambda: self._check(function, framed, alone))

    def check_given(
        self, function: Function, before: Function, *, framed: tuple[bool, bool]
    ) -> Verdict:
        """Whether the function is right on the inputs on which the snapshot before it is, which
        has just been refuted."""
        assert self.refutation
        demanded = self.refutation[1].obligation.premise

        def prove() -> Verdict:
            old = self.attempt(before, framed=framed[0], junk="earlier")
            new = self.attempt(function, framed=framed[1])
            choices = [*new.problem.choices, *choices_of(old.run)]
            problem = assuming(new.problem, ~old.problem.violation)
            problem = replace(problem, choices=choices, target_choices=choices_of(new.run))
            verdict = self._decide(new, problem)
            if verdict.status is Status.REFUTED:
                return verdict
            if new.problem.choices:
                raise UnsupportedError("`freeze` or `undef` in a function that is already wrong")
            self.search.allow(self.limits.timeout)
            if not self.search.example(demanded & ~old.problem.violation):
                raise UnsupportedError("a function that is already wrong on every input")
            return verdict

        return self._guarded(prove)

    def check_on_witness(self, function: Function, *, framed: bool) -> Verdict:
        """Judge a snapshot on the inputs of the latest refutation alone, which is far easier."""

        def prove() -> Verdict:
            attempt = self.attempt(function, framed=framed)
            return self._decide(attempt, assuming(attempt.problem, self._witness_inputs()))

        return self._guarded(prove)

    def _witness_inputs(self) -> Term:
        """That the arguments, and the bytes that the code loads, are as in the latest witness."""
        assert self.refutation
        attempt, found = self.refutation
        arguments = leaves(self.search.world.arguments)
        inputs = [term for leaf in arguments for term in (leaf.bits, leaf.poison)]
        inputs += [term for term in subterms(attempt.run.accesses.loaded) if term.op == "apply"]
        return bv.all_of([bv.eq(term, found.model[term]) for term in inputs])

    def vacuous(self) -> bool:
        """After a proof: whether the source is shown to be undefined on every input."""
        return is_vacuous(self.search, self.claims.specification.defined)

    def first_false_flag(self, earlier: Sequence[Function]) -> int | None:
        """If the latest refutation arises only where a flag such as `nsw` is false in the snapshot
        before: the first of the snapshots from which on that flag taints the outcome."""
        assert self.refutation
        guilty, witness, first = self.refutation[0], self._witness_inputs(), None
        with suppress(UndecidedError, UnsupportedError):
            for index in reversed(range(len(earlier))):
                strict = self.attempt(earlier[index], framed=False, strict=True)
                broken = bv.any_of(strict.run.broken_promises)
                if broken is bv.FALSE or not first_broken(
                    self.search, assuming(strict.problem, witness)
                ):
                    break
                # A promise about junk can be false on any input.
                unsure = set(strict.run.registers.unknowns.variables) & {*subterms([broken])}
                elsewhere = assuming(guilty.problem, ~broken)
                if first is None and not unsure and first_broken(self.search, elsewhere):
                    break
                first = index
        return first

    def attempt(
        self, function: Function, *, framed: bool, junk: str = "junk", strict: bool = False
    ) -> Attempt:
        """Starts a new budget."""
        budget = self.search.allow(self.limits.timeout)
        environment = self.claims.environment
        addresses = Addresses(function, environment.stack, environment.global_address)
        placement = place_allocas(environment, addresses)
        demands = self._placed(placement.slots)
        specification, environment = demands.specification, demands.environment
        # A rotated loop meets its header once more or less for the same work.
        mode = Mode(self.limits.unroll + 1, junk, strict, specification.is_past_bound, self._seal)
        run = execute(addresses, environment, mode, budget, placement.exposed)
        claims = demands.about(run, framed=framed)
        answers = [value for _, _, value in values_of(run)] if specification.choices else []
        problem = Problem(
            claims,
            specification.choices,
            # The IR's choices are better guessed from the values that it would have anyway.
            () if isinstance(environment, SourceEnvironment) else choices_of(run),
            answers=answers[::-1],
            probes=[environment.probe],
            doubts=lambda: [*specification.doubts, *placement.doubts],
            wishes=specification.wishes,
        )
        return Attempt(run, problem, claims)

    def _placed(self, slots: dict[Term, Term]) -> Claims:
        key, environment = frozenset(slots.items()), self.claims.environment
        if key and key not in self._by_placement and isinstance(environment, SourceEnvironment):
            placed = specify_in_place(environment, slots, self._run_source)
            self._by_placement[key] = Claims(*placed, self.search)
        return self._by_placement.get(key, self.claims)

    def _guarded(self, prove: Callable[[], Verdict]) -> Verdict:
        """Even the plain encoding keeps sums in normal form: addresses are told apart by it."""
        sums = {op: RULES[op] for op in ("add", "sub", "mul", "sum")}

        def with_sums() -> Verdict:
            RULES.update(sums)
            return prove()

        return guarded(with_sums, self.limits)

    def _check(self, function: Function, framed: bool, alone: bool) -> Verdict:
        attempt = self.attempt(function, framed=framed)
        if alone and (again := self._same_witness(attempt)):
            return self._refuted(attempt, again)
        claims: dict[Goal, Claim] = {}
        for claim in attempt.claims:
            claims.setdefault((claim.premise, claim.claim), claim)
        goals = frozenset(claims.keys() - self._undecided)
        verdict = self._verdicts.get((goals, attempt.run.cut))
        if verdict is None:
            eased = [self._eased(claim) for goal, claim in claims.items() if goal in goals]
            try:
                verdict = self._decide(attempt, replace(attempt.problem, obligations=eased))
            except UndecidedError:
                self._undecided |= goals
                # The next snapshots are likely as hard, and there may be dozens.
                halved = max(self.limits.timeout / 2, self._least_timeout)
                self.limits = replace(self.limits, timeout=halved)
                self._accept(attempt)
                raise
        if verdict.status is not Status.REFUTED:
            self._verdicts[goals, attempt.run.cut] = verdict
            self._accept(attempt)
            if alone and self._undecided:
                raise UndecidedError
        return verdict

    def _accept(self, attempt: Attempt) -> None:
        if not attempt.problem.choices:
            for claim in attempt.claims:
                if claim.sighting and claim.claim is _equation(claim.sighting):
                    self._accepted[claim.premise, claim.sighting.expectation] = claim.sighting.seen

    def _eased(self, claim: Claim) -> Claim:
        """A snapshot is closer to the one before it than to the source."""
        sighting = claim.sighting
        before = sighting and self._accepted.get((claim.premise, sighting.expectation))
        if not sighting or claim.claim is not _equation(sighting):
            return claim

        def sufficient() -> list[Goal] | None:
            goal = claim.premise, bv.eq(before, sighting.seen) if before else claim.claim
            address = sighting.expectation.address
            return (by_byte(goal, address) if address else None) or ([goal] if before else None)

        return replace(claim, sufficient=sufficient)

    def _decide(self, attempt: Attempt, problem: Problem) -> Verdict:
        found, specification = decide(self.search, problem, self.limits), self.claims.specification
        if found is None:
            cut = specification.cut | attempt.run.cut
            return coverage(self.search, specification.defined, cut, self.limits)
        return self._refuted(attempt, found)

    def _same_witness(self, attempt: Attempt) -> Counterexample | None:
        """The latest counterexample, if it also serves for this snapshot."""
        if not self.refutation or attempt.problem.choices:
            return None
        model, world = self.refutation[1].model, self.search.world
        if any(model[doubt.condition] for doubt in attempt.problem.doubts()):
            return None
        for claim in attempt.claims:
            if model[claim.violation] and not world.broken_axioms(claim.violation, model):
                return Counterexample(model, claim)
        return None

    def _refuted(self, attempt: Attempt, found: Counterexample) -> Verdict:
        self.refutation = attempt, found
        witness = describe(self.claims.environment, attempt.run, found)
        return Verdict(Status.REFUTED, found.obligation.kind, witness=witness)


def _equation(sighting: Sighting) -> Term:
    return bv.eq(sighting.expectation.value, sighting.seen)
