"""AArch64's opcodes, by family."""
