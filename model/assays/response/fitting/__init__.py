"""The model of dose series and ratios: its design, its errors, and the test of a response."""
