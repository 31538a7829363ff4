"""The opcodes of x86-64, up to the integer part of x86-64-v3."""
