"""The report of `check`, `prove` and `replay`: a result for each function."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict

from fuzzer.checking.examine import Outcome, Setup
from fuzzer.checking.tally import Tally
from fuzzer.judge import Blame
from fuzzer.reports import counts
from fuzzer.reports.counts import Json
from fuzzer.reports.layout import counted, indented, paragraphs
from fuzzer.reports.witness import KINDS, explain
from fuzzer.workers.pool import INTERRUPTED
from smt.verdict import WRONG, Status

LISTED_PROOFS = 20
"""With more functions than this, those that are simply proved are only counted."""
NOTHING_CHANGED = (
    "Nothing changed, so there was nothing to prove. The usual cause is `optnone`, which clang "
    "adds at -O0: use -O2 -Xclang -disable-llvm-passes."
)


def results_json(outcomes: Sequence[Outcome], tally: Tally, setup: Setup) -> Json:
    results = [_result_json(outcome) for outcome in outcomes]
    report: Json = {**counts.tally_json(tally, setup), "results": results}
    if _nothing_changed(tally, setup):
        report["note"] = NOTHING_CHANGED
    return report


def _result_json(outcome: Outcome) -> Json:
    result = outcome.result
    entry: Json = {
        "function": result.function,
        "file": outcome.file,
        "verdict": result.status,
        "changed": result.changed,
        "vacuous": result.vacuous or None,
        "bound": outcome.bound,
        "differs": outcome.differs,
        "baseline": outcome.baseline,
        "reason": result.own_bug and f"passproof bug: {result.own_bug.splitlines()[-1]}",
    }
    if result.blame and not result.own_bug:
        entry |= blame_json(result.blame)
    return {key: value for key, value in entry.items() if value is not None and value != ""}


def blame_json(blame: Blame) -> Json:
    verdict = blame.step.verdict
    return {
        "pass": blame.step.pass_name,
        "kind": verdict.kind,
        "reason": verdict.reason,
        "witness": verdict.witness and asdict(verdict.witness),
        "suspects": list(blame.suspects) or None,
        "latent": blame.latent,
        "executed": blame.executed,
        "execution": blame.execution,
    }


def results_text(outcomes: Sequence[Outcome], tally: Tally, setup: Setup) -> str:
    with_file = len({outcome.file for outcome in outcomes}) > 1
    brief = [
        _headline(outcome, with_file)
        for outcome in outcomes
        if not outcome.fails and (len(outcomes) <= LISTED_PROOFS or _is_notable(outcome))
    ]
    failures = [[result_text(outcome, with_file)] for outcome in outcomes if outcome.fails]
    total = f"{counted(tally.total, 'function')}, {tally.changed:,} changed"
    closing = [f"{total}: {counts.verdict_counts(tally)}", *counts.remarks(tally, setup)]
    if _nothing_changed(tally, setup):
        closing.append(NOTHING_CHANGED)
    tables = counts.pass_table(tally), counts.unsupported_table(tally)
    return paragraphs([brief, *failures, *tables, closing])


def result_text(outcome: Outcome, with_file: bool = False) -> str:
    """One function's verdict, and for a failure the witness."""
    blame = outcome.result.blame
    details = indented(explain(blame)) if outcome.fails and blame else []
    return paragraphs([[_headline(outcome, with_file)], details])


def _nothing_changed(tally: Tally, setup: Setup) -> bool:
    all_proved = 0 < tally.total == tally.verdicts[Status.PROVED]
    return all_proved and not tally.changed and not setup.settings.only_pass


def _is_notable(outcome: Outcome) -> bool:
    result = outcome.result
    interrupted = result.blame and result.blame.step.verdict.reason == INTERRUPTED
    return (result.status is not Status.PROVED or result.vacuous) and not interrupted


def _headline(outcome: Outcome, with_file: bool) -> str:
    result = outcome.result
    line = f"{f'{outcome.file}: ' if with_file else ''}@{result.function}: {result.status}"
    if result.own_bug:
        return f"{line} (a bug in passproof)"
    if result.blame:
        line += blame_words(result.blame)
    notes = {
        "unchanged": result.status is Status.PROVED and not result.changed,
        counts.loop_bound(outcome.bound or 0): outcome.bound is not None,
        "vacuous: the source is never defined": result.vacuous,
        "the baseline is wrong too": outcome.inherited,
    }
    return line + "".join(f" ({note})" for note, applies in notes.items() if applies)


def blame_words(blame: Blame) -> str:
    """What follows a verdict: the pass, and the kind or the reason."""
    verdict = blame.step.verdict
    where = f" in {blame.step.pass_name}" if blame.step.pass_name else ""
    if verdict.kind:
        return f"{where} ({verdict.kind}): {KINDS[verdict.kind]}"
    return where if verdict.status in WRONG or not verdict.reason else f"{where}: {verdict.reason}"
