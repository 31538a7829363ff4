"""GlobalISel's generic opcodes, which work on typed registers."""
