"""When two findings are one bug."""

from __future__ import annotations

from fuzzer.findings.finding import Finding, symptom_of
from smt.verdict import Status


def same_cause(one: Finding, other: Finding) -> bool:
    """Whether two shrunk findings show one bug. It may show as more than one kind."""
    return one.shrunk and (one.pass_name, one.cause) == (other.pass_name, other.cause)


def explains(known: Finding, rough: Finding) -> bool:
    """Whether a rough finding looks like a repeat of a shrunk one. This needs no compiler."""
    if known.standing < rough.standing or symptom_of(known.blame) != symptom_of(rough.blame):
        return False
    return known.kind == Status.CRASHED or known.outline <= rough.outline
