"""The product around the compilers and the prover."""
