"""A fuzzing run: batches go to workers, and failures come back to be shrunk and grouped."""
