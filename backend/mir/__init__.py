"""Machine IR, in LLVM's own opcode names, operand order and printed form."""
