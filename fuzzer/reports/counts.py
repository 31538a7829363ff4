"""The part of a summary that all commands share."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict

from fuzzer.checking.examine import Setup
from fuzzer.checking.tally import Tally
from fuzzer.reports.layout import counted, indented, table
from smt.verdict import Status

BEST_FIRST = tuple(reversed(Status))
SHOWN_CONSTRUCTS = 15

Json = dict[str, object]


def tally_json(tally: Tally, setup: Setup) -> Json:
    summary: Json = {
        "counts": by_status(tally.verdicts),
        "changed": tally.changed,
        "vacuous": tally.vacuous,
        "passes": passes_json(tally.passes),
        "unsupported": dict(tally.unsupported.most_common()),
        "own_bugs": [asdict(bug) for bug in tally.own_bugs.values()],
    }
    if setup.baseline:
        summary["baseline"] = {"differing": tally.differing, "inherited": tally.inherited}
    return summary


def passes_json(passes: dict[str, Counter[Status]]) -> Json:
    return {
        name: {"changed": counts.total(), **by_status(counts)}
        for name, counts in passes.items()
        if name
    }


def by_status(counts: Counter[Status]) -> dict[str, int]:
    return {status.value: counts[status] for status in BEST_FIRST}


def verdict_counts(tally: Tally) -> str:
    counts = tally.verdicts
    present = [f"{counts[status]:,} {status}" for status in BEST_FIRST if counts[status]]
    return ", ".join(present) or "no verdicts"


def pass_table(tally: Tally) -> list[str]:
    passes = {name: counts for name, counts in tally.passes.items() if name}
    shown = [status for status in BEST_FIRST if any(each[status] for each in passes.values())]
    rows = [
        (name, *(f"{count:,}" for count in (counts.total(), *(counts[each] for each in shown))))
        for name, counts in passes.items()
    ]
    return table([("pass", "changed", *shown), *rows], numbers=True) if rows else []


def unsupported_table(tally: Tally) -> list[str]:
    rows = [(count, name) for name, count in tally.unsupported.most_common(SHOWN_CONSTRUCTS)]
    if rest := len(tally.unsupported) - len(rows):
        rows.append((tally.unsupported.total() - sum(row[0] for row in rows), f"{rest} others"))
    return ["Unsupported:", *indented(table(rows))] if rows else []


def remarks(tally: Tally, setup: Setup) -> list[str]:
    """What a reader must know to weigh the counts."""
    lines = []
    if tally.bounds:
        lines.append(f"Bounded: {loop_bound(min(tally.bounds))}. --unroll raises the bound.")
    if tally.vacuous:
        lines.append(f"Vacuous: {tally.vacuous:,} (never defined, so anything refines them).")
    if setup.baseline:
        lines.append(
            f"Baseline {setup.baseline}: {counted(tally.differing, 'output')} of {tally.total:,} "
            f"differed. It gets {tally.inherited:,} of the failing functions wrong too."
        )
    if setup.settings.only_pass and tally.total and not tally.changed:
        lines.append(f"Nothing was judged: no pass named {setup.settings.only_pass} made a change.")
    return lines


def loop_bound(bound: int) -> str:
    return f"each loop goes round again at most {counted(bound, 'time')}"


def own_bug_report(tally: Tally) -> list[str]:
    lines = []
    for bug in tally.own_bugs.values():
        lines += [
            f"PASSPROOF BUG, {counted(bug.hits, 'time')}. It is ours, not the compiler's, and "
            "the verdict is `unknown`. Please report it.",
            *indented([*bug.function.splitlines(), *bug.evidence.splitlines()]),
        ]
    return lines
