"""The meaning of LLVM IR, one family of instructions to a file."""
