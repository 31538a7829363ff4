"""The control-flow graph of a function."""

from __future__ import annotations

from functools import reduce

from backend.ir.model import Block, Function


def predecessors(function: Function) -> dict[Block, list[Block]]:
    """For each block, the source of each edge into it: a block with two edges is listed twice."""
    sources: dict[Block, list[Block]] = {block: [] for block in function.blocks}
    for block in function.blocks:
        for successor in block.successors:
            sources[successor].append(block)
    return sources


def reverse_postorder(function: Function) -> list[Block]:
    """The reachable blocks, each before its successors but for back edges."""
    entry = function.blocks[0]
    order, seen = [], {entry}
    stack = [(entry, reversed(entry.successors))]
    while stack:
        block, successors = stack[-1]
        for successor in successors:
            if successor not in seen:
                seen.add(successor)
                stack.append((successor, reversed(successor.successors)))
                break
        else:
            order.append(block)
            stack.pop()
    return order[::-1]


def immediate_dominators(function: Function) -> dict[Block, Block]:
    """For each reachable block, in reverse postorder. The entry is its own."""
    order = reverse_postorder(function)
    rank = {block: index for index, block in enumerate(order)}
    sources = predecessors(function)
    parent = {order[0]: order[0]}

    def meet(left: Block, right: Block) -> Block:
        while left is not right:
            if rank[left] > rank[right]:
                left = parent[left]
            else:
                right = parent[right]
        return left

    settled = False
    while not settled:
        settled = True
        for block in order[1:]:
            known = [source for source in sources[block] if source in parent]
            # Deepest first, so that a block with many predecessors walks the tree only once.
            dominator = reduce(meet, sorted(known, key=rank.__getitem__, reverse=True))
            if parent.get(block) is not dominator:
                parent[block], settled = dominator, False
    return parent


class Dominators:
    """Answers in constant time whether every path to one block passes through another."""

    def __init__(self, function: Function) -> None:
        self.parent = immediate_dominators(function)
        entry, *others = self.parent
        self._size = dict.fromkeys(self.parent, 1)
        for block in reversed(others):
            self._size[self.parent[block]] += self._size[block]
        self._first, free = {entry: 0}, {entry: 1}
        for block in others:
            self._first[block] = free[self.parent[block]]
            free[self.parent[block]] += self._size[block]
            free[block] = self._first[block] + 1

    def dominates(self, above: Block, below: Block) -> bool:
        """A block dominates itself, and every block dominates an unreachable one."""
        if below not in self._first:
            return True
        return (
            above in self._first
            and 0 <= self._first[below] - self._first[above] < self._size[above]
        )
