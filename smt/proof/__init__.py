"""Deciding obligations: cheap steps first, and a solver for what they leave."""
