"""What the questions about melting curves share: the curves on one grid, and tests of runs."""
