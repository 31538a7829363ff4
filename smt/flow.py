"""Control flow at any level: run each block under its path condition, merge at joins, unroll."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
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
    """One condition and one state for paths that exclude each other."""
    guard, state = paths[-1]
    for other_guard, other in reversed(paths[:-1]):
        shared = set(bv.conjuncts(guard)).intersection(bv.conjuncts(other_guard))
        mine, theirs = (
            bv.all_of(part for part in bv.conjuncts(whole) if part not in shared)
            for whole in (guard, other_guard)
        )
        guard, state = bv.all_of([*shared, mine | theirs]), merge(theirs, other, state)
    return guard, state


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

        def visit(block: Block) -> None:
            for successor in reversed(list(self.successors(block))):
                if within is None or successor in within:
                    is_new = successor not in predecessors
                    predecessors.setdefault(successor, []).append(block)
                    if is_new:
                        visit(successor)
            postorder.append(block)

        visit(entry)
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
