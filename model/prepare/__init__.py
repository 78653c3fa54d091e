"""From measurements to the curves that are fitted. It starts at `preparation`."""
