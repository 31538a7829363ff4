"""The report of `fuzz`."""

from __future__ import annotations

from fuzzer.campaign.plan import Entry, Summary
from fuzzer.findings.finding import Finding
from fuzzer.reports import counts
from fuzzer.reports.counts import Json
from fuzzer.reports.layout import counted, indented, paragraphs, table
from fuzzer.reports.results import blame_words
from fuzzer.reports.witness import explain, standing_of

EXPLAINED_FINDINGS = 3
"""So many are shown in full. `replay` shows any other."""


def summary_json(summary: Summary) -> Json:
    return {
        "seed": summary.plan.seed,
        "seconds": round(summary.seconds, 2),
        "interrupted": summary.interrupted,
        "cases": summary.tally.total,
        "distinct": summary.distinct,
        "mean_instructions": round(summary.mean_instructions, 2),
        **counts.tally_json(summary.tally, summary.plan.setup),
        "findings": [_entry_json(entry) for entry in summary.entries],
    }


def _entry_json(entry: Entry) -> Json:
    finding = entry.finding
    return {
        "path": entry.path and str(entry.path),
        "pass": finding.pass_name,
        "kind": finding.kind,
        "instructions": finding.instructions,
        "hits": entry.hits,
        "seconds": round(entry.seconds, 2),
        "latent": bool(finding.blame.latent),
        "executed": bool(finding.blame.executed),
        "shrunk": finding.shrunk,
        "known": entry.known,
        **({} if entry.path else {"case": finding.case}),
    }


def summary_text(summary: Summary) -> str:
    tally, setup = summary.tally, summary.plan.setup
    smallest = sorted(summary.entries, key=lambda each: each.finding.instructions)
    shown = [
        each for rank, each in enumerate(smallest) if rank < EXPLAINED_FINDINGS or not each.path
    ]
    closing = [
        f"{'Interrupted. ' * summary.interrupted}{counted(tally.total, 'case')} in "
        f"{summary.seconds:.1f} s with seed {summary.plan.seed}: {summary.distinct:,} distinct, "
        f"{tally.changed:,} changed, {summary.mean_instructions:.1f} instructions on average.",
        f"{counted(len(smallest), 'finding')}; {counts.verdict_counts(tally)}.",
        *counts.remarks(tally, setup),
    ]
    if tally.total and not tally.changed and not setup.settings.only_pass:
        closing.append("Nothing changed, so nothing was tested. Try other --passes or --focus.")
    tables = counts.pass_table(tally), counts.unsupported_table(tally), _findings(summary.entries)
    return paragraphs(
        [*(finding_text(each.finding, each.path) for each in shown), *tables, closing]
    )


def finding_text(finding: Finding, path: object = None) -> list[str]:
    """A finding in full. One that has no path comes with its whole case, to be copied."""
    lines = [headline(finding, path), "", *indented(explain(finding.blame))]
    return lines if path else [*lines, "", "  The case:", *indented(finding.case.splitlines())]


def headline(finding: Finding, path: object) -> str:
    verdict = finding.blame.step.verdict
    return f"{path or '(not saved)'}: {verdict.status}{blame_words(finding.blame)}"


def _findings(entries: list[Entry]) -> list[str]:
    rows = [
        (
            entry.path or "(not saved)",
            entry.finding.instructions,
            f"{entry.hits:,}",
            f"{entry.seconds:.1f} s",
            _remark(entry),
        )
        for entry in entries
    ]
    return table([("finding", "instructions", "hits", "first seen", ""), *rows]) if rows else []


def _remark(entry: Entry) -> str:
    words = "saved before" * entry.known, "not shrunk" * (not entry.finding.shrunk)
    return ", ".join(filter(None, (standing_of(entry.finding.blame), *words)))


def progress_text(summary: Summary) -> str:
    tally = summary.tally
    return (
        f"{summary.seconds:.0f} s: {counted(tally.total, 'case')} "
        f"({tally.total / summary.seconds:.0f}/s), {counted(len(summary.entries), 'finding')}. "
        f"{counts.verdict_counts(tally)}"
    )
