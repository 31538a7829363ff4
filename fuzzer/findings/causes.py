"""When two findings are one bug. None of this needs a compiler."""

from __future__ import annotations

from fuzzer.findings.finding import Finding, symptom_of
from smt.verdict import Status


def same_cause(one: Finding, other: Finding) -> bool:
    """Whether two shrunk findings show one bug. It may show as more than one kind."""
    return one.shrunk and (one.pass_name, one.cause) == (other.pass_name, other.cause)


def covers(known: Finding, larger: Finding) -> bool:
    """Whether a case holds all that a known bug of its pass needs, and matters no more."""
    if known.standing < larger.standing or known.pass_name != larger.pass_name:
        return False
    if Status.CRASHED in (known.kind, larger.kind):
        return symptom_of(known.blame) == symptom_of(larger.blame)
    return known.outline <= larger.outline


def explains(known: Finding, rough: Finding) -> bool:
    """Whether a fresh failure looks like a repeat. A whole case holds many shapes by chance, so
    the kind must agree too."""
    return known.kind == rough.kind and covers(known, rough)
