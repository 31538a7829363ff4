"""Memory: objects with bounds, what pointers are based on, and the history of the bytes."""
