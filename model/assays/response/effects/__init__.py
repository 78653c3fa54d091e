"""What is reported of a response: its posterior curves, its size and its potency."""
