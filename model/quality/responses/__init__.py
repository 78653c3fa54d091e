"""The checks of dose series and ratio assays."""
