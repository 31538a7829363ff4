"""The report of `nightly`, as text, JSON and a Markdown job summary."""

from __future__ import annotations

from collections import Counter

from fuzzer.nightly.ledger import Item, State
from fuzzer.nightly.run import Night, Run
from fuzzer.reports import counts, markup
from fuzzer.reports.campaign import finding_text, summary_json
from fuzzer.reports.counts import Json
from fuzzer.reports.layout import counted, paragraphs, table
from smt.verdict import Status

EXPLAINED_FINDINGS = 10
LISTED_FINDINGS = 200
"""For each state. GitHub drops a job summary of over 1 MiB."""
ADVICE = "To make a new finding known, run `passproof accept` on its folder, and commit the folder."

_CAMPAIGNS = ("campaign", "compiler", "seed", "cases", "changed", "undecided", "wrong", "problem")
_FINDINGS = ("finding", "instructions", "hits tonight", "remark")


def night_json(night: Night) -> Json:
    verdicts = sum((run.summary.tally.verdicts for run in night.runs), Counter[Status]())
    return {
        "seed": night.seed,
        "seconds": round(night.seconds, 2),
        "interrupted": night.interrupted,
        "cases": verdicts.total(),
        "counts": counts.by_status(verdicts),
        "passes": counts.passes_json(night.passes),
        **{state.value: [_item_json(each) for each in night.ledger.of(state)] for state in State},
        "campaigns": [_run_json(run) for run in night.runs],
    }


def _item_json(item: Item) -> Json:
    facts: Json = {"path": item.path and str(item.path), "hits": item.hits, "remark": item.remark}
    if finding := item.finding:
        facts |= {"pass": finding.pass_name, "kind": finding.kind, "cause": finding.cause}
        facts |= {} if item.path else {"case": finding.case}
    return facts


def _run_json(run: Run) -> Json:
    summary = summary_json(run.summary)
    del summary["findings"]  # The night has sorted them since.
    return {"name": run.name, "compiler": run.compiler, "error": run.error or None, **summary}


def night_text(night: Night) -> str:
    listed = [
        [f"{state.title()}:", *table([_FINDINGS, *map(_item_row, items)])]
        for state in State
        if (items := night.ledger.of(state))
    ]
    campaigns = table([_CAMPAIGNS, *map(_run_row, night.runs)])
    closing = [f"{_verdict(night)}. {_extent(night)}", *[ADVICE] * bool(night.ledger.of(State.NEW))]
    return paragraphs([*_explained(night), *listed, campaigns, closing])


def night_markdown(night: Night) -> str:
    parts = [[f"## passproof: {_verdict(night)}"], [_extent(night)]]
    parts.append(markup.table(_CAMPAIGNS, map(_run_row, night.runs)))
    for state in State:
        if items := night.ledger.of(state):
            rows = map(_item_row, items[:LISTED_FINDINGS])
            parts += [[f"### {state.title()} ({len(items):,})"], markup.table(_FINDINGS, rows)]
    if explained := _explained(night):
        parts += [["### The new findings"], [ADVICE], *map(markup.block, explained)]
    return paragraphs(parts) + "\n"


def problem_of(run: Run) -> str:
    """Why a campaign's silence means nothing."""
    if run.error or run.summary.interrupted:
        return run.error or "interrupted"
    if not run.summary.tested:
        return "decided next to nothing"
    return "" if run.summary.tally.changed or run.summary.entries else "no pass changed anything"


def _verdict(night: Night) -> str:
    sizes = {state: len(night.ledger.of(state)) for state in State}
    return ", ".join(f"{n:,} {each}" for each, n in sizes.items() if n or each != State.UNDECIDED)


def _extent(night: Night) -> str:
    cases = counted(sum(run.summary.tally.total for run in night.runs), "case")
    extent = f"{cases} in {night.seconds:.0f} s with seed {night.seed}."
    return f"Interrupted after {extent}" if night.interrupted else extent


def _explained(night: Night) -> list[list[str]]:
    return [
        finding_text(item.finding, item.path)
        for rank, item in enumerate(night.ledger.of(State.NEW))
        if item.finding and (rank < EXPLAINED_FINDINGS or not item.path)
    ]


def _item_row(item: Item) -> tuple[object, ...]:
    return item.name, item.finding.instructions if item.finding else "", item.hits, item.remark


def _run_row(run: Run) -> tuple[object, ...]:
    tally = run.summary.tally
    wrong = tally.verdicts[Status.REFUTED] + tally.verdicts[Status.CRASHED]
    sizes = tally.total, tally.changed, tally.total - tally.decided, wrong
    return run.name, run.compiler, str(run.summary.plan.seed), *sizes, problem_of(run)
