"""AArch64, with the dot product extension."""
