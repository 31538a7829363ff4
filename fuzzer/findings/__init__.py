"""Saved counterexamples: what one holds, its folder, and how it is replayed."""
