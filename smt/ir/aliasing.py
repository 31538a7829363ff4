"""Accesses that must not meet, because of their `!tbaa` tags, scopes, or a `noalias` argument.

Two such accesses to one byte are undefined if either writes.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, product, starmap

from backend.errors import UnsupportedError
from backend.ir.model import Constant, Instruction, Metadata, Opaque
from smt import terms as bv
from smt.ir.behaviour import Access, Behaviour, Scope, Scopes
from smt.ir.run import Run, semantics
from smt.memory import origin
from smt.memory.history import Memory, Write, without
from smt.terms import Assignment, Term
from smt.values import Value

Tag = tuple[object, ...]
"""The path from the accessed place to the root of the types: a type's name and an offset each."""


def tagged_parts(instruction: Instruction, size: Term) -> Iterator[tuple[int, Term, Tag | None]]:
    """The offset, the size and the tag of each part of an access."""
    yield 0, size, tag_of(instruction)
    if fields := instruction.metadata.get("tbaa.struct"):
        for offset, length, tag in zip(*[iter(fields.items)] * 3, strict=False):
            if isinstance(offset, Constant) and isinstance(length, Constant) and tag:
                inside = bv.ule(bv.like(size, offset.value + length.value), size)
                if inside is bv.TRUE and isinstance(tag, Metadata):
                    yield offset.value, bv.like(size, length.value), _tag(tag)


@lru_cache(maxsize=1024)
def _tag(node: Metadata) -> Tag:
    match node.items:
        case [Metadata() as type_, Metadata(), Constant(value=offset)] | [
            Metadata() as type_,
            Metadata(),
            Constant(value=offset),
            Constant(value=0),
        ]:
            return tuple(_path(type_, offset))
    raise UnsupportedError("this form of !tbaa")


def _path(type_: Metadata, offset: int) -> Iterator[object]:
    """From a struct into the field at the offset, and from a scalar to its parent."""
    visited = set()
    while type_ not in visited:
        visited.add(type_)
        yield _spelling(type_), offset
        members = type_.items[1::2]
        starts = [item.value for item in type_.items[2::2] if isinstance(item, Constant)] or [0]
        for member, start in reversed(list(zip(members, starts, strict=False))):
            if start <= offset and isinstance(member, Metadata):
                type_, offset = member, offset - start
                break


def _spelling(type_: Metadata) -> object:
    """A type's name and fields, which identify it in either module."""
    return tuple(
        str(item.items[:1]) if isinstance(item, Metadata) else str(item) for item in type_.items
    )


def _unrelated(a: object, b: object) -> bool:
    if not isinstance(a, tuple) or not isinstance(b, tuple):
        return False
    return a[-1] == b[-1] and a[0] not in b and b[0] not in a


def tag_of(instruction: Instruction) -> Tag | None:
    node = instruction.metadata.get("tbaa")
    return _tag(node) if node else None


def mark_writes(memory: Memory, since: Memory, tag: Tag | None) -> Memory:
    step = memory
    while tag and step is not since and isinstance(step, Write):
        step.tag, step = tag, step.previous
    return memory


def seen_by(tag: Tag, memory: Memory, done: dict[Memory, Memory]) -> Memory:
    """Memory less the writes that a load with this tag must not meet, as an optimizer sees it."""
    return without(memory, lambda write: _unrelated(tag, write.tag), done)


@semantics("llvm.experimental.noalias.scope.decl")
def declare_scopes(run: Run, call: Instruction, *scopes: Value) -> Value:
    """Each time it runs, it starts new scopes, which say nothing of the earlier accesses."""
    operand = call.operands[0]
    for _, scope, earlier in _scopes(run, operand.node if isinstance(operand, Opaque) else None):
        run.declarations[scope] += 1
        run.doubt("an alias scope that is declared again", bv.const(earlier > 0, 1))
    return []


def scopes_of(run: Run, instruction: Instruction) -> Scopes | None:
    lists = [instruction.metadata.get(kind) for kind in ("alias.scope", "noalias")]
    return Scopes(*[_scopes(run, node) for node in lists]) if any(lists) else None


def _scopes(run: Run, node: Metadata | None) -> frozenset[Scope]:
    scopes = (item for item in (node.items if node else ()) if isinstance(item, Metadata))
    return frozenset((tuple(each.items[1:2]), each, run.declarations[each]) for each in scopes)


def _kept_apart(a: Scopes | None, b: Scopes | None) -> bool:
    """Whether, in some domain, `b` is apart from every scope that `a` is inside."""
    if not a or not b:
        return False
    return bool({scope[0] for scope in a.inside} - {scope[0] for scope in a.inside - b.apart})


def _exclusive_arguments(behaviour: Behaviour) -> list[int]:
    arguments = behaviour.function.signature.arguments
    return [index + 1 for index, each in enumerate(arguments) if "noalias" in each.attributes]


def _through(access: Access, argument: int) -> Term:
    assert access.pointer.origin
    return bv.eq(origin.argument_of(access.pointer.origin), argument)


def restricts_aliasing(behaviour: Behaviour) -> bool:
    marked = any(each.tag or each.scopes for each in behaviour.accesses)
    return marked or bool(_exclusive_arguments(behaviour))


def adds_restrictions(source: Behaviour, target: Behaviour) -> bool:
    """False where every restricted access of the target is plainly one of the source's."""

    def marks(behaviour: Behaviour) -> set[object]:
        exclusive = _exclusive_arguments(behaviour)
        return {
            (each.guard, each.pointer.bits, each.size, each.writes, mark)
            for each in behaviour.accesses
            for mark in (each.tag, each.scopes, *[(n, _through(each, n)) for n in exclusive])
            if mark
        }

    return not marks(target) <= marks(source)


def clash_at(behaviour: Behaviour, address: Term, obj: Term) -> Term:
    """Whether two accesses that must not meet do meet at this byte."""
    touches = [
        (each, each.guard & bv.eq(each.obj, obj) & bv.ult(address - each.pointer.bits, each.size))
        for each in behaviour.accesses
    ]

    def meet(left: list[tuple[Access, Term]], right: list[tuple[Access, Term]]) -> Term:
        both = bv.any_of(hit for _, hit in left) & bv.any_of(hit for _, hit in right)
        return both & bv.any_of(hit for access, hit in left + right if access.writes)

    by_tag, by_scopes = defaultdict(list), defaultdict(list)
    for touch in touches:
        by_tag[touch[0].tag].append(touch)
        by_scopes[touch[0].scopes].append(touch)
    clashes = [meet(by_tag[a], by_tag[b]) for a, b in combinations(by_tag, 2) if _unrelated(a, b)]
    for a, b in product(by_scopes, by_scopes):
        if _kept_apart(a, b):
            # An access that is apart from its own scope still does not clash with itself.
            groups = combinations([[each] for each in by_scopes[a]], 2)
            clashes += starmap(meet, groups) if a == b else [meet(by_scopes[a], by_scopes[b])]
    for argument in _exclusive_arguments(behaviour):
        inside = [(access, hit & _through(access, argument)) for access, hit in touches]
        outside = [(access, hit & ~_through(access, argument)) for access, hit in touches]
        clashes.append(meet(inside, outside))
    return bv.any_of(clashes)


def no_clashes(behaviour: Behaviour, model: Assignment) -> Iterator[Term]:
    """That nothing clashes where, in the model, one access starts inside another."""
    made = [access for access in behaviour.accesses if model[access.guard]]
    spans = [(model[each.obj], model[each.pointer.bits], model[each.size]) for each in made]
    for index, (obj, start, _) in enumerate(spans):
        others = spans[:index] + spans[index + 1 :]
        if any(obj == other and 0 <= start - low < size for other, low, size in others):
            yield ~clash_at(behaviour, made[index].pointer.bits, made[index].obj)
