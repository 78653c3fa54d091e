"""Whether an analysis can be trusted."""
