"""One pattern for the names of all samples: their parts, and the role of each."""
