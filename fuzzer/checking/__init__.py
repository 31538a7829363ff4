"""Verdicts on code that already exists: a user's pairs and modules, and a campaign's cases."""
