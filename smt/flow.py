"""Control flow at any level: run each block under its path condition, merge at joins, unroll."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from operator import not_
from typing import Generic, TypeVar

from smt import terms as bv
from smt.terms import Term

MAX_CERTAIN_ROUNDS = 64
"""A loop goes on past the bound, up to here, while constants alone decide that it does."""

Block = TypeVar("Block", bound=Hashable)
State = TypeVar("State")

Merge = Callable[[Term, State, State], State]
"""The first state where the condition holds, else the second."""


def join(paths: Sequence[tuple[Term, State]], merge: Merge[State]) -> tuple[Term, State]:
    """One condition and one state for paths that exclude each other.

    They are split by the earliest test on which they differ, so the result depends neither on the
    order of the blocks nor on the empty ones between them.
    """
    if len(paths) == 1:
        return paths[0]
    literals = [set(bv.conjuncts(guard)) for guard, _ in paths]
    shared = set.intersection(*literals)
    test = min(set.union(*literals) - shared, key=_age, default=bv.TRUE)
    if test is bv.TRUE:
        groups = paths[:1], paths[1:]
    else:
        taken = [test in each for each in literals]
        groups = list(compress(paths, taken)), list(compress(paths, map(not_, taken)))
    (guard, state), (other_guard, other) = (join(group, merge) for group in groups)
    mine, theirs = (
        bv.all_of(part for part in bv.conjuncts(whole) if part not in shared)
        for whole in (guard, other_guard)
    )
    selector = test if ~test in bv.conjuncts(theirs) else mine
    return bv.all_of([*shared, mine | theirs]), merge(selector, state, other)


def _age(literal: Term) -> tuple[int, bool]:
    negated = literal.op == "not"
    return (literal.args[0] if negated else literal).serial, negated


@dataclass
class Flow(Generic[Block, State]):
    successors: Callable[[Block], Iterable[Block]]
    step: Callable[[Block, Term, State], Iterable[tuple[Block, Term, State]]]
    """Run a block under its path condition. Gives each edge out, with that edge's own condition."""
    merge: Merge[State]
    unroll: int
    _waiting: defaultdict[Block, list[tuple[Term, State]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    _cut: list[tuple[Term, State]] = field(default_factory=list)

    def run(self, entry: Block, start: State) -> list[tuple[Term, State]]:
        """Run every path. Gives those that were cut short, because a loop went past the bound."""
        self._waiting[entry].append((bv.TRUE, start))
        self._run_region(self._components(entry, None))
        return self._cut

    def _run_region(self, components: list[list[Block]]) -> None:
        for header, *body in components:
            inner = self._components(header, set(body))[1:] if body else []
            if any(block in self._waiting for block in body) and header not in self._waiting:
                self._run_region(inner)  # A loop with several entries was entered past its header.
            rounds, previous = 0, None
            while paths := self._waiting.pop(header, None):
                guard, state = join(paths, self.merge)
                if rounds > (MAX_CERTAIN_ROUNDS if guard is previous else 0) + self.unroll:
                    self._cut.append((guard, state))
                    break
                for block, condition, after in self.step(header, guard, state):
                    if (taken := guard & condition) is not bv.FALSE:
                        self._waiting[block].append((taken, after))
                self._run_region(inner)
                rounds, previous = rounds + 1, guard

    def _components(self, entry: Block, within: set[Block] | None) -> list[list[Block]]:
        """The strongly connected components in running order, each with its header first."""
        postorder: list[Block] = []
        predecessors: dict[Block, list[Block]] = {entry: []}
        self._visit(entry, within, predecessors, postorder)
        components, placed = [], set()
        for header in reversed(postorder):
            if header not in placed:
                placed.add(header)
                component = [header]
                for block in component:
                    new = [
                        each for each in dict.fromkeys(predecessors[block]) if each not in placed
                    ]
                    placed.update(new)
                    component += new
                components.append(component)
        return components

    def _visit(
        self,
        block: Block,
        within: set[Block] | None,
        predecessors: dict[Block, list[Block]],
        postorder: list[Block],
    ) -> None:
        for successor in reversed(list(self.successors(block))):
            if within is None or successor in within:
                is_new = successor not in predecessors
                predecessors.setdefault(successor, []).append(block)
                if is_new:
                    self._visit(successor, within, predecessors, postorder)
        postorder.append(block)
