"""Show a failure so that a person sees the bug."""

from __future__ import annotations

import re
import shutil
from collections.abc import Mapping
from itertools import zip_longest

from fuzzer.judge import Blame
from fuzzer.reports.layout import indented, table
from smt.verdict import Kind, Witness

KINDS = {
    Kind.UB: "undefined behaviour where the source has none",
    Kind.POISON: "poison where the source has a value",
    Kind.VALUE: "a different value",
    Kind.MEMORY: "different contents of memory",
}
WHOLE_LINES = 60
"""Longer code is shown as a diff with little context."""
DEFAULT_WIDTH = 180
"""Of a log, where no terminal says."""

_DEFINITION = re.compile(r"^define .*?^}", re.M | re.S)
_RESULT = re.compile(r'\s*(%(?:"[^"]*"|[^\s=]+)) =')


def explain(blame: Blame) -> list[str]:
    """The code around the guilty pass, the inputs, and what goes wrong on them."""
    verdict = blame.step.verdict
    if verdict.witness is None:
        return [*verdict.reason.splitlines(), "", *_code(blame.after or blame.before)]
    return [*_comparison(blame, verdict.witness), "", *table(facts_of(blame, verdict.witness))]


def facts_of(blame: Blame, witness: Witness) -> list[tuple[str, str]]:
    """The inputs, and what goes wrong on them, each with its label."""
    facts = [("input", f"{name} = {value}") for name, value in witness.inputs.items()]
    facts += [("expected", witness.expected), ("seen", witness.seen)]
    if witness.parting:
        facts.append(("first differs", _parting(witness)))
    if reason := blame.step.verdict.reason:
        facts.append(("because", reason))
    if blame.suspects:
        facts.append(("also suspect", ", ".join(blame.suspects) + " (earlier, and undecided)"))
    if standing := standing_of(blame):
        facts.append(("final code", ": ".join(filter(None, (standing, blame.execution)))))
    return facts


def standing_of(blame: Blame) -> str:
    """What is known of the final code, where a code generator ran."""
    if blame.executed:
        return "confirmed by execution"
    if blame.latent:
        return "latent (a later pass hides the error)"
    if blame.executed is False:
        return "not confirmed by execution"
    return "not executed" if blame.machine else ""


def diff(blame: Blame) -> list[str]:
    """The guilty pass's work, as a unified diff."""
    import difflib

    before, after = _code(blame.before), _code(blame.after)
    context = WHOLE_LINES if len(after) <= WHOLE_LINES else 3
    return list(difflib.unified_diff(before, after, *_titles(blame), n=context, lineterm=""))


def sides(blame: Blame, witness: Witness) -> tuple[list[str], list[str]] | None:
    """Both sides with their values, each under its title. None where a diff shows more."""
    before, after = _code(blame.before), _code(blame.after)
    selection = blame.machine and _DEFINITION.search(blame.before)
    if (blame.machine and not selection) or max(len(before), len(after)) > WHOLE_LINES:
        return None
    left_title, right_title = _titles(blame)
    left = [left_title, *_with_values(before, witness.source_values, witness.parting)]
    right = [right_title, *_with_values(after, witness.target_values, witness.parting)]
    return left, right


def _comparison(blame: Blame, witness: Witness) -> list[str]:
    if (both := sides(blame, witness)) is None:
        return diff(blame)
    left, right = both
    beside = table((one, "|", other) for one, other in zip_longest(left, right, fillvalue=""))
    if max(map(len, beside)) + 2 <= shutil.get_terminal_size((DEFAULT_WIDTH, 0)).columns:
        return beside
    return [left[0], *indented(left[1:]), "", right[0], *indented(right[1:])]


def _titles(blame: Blame) -> tuple[str, str]:
    name = blame.step.pass_name
    return (f"before {name}", f"after {name}") if name else ("source", "target")


def _code(text: str) -> list[str]:
    """The function alone, out of a module or a dump."""
    if definition := _DEFINITION.search(text):
        lines = definition[0].expandtabs(2).splitlines()
    else:
        from backend.mir.listing import MachineListing

        lines = MachineListing(text, triple="").code.splitlines()
    return [re.sub(r"\s+; preds = .*", "", line) for line in lines if line.strip()]


def _with_values(lines: list[str], values: Mapping[str, str], parting: str) -> list[str]:
    notes: dict[int, str] = {}
    for number, line in enumerate(lines):
        if (result := _RESULT.match(line)) and result[1] in values:
            notes[number] = f"; {values[result[1]]}{'  <--' if result[1] == parting else ''}"
    column = max((len(lines[number]) for number in notes), default=0)
    return [
        f"{line.ljust(column)}  {notes[number]}" if number in notes else line
        for number, line in enumerate(lines)
    ]


def _parting(witness: Witness) -> str:
    name = witness.parting
    if name in witness.source_values and name in witness.target_values:
        return f"{name} was {witness.source_values[name]}, and is {witness.target_values[name]}"
    return name
