"""A night of campaigns: what to run, and which findings are new."""
