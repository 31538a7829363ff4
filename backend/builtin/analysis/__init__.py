"""What the machine passes, and the check after each, need to know about machine code."""
