"""The rewrites that keep terms in normal form. Importing this package switches them on.

A rule holds for every value of its term's unknowns. The tests make each one fire, and have Z3
prove what it did.
"""

# Rules are tried in this order.
from smt.terms.rules import arithmetic, comparisons, slices, division, logic, vectors  # noqa: I001

__all__ = ["arithmetic", "comparisons", "division", "logic", "slices", "vectors"]
