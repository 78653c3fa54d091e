"""The pages of a screen: all of it, one compound, and the list of its hits."""
