"""Learn the priors, and find each ID's values. It starts at `fit`."""
