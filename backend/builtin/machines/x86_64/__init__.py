"""The first x86-64, with no extension."""
