"""The plots of melting curves."""

from meltscope.app.figures.melting.heights import Values
from meltscope.app.figures.melting.levels import curves, legible_levels, overview

__all__ = ["Values", "curves", "legible_levels", "overview"]
