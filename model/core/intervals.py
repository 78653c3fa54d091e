"""How finely curves are drawn, and how wide their bands are."""

GRID_POINTS = 61
Z_95 = 1.959964  # A normal's central 95% lies within this many standard deviations.
