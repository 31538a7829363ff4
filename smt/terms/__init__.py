"""Bit-vector terms in normal form. Semantics use this package as `from smt import terms as bv`."""

from smt.terms import rules as rules
from smt.terms.build import *  # noqa: F403
from smt.terms.core import FALSE as FALSE
from smt.terms.core import TRUE as TRUE
from smt.terms.core import Term as Term
from smt.terms.core import const as const
from smt.terms.evaluate import Assignment as Assignment
from smt.terms.meaning import signed as signed
