"""The opcodes of RV64I, with M, Zba, Zbb, Zbs and Zicond."""
