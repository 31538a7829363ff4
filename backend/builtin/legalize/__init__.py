"""From IR to a graph of 32- and 64-bit operations, which every target can select."""
