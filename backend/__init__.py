"""Programs, and the compilers under test."""
