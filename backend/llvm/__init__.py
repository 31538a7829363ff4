"""Real LLVM as a compiler under test: an installed build, or the one inside llvmlite."""
