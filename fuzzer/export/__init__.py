"""A finding in the forms that LLVM developers use: lit tests, an Alive2 pair, a bug report."""
