"""What machine IR means, and the proof that it refines the IR that selection read."""
