"""When two findings are one bug. None of this needs a compiler."""

from __future__ import annotations

import re
from collections import Counter

from backend.mir.listing import MachineListing
from fuzzer.findings.finding import Finding, symptom_of
from fuzzer.judge import Blame
from smt.verdict import Status

_OPCODE_FAMILY = re.compile(r"^ +(?:[^=\n]*= )?(?:[a-z-]+ )*([A-Z][A-Z_]*?)[WX]?(?![A-Z_])", re.M)
_BOOKKEEPING = {"COPY", "KILL", "PHI", "IMPLICIT_DEF", "INSERT_SUBREG", "SUBREG_TO_REG"}


def machine_cause(blame: Blame) -> str:
    """For a pass after selection, the kinds of instruction that it added and removed. Else "".

    Many unlike IR operations reach the same machine code, so there the IR says little.
    """
    if not blame.machine or re.search(r"^define |\bG_[A-Z]", blame.before, re.M):
        return ""
    before, after = (
        Counter(_OPCODE_FAMILY.findall(MachineListing(text, triple="").code))
        for text in (blame.before, blame.after)
    )
    changes = [
        f"{verb} {family}"
        for verb, families in (("adds", after - before), ("removes", before - after))
        for family in sorted(families.keys() - _BOOKKEEPING)
    ]
    return ", ".join(changes) or "changes operands, copies or order"


def same_cause(one: Finding, other: Finding) -> bool:
    """Whether two shrunk findings show one bug. It may show as more than one kind."""
    return one.shrunk and (one.pass_name, one.cause) == (other.pass_name, other.cause)


def covers(known: Finding, larger: Finding) -> bool:
    """Whether a case holds all that a known bug of its pass needs, and matters no more."""
    if known.standing < larger.standing or known.pass_name != larger.pass_name:
        return False
    if Status.CRASHED in (known.kind, larger.kind):
        return symptom_of(known.blame) == symptom_of(larger.blame)
    if known.shrunk and known.cause == machine_cause(larger.blame):
        return True
    return known.outline <= larger.outline


def explains(known: Finding, rough: Finding) -> bool:
    """Whether a fresh failure looks like a repeat. A whole case holds many shapes by chance, so
    the kind must agree too."""
    return known.kind == rough.kind and covers(known, rough)
