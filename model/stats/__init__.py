"""Tests, effect sizes, outliers and hidden factors."""
