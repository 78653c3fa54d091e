"""From files to one experiment. It starts at `load`."""
