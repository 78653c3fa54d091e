"""The plots of one protein's melting curves."""

from meltscope.app.figures.protein.heights import Values, share_heights
from meltscope.app.figures.protein.levels import curves, legible_levels, preview
from meltscope.app.figures.protein.names import level_name

__all__ = ["Values", "curves", "legible_levels", "level_name", "preview", "share_heights"]
