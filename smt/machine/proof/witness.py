"""A counterexample at the machine level in words: it adds the registers on entry to the inputs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from backend.errors import UnsupportedError
from smt.machine.environment import Environment, entry_unknown
from smt.machine.execution import Run
from smt.machine.proof.source import SourceEnvironment
from smt.proof.problem import Counterexample
from smt.terms import Term
from smt.terms.core import subterms
from smt.verdict import Witness
from smt.witness import Describer


def values_of(run: Run) -> Iterator[tuple[Term, str, Term]]:
    """Each result with its path condition and its register's name, in the order of execution."""
    for guard, register, content in run.trace:
        # The flags have no value as a number.
        with suppress(UnsupportedError):
            _, low, width = run.registers.place(register)
            name = f"{register.name}.{register.sub}" if register.sub else register.name
            yield guard, name, content.read(low, width)


def describe(environment: Environment, run: Run, found: Counterexample) -> Witness:
    model = found.model
    words = found.obligation.explain(model)
    witness, passing = Witness({}, *words), set()
    if isinstance(environment, SourceEnvironment):
        witness = Describer(environment.world, model).witness(environment.source, None, words)
        passing = {place.register for each in environment.arguments for place in each.locations}
    target, read = environment.target, set(subterms([found.obligation.claim]))
    passing = {target.place(name).whole for name in passing if name}
    registers = {
        name: hex(model[environment.start.bits(name, 0, min(target.place(name).width, 128))])
        for name in target.whole_registers
        if name in passing or not read.isdisjoint(entry_unknown(name, word) for word in (0, 1))
    }
    values = {name: hex(model[value]) for guard, name, value in values_of(run) if model[guard]}
    return replace(witness, inputs=witness.inputs | registers, target_values=values)
