"""LLVM IR: its model, and its text."""
