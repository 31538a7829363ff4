"""`prove`: pair up the functions that a user brought, and judge each pair."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from backend.errors import InputError
from backend.ir.listing import Listing, ModuleText
from fuzzer.checking.examine import Outcome, Setup, guarded
from fuzzer.checking.tasks import Task
from fuzzer.judge import judge_pair

SHARES = 64
"""Into how many tasks the pairs are cut. A few hard pairs take most of the time."""


def pair_tasks(source: ModuleText, target: ModuleText | None, setup: Setup) -> list[Task]:
    """Pair two modules by name, or in one module each @srcX with its @tgtX."""
    pairs = _within(source) if target is None else paired_by_name(source, target)

    def run(names: Sequence[str]) -> Iterator[Outcome]:
        for name in names:
            yield guarded(setup, name, partial(judge_pair, *pairs[name]))

    return Task(source.origin, list(pairs), run).split(1 + len(pairs) // SHARES)


def _within(module: ModuleText) -> dict[str, tuple[Listing, Listing]]:
    partners = {name: f"tgt{name[3:]}" for name in module.definitions if name.startswith("src")}
    if not partners:
        raise InputError(f"{module.origin}: defines no @src. Add @src and @tgt, or name two files")
    return _paired(module, module, partners)


def paired_by_name(source: ModuleText, target: ModuleText) -> dict[str, tuple[Listing, Listing]]:
    if not source.definitions:
        raise InputError(f"{source.origin}: defines no function")
    if list(source.definitions) == ["src"] and list(target.definitions) == ["tgt"]:
        return _paired(source, target, {"src": "tgt"})
    return _paired(source, target, {name: name for name in source.definitions})


def _paired(
    source: ModuleText, target: ModuleText, partners: dict[str, str]
) -> dict[str, tuple[Listing, Listing]]:
    for name, partner in partners.items():
        if partner not in target.definitions:
            raise InputError(
                f"{target.origin}: defines no @{partner} to go with @{name} of {source.origin}"
            )
    return {
        name: (source.definitions[name], target.definitions[partner])
        for name, partner in partners.items()
    }
