"""Which complexes melt together, and which tighten or loosen between conditions."""
