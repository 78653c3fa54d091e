"""The hierarchical Gaussian process: its trees, solver, optimiser and GPyTorch form."""
