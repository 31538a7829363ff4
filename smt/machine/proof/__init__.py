"""The proof that machine code does what its source does: IR, or earlier machine code."""
