"""From the model to text, for `backend.ir.printer`: each writer builds on the one before."""
