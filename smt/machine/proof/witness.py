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


def registers_on_entry(environment: Environment, found: Counterexample) -> dict[str, str]:
    """Those of the arguments, and any other whose junk the failure reads."""
    target, read = environment.target, set(subterms([found.obligation.claim]))
    arguments = environment.arguments if isinstance(environment, SourceEnvironment) else []
    names = [place.register for each in arguments for place in each.locations if place.register]
    wholes = [target.place(name).whole for name in names]
    for whole in target.whole_registers:
        if not read.isdisjoint(entry_unknown(whole, word) for word in (0, 1)):
            wholes.append(whole)
    widths = {whole: min(target.place(whole).width, 128) for whole in wholes}
    return {
        whole: hex(found.model[environment.start.bits(whole, 0, width)])
        for whole, width in widths.items()
    }


def describe(environment: Environment, run: Run, found: Counterexample) -> Witness:
    model = found.model
    words = found.obligation.explain(model)
    witness = Witness({}, *words)
    if isinstance(environment, SourceEnvironment):
        witness = Describer(environment.world, model).witness(environment.source, None, words)
    values = {name: hex(model[value]) for guard, name, value in values_of(run) if model[guard]}
    inputs = witness.inputs | registers_on_entry(environment, found)
    return replace(witness, inputs=inputs, target_values=values)
