"""A bug report for a person to read, check and send."""

from __future__ import annotations

from collections.abc import Sequence

from fuzzer.findings.finding import Finding
from fuzzer.reports import witness
from fuzzer.reports.layout import paragraphs, table
from fuzzer.reports.markup import block, code

_ATTACHMENTS = {
    "test.ll": "a lit test",
    "test.mir": "a lit test of the machine pass alone",
    "pair.ll": "the function before and after the pass, for Alive2",
}
_REMINDER = (
    "<!-- A draft. Before you send it: confirm it on a build of main, look for an earlier report, "
    "and add the releases that `passproof bisect` names. -->"
)


def draft(finding: Finding, command: str, files: Sequence[str]) -> str:
    blame, verdict, name = finding.blame, finding.blame.step.verdict, code(finding.pass_name)
    compiler = code(finding.compiler.title)
    if verdict.kind and verdict.witness:
        title = f"Miscompile in {name}: {witness.KINDS[verdict.kind]}"
        opening = f"In {compiler}, {name} miscompiles this function:"
        evidence = [
            ["The pass makes this change:"],
            block(witness.diff(blame), "diff"),
            ["It goes wrong on this input:"],
            block(table(witness.facts_of(blame, verdict.witness))),
        ]
    else:
        title, opening = f"Crash in {name}", f"In {compiler}, {name} fails on this function:"
        evidence = [["It fails with:"], block([verdict.reason])]
    parts = [
        [_REMINDER],
        [f"# {title}"],
        [opening],
        block([finding.case], "llvm"),
        ["To reproduce it, save that as `case.ll` and run:"],
        block([command], "sh"),
        *evidence,
        [f"- `{file}` is {_ATTACHMENTS[file]}." for file in files],
        ["Found with passproof, which generates LLVM IR and checks each pass with an SMT solver."],
    ]
    return paragraphs(parts) + "\n"
