"""The plots of dose series and ratio assays. Their heights are log₂ changes from the control."""
