"""Runs real object code in unicorn: the ground truth for the semantics, and for each witness."""
